"""Backup and restore. A backup is an SQLite database, so migrations keep old ones readable."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import gettempdir

from app.domain.errors import Conflict, InvalidInput, Unavailable
from app.domain.rows import ABSENT
from app.domain.scratch import scratch
from app.store.bulk import replace
from app.store.database import Database
from app.store.feed import read_feed
from app.store.opening import migrate, stored_revision
from app.store.ratings import set_scale
from app.store.schema import DISMISSALS, ITEMS, MARKS, RATINGS, USERS, WATERMARK
from app.store.sqlite import Sqlite
from app.store.transaction import transaction

# A backup's application id, and where that ends in SQLite's header.
_MARK, _MARK_END = b"S1bk", 72


def back_up(database: Database, path: Path) -> int:
    """The file appears whole or not at all. Returns the number of ratings."""
    database.refuse_own_file(path)
    if not path.parent.is_dir():
        raise InvalidInput(f"the folder {path.parent} does not exist")
    if path.exists() and not _is_replaceable(path):
        raise InvalidInput(f"{path} exists and is no backup; name another file, or remove it")
    with scratch(path.parent, ".slopeone-backup-") as folder:
        with closing(Sqlite(folder / "backup")) as copy:
            migrate(copy)
            count = _copy(database, copy, overwrite=True)
            with copy.write() as session:
                session.run(f"PRAGMA application_id = {int.from_bytes(_MARK)}")
        copy.path.chmod(0o600)
        copy.path.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
    return count


def restore(database: Database, path: Path, *, overwrite: bool) -> int:
    """In one transaction. Returns the number of ratings."""
    # Work on a copy, because opening and migrating write to the file.
    with (
        scratch(Path(gettempdir()), "slopeone-restore-") as folder,
        closing(Sqlite(folder / "backup")) as source,
    ):
        shutil.copyfile(path, source.path)
        if not _is_sound(source):
            raise InvalidInput(f"{path} is damaged, or was not written by `slopeone backup`")
        migrate(source)
        count = _copy(source, database, overwrite=overwrite)
    database.scrub()
    return count


def _is_replaceable(path: Path) -> bool:
    """An empty file, as from mktemp, or an earlier backup that no service has opened."""
    if not path.is_file() or Path(f"{path}.lock").exists():
        return False
    with path.open("rb") as file:
        header = file.read(_MARK_END)
    return not header or header[_MARK_END - len(_MARK) :] == _MARK


def _is_sound(backup: Database) -> bool:
    try:
        with backup.read() as session:
            intact = session.run("PRAGMA integrity_check(1)").scalar() == "ok"
            return intact and stored_revision(session) is not None
    except Unavailable:
        return False


def _copy(source: Database, target: Database, *, overwrite: bool) -> int:
    with read_feed(source) as feed:
        names, count = feed.names(), 0
        with transaction(target) as copy:
            session = copy.session
            if not overwrite and (copy.next_key(USERS) or copy.next_key(ITEMS)):
                raise Conflict("the database already holds data; add --force to replace all of it")
            # Without their marks, running services reload instead of following the feed.
            for table in (RATINGS, DISMISSALS, USERS, ITEMS, MARKS):
                session.run(f"DELETE FROM {table}")
            position = max(copy.position, feed.mark.position)
            copy.changes.mark = copy.changes.mark._replace(position=position)
            session.run(f"UPDATE {WATERMARK} SET position = :at, erased_at = :at", at=position)
            set_scale(copy, feed.scale)
            copy.put_users(names.users)
            copy.put_items(list(names.items.values()))
            copy.put_dismissals(names.dismissals)
            for rows in feed.rating_chunks(deleted=True):
                present = rows.values != ABSENT
                session.append_ratings(rows[present], position)
                replace(copy, rows[~present])
                count += int(present.sum())
    return count
