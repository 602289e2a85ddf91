"""Connecting to a SQLite file, its transactions, and keeping erased ids out of it."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import URL, Executable, Table, delete, event, insert, select, update
from sqlalchemy.schema import DropTable

from app.domain.errors import InvalidInput, Unavailable
from app.store.database import Database
from app.store.records.orders import ORDERS
from app.store.records.users import USERS
from app.store.schema import WATERMARK
from app.store.session import Session
from app.store.sqlite.lock import WriteLock
from app.store.sqlite.session import CACHE_KIB, SqliteSession

# The first with RETURNING.
OLDEST_VERSION = (3, 35)
BUSY_MS = 5_000
CHECKPOINT_BUSY_MS = 200
# Writes wait for a scrub. Unless an erasure demands one, that is one part in so many of the time.
SCRUB_REST = 100
# On macOS, only fullfsync gets past the drive's cache. Elsewhere it does nothing.
PRAGMAS = f"""
    PRAGMA busy_timeout = {BUSY_MS};
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -{CACHE_KIB};
    PRAGMA journal_size_limit = 67108864;
    PRAGMA wal_autocheckpoint = 8192;
"""
_site = WATERMARK.c
_SCRUB_STATE = select(_site.erased_at > _site.scrubbed_at, _site.demanded_at > _site.scrubbed_at)


class Sqlite(Database):
    SESSION = SqliteSession
    LOCK_WATCH = "lock"
    NOW = "CAST((julianday('now') - 2440587.5) * 86400 AS INTEGER)"
    BEGIN_READ = "BEGIN"
    BEGIN_WRITE = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise InvalidInput(
                f"this Python has SQLite {sqlite3.sqlite_version}, and slopeone needs "
                f"{'.'.join(map(str, OLDEST_VERSION))} or later; use a newer Python, or the image"
            )
        self.path = path.resolve()
        if not self.path.parent.is_dir():
            raise InvalidInput(f"the database's folder {self.path.parent} does not exist")
        super().__init__(URL.create("sqlite", database=str(self.path)), {})
        event.listen(self.engine, "connect", _configure)
        self._lock = WriteLock(Path(f"{self.path}.lock"))
        self._inode: int | None = None
        self._rewritten_for, self._rested_at = 0, 0.0

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._lock.held(), super().write() as session:
            yield session

    @contextmanager
    def migrating(self) -> Iterator[Session]:
        with self._lock.held(), self.connect() as session:
            session.command("PRAGMA journal_mode = WAL").close()
        with self.write() as session:
            yield session

    def refuse_own_file(self, path: Path) -> None:
        if str(path.resolve()) in (f"{self.path}{end}" for end in ("", "-wal", "-shm", ".lock")):
            raise InvalidInput(f"{path} is the database itself; name another file")

    def check_in(self) -> None:
        """Follow the file if another is moved into its place; writes to the old one are lost."""
        try:
            inode = self.path.stat().st_ino
        except OSError as error:
            raise Unavailable(f"the database file is gone: {error.strerror}") from None
        if self._inode not in (None, inode):
            with self._lock.held():
                # The log belongs to the old file, and must not be replayed into the new one.
                with self.connect() as session:
                    session.command("PRAGMA wal_checkpoint(TRUNCATE)").close()
                self.engine.dispose()
            with self.migrating():
                pass
        self._inode = inode

    def scrub(self) -> None:
        with self.connect() as session:
            due, demanded = session.watermark(_SCRUB_STATE)
        if not due or not (demanded or time.monotonic() >= self._rested_at):
            return
        with self._lock.held():
            started = time.monotonic()
            with super().write() as session:
                erased_at = session.run(select(_site.erased_at)).scalar_one()
                if erased_at != self._rewritten_for:
                    _rewrite_ids(session)
            self._rested_at = started + SCRUB_REST * (time.monotonic() - started)
            self._rewritten_for = erased_at
            with self.connect() as session:
                if _empty_log(session):
                    session.run(update(WATERMARK).values(scrubbed_at=_site.erased_at))
                    self._rewritten_for = 0

    def watch_lock(self) -> None:
        self._lock.check()

    def close(self) -> None:
        self._lock.close()
        super().close()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(PRAGMAS)


def _rewrite_ids(session: Session) -> None:
    """secure_delete misses copies that rebalancing left in pages still in use. This frees all."""
    for table in (USERS.table, ORDERS.table):
        for statement in _rewriting(table):
            session.run(statement)


@cache
def _rewriting(table: Table) -> tuple[Executable, ...]:
    """Made once, or SQLAlchemy's cache would fill with 20 MB of compiled statements."""
    kept = select(table).into("kept", temporary=True)
    put_back = insert(table).from_select(list(table.c), select(kept.table))
    return kept, delete(table), put_back, DropTable(kept.table)


def _empty_log(session: Session) -> bool:
    """False if a reader is in the way. Writes wait meanwhile, so it gives up soon."""
    session.command(f"PRAGMA busy_timeout = {CHECKPOINT_BUSY_MS}").close()
    try:
        return not session.command("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    finally:
        session.command(f"PRAGMA busy_timeout = {BUSY_MS}").close()
