"""SQLite."""

import fcntl
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from sqlalchemy import URL, event

from app.domain.errors import InvalidInput, Unavailable
from app.domain.rows import RatingRows
from app.store.database import Database
from app.store.schema import RATINGS, USERS, WATERMARK, Table
from app.store.session import Session

# Far below the limit of 32,766 variables, and past this a longer statement is no faster.
ROWS_PER_STATEMENT = 1_000
BUSY_MS = 5_000
CHECKPOINT_BUSY_MS = 200
# Writes wait for a scrub. Unless an erasure demands one, that is one part in so many of the time.
SCRUB_REST = 100
PRAGMAS = f"""
    PRAGMA busy_timeout = {BUSY_MS};
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
    PRAGMA journal_size_limit = 67108864;
    PRAGMA wal_autocheckpoint = 8192;
"""


class SqliteSession(Session):
    WANTED = "json_each(:wanted)"
    JSON_ROWS = "json_group_array(json_array({}))"
    JOINED = "group_concat({}, ' ')"

    def upsert(self, table: Table, rows: Sequence[Sequence[object]]) -> None:
        for first in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[first : first + ROWS_PER_STATEMENT]
            sql = _insert(table, len(part), "?", replace=True)
            self.connection.exec_driver_sql(sql, tuple(chain.from_iterable(part)))

    def append_ratings(self, rows: RatingRows, position: int) -> None:
        table = np.column_stack(rows.columns)
        for first in range(0, len(table), ROWS_PER_STATEMENT):
            part = table[first : first + ROWS_PER_STATEMENT]
            sql = _insert(RATINGS, len(part), str(position), replace=False)
            self.connection.exec_driver_sql(sql, tuple(part.ravel().tolist()))


@lru_cache(maxsize=256)
def _insert(table: Table, rows: int, last_value: str, *, replace: bool) -> str:
    values = ",".join([f"({'?,' * (len(table.columns) - 1)}{last_value})"] * rows)
    # Any failure undoes the whole transaction, so SQLite need keep no journal for the statement.
    insert = table.insert.replace("INSERT", "INSERT OR ROLLBACK")
    return f"{insert} VALUES {values} {table.or_replace if replace else ''}"


class Sqlite(Database):
    SESSION = SqliteSession
    BEGIN_READ = "BEGIN"
    BEGIN_WRITE = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        if not self.path.parent.is_dir():
            raise InvalidInput(f"the database's folder {self.path.parent} does not exist")
        super().__init__(URL.create("sqlite", database=str(self.path)), {})
        event.listen(self.engine, "connect", _configure)
        self._inode: int | None = None
        self._rewritten_for, self._rested_at = 0, 0.0

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._write_lock(), super().write() as session:
            yield session

    @contextmanager
    def migrating(self) -> Iterator[Session]:
        with self._write_lock(), self.connect() as session:
            session.run("PRAGMA journal_mode = WAL").close()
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
            with self._write_lock():
                # The log belongs to the old file, and must not be replayed into the new one.
                with self.connect() as session:
                    session.run("PRAGMA wal_checkpoint(TRUNCATE)").close()
                self.engine.dispose()
            with self.migrating():
                pass
        self._inode = inode

    def scrub(self) -> None:
        with self.connect() as session:
            due, demanded = session.run(
                f"SELECT erased_at > scrubbed_at, demanded_at > scrubbed_at FROM {WATERMARK}"
            ).one()
        if not due or not (demanded or time.monotonic() >= self._rested_at):
            return
        with self._write_lock():
            started = time.monotonic()
            with super().write() as session:
                erased_at = session.run(f"SELECT erased_at FROM {WATERMARK}").scalar_one()
                if erased_at != self._rewritten_for:
                    _rewrite_users(session)
            self._rested_at = started + SCRUB_REST * (time.monotonic() - started)
            self._rewritten_for = erased_at
            with self.connect() as session:
                if _empty_log(session):
                    session.run(f"UPDATE {WATERMARK} SET scrubbed_at = erased_at")
                    self._rewritten_for = 0

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """Up to SQLite 3.51.2, two connections that write or checkpoint at once can corrupt it."""
        try:
            lock = Path(f"{self.path}.lock").open("ab", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise Unavailable(f"cannot write to {self.path.parent}: {error.strerror}") from None
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(PRAGMAS)


def _rewrite_users(session: Session) -> None:
    """secure_delete misses copies that rebalancing left in pages still in use. This frees all."""
    session.run(f"CREATE TEMP TABLE kept AS SELECT * FROM {USERS}")
    session.run(f"DELETE FROM {USERS}")
    session.run(f"INSERT INTO {USERS} SELECT * FROM kept")
    session.run("DROP TABLE kept")


def _empty_log(session: Session) -> bool:
    """False if a reader is in the way. Writes wait meanwhile, so it gives up soon."""
    session.run(f"PRAGMA busy_timeout = {CHECKPOINT_BUSY_MS}").close()
    try:
        return not session.run("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    finally:
        session.run(f"PRAGMA busy_timeout = {BUSY_MS}").close()
