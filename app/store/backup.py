"""Backup and restore. A backup is an SQLite database, so migrations keep old ones readable."""

import fcntl
import os
import shutil
from contextlib import closing, suppress
from pathlib import Path
from tempfile import gettempdir

from sqlalchemy import delete, select

from app.domain.changes import Totals
from app.domain.errors import Conflict, InvalidInput, Unavailable
from app.domain.scratch import scratch
from app.store.database import Database
from app.store.feed import read_feed
from app.store.names import next_key
from app.store.opening import migrate, stored_revision
from app.store.records.users import USERS
from app.store.registry import KINDS
from app.store.schema import DERIVED, MARKS, WATERMARK
from app.store.sqlite.database import Sqlite
from app.store.transaction import Transaction, transaction

# A backup's application id, and where that ends in SQLite's header.
_MARK, _MARK_END = b"S1bk", 72
# What holds for the whole site. The watermark's other columns belong to one database's history.
_SITE = select(*WATERMARK.c["scale_low", "scale_high", "erasure_key", "list_key", "experiments"])


def back_up(database: Database, path: Path) -> Totals:
    """The file appears whole or not at all."""
    database.refuse_own_file(path)
    if not path.parent.is_dir():
        raise InvalidInput(f"the folder {path.parent} does not exist")
    if path.exists() and not _is_replaceable(path):
        raise InvalidInput(f"{path} exists and is no backup; name another file, or remove it")
    with scratch(path.parent, ".slopeone-backup-") as folder:
        with closing(Sqlite(folder / "backup")) as copy:
            migrate(copy)
            totals = _copy(database, copy, overwrite=True)
            with copy.write() as session:
                session.command(f"PRAGMA application_id = {int.from_bytes(_MARK)}")
        copy.path.chmod(0o600)
        copy.path.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
        # On macOS, fsync leaves the data in the drive's cache. Not every file system can do more.
        with suppress(AttributeError, OSError):
            fcntl.fcntl(directory, fcntl.F_FULLFSYNC)  # type: ignore[attr-defined, unused-ignore]
    finally:
        os.close(directory)
    return totals


def restore(database: Database, path: Path, *, overwrite: bool) -> Totals:
    """In one transaction."""
    # Work on a copy, because opening and migrating write to the file.
    with (
        scratch(Path(gettempdir()), "slopeone-restore-") as folder,
        closing(Sqlite(folder / "backup")) as source,
    ):
        shutil.copyfile(path, source.path)
        if not _is_sound(source):
            raise InvalidInput(f"{path} is damaged, or was not written by `slopeone backup`")
        migrate(source)
        totals = _copy(source, database, overwrite=overwrite)
    database.scrub()
    return totals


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
            intact = session.command("PRAGMA integrity_check(1)").scalar() == "ok"
            return intact and stored_revision(session) is not None
    except Unavailable:
        return False


def _copy(source: Database, target: Database, *, overwrite: bool) -> Totals:
    with read_feed(source) as feed, transaction(target) as copy:
        copy.position = max(copy.position, feed.mark.position)
        copy.set_site(position=copy.position, **feed.session.watermark(_SITE)._mapping)
        _empty(copy, overwrite=overwrite)
        with copy.session.room_for_ids(next_key(feed.session, USERS)):
            for kind in KINDS:
                for page in kind.scan(feed.session, live=False):
                    # Not through `put`: no earlier model can follow this, so it needs no journal.
                    copy.session.append(kind.table, page, copy.position)
        return feed.totals()


def _empty(target: Transaction, *, overwrite: bool) -> None:
    session = target.session
    used = [kind for kind in KINDS if session.run(select(select(kind.table).exists())).scalar()]
    if used:
        if not overwrite and not all(kind.incidental for kind in used):
            raise Conflict("the database already holds data; add --force to replace all of it")
        for kind in KINDS:
            session.run(delete(kind.table))
        target.set_site(erased_at=target.position)
    # Without their marks, running services reload instead of following the feed.
    for table in (MARKS, *DERIVED):
        session.run(delete(table))
    target.set_site(journal_from=target.position)
