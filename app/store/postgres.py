"""Postgres. Nothing outlives a transaction, so it also works through PgBouncer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from sqlalchemy import URL

from app.domain.errors import InvalidInput
from app.domain.rows import RatingRows
from app.store.database import Database
from app.store.schema import RATINGS, Table
from app.store.session import Session, as_json

# A frozen instance loses the position counter after this long, and the others go on.
FROZEN_MS = 3_000
MIGRATION_LOCK = int.from_bytes(b"slopeone")
CONNECTION_DEFAULTS = {
    "application_name": "slopeone",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# Every statement has an index to use, and statistics are wrong right after an import.
_PLANS = "".join(
    f"; SET LOCAL {name} = off"
    for name in ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit")
)

_COPY_HEADER, _COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_WIDTHS = {name: 8 if kind == "bigint" else 4 for name, kind in RATINGS.columns.items()}
_COPY_ROW = np.dtype(
    [("fields", ">i2")]
    + [part for name, n in _WIDTHS.items() for part in ((f"{name} width", ">i4"), (name, f">i{n}"))]
)


class PostgresSession(Session):
    WANTED = "json_array_elements_text(CAST(:wanted AS json))"
    JSON_ROWS = "CAST(json_agg(json_build_array({})) AS text)"
    JOINED = "string_agg({}, ' ')"

    def upsert(self, table: Table, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.run(_upsert(table), rows=as_json(rows))

    def append_ratings(self, rows: RatingRows, position: int) -> None:
        packed = np.empty(len(rows), _COPY_ROW)
        packed["fields"] = len(_WIDTHS)
        for (name, width), column in zip(_WIDTHS.items(), (*rows.columns, position), strict=True):
            packed[f"{name} width"], packed[name] = width, column
        sql = f"COPY {RATINGS} ({', '.join(_WIDTHS)}) FROM STDIN (FORMAT binary)"
        with self.connection.connection.cursor() as cursor, cursor.copy(sql) as copy:  # type: ignore[attr-defined]
            copy.write(_COPY_HEADER + packed.tobytes() + _COPY_TRAILER)


@cache
def _upsert(table: Table) -> str:
    cells = ", ".join(f"CAST(r ->> {n} AS {kind})" for n, kind in enumerate(table.columns.values()))
    source = "jsonb_array_elements(CAST(:rows AS jsonb)) AS r"
    return f"{table.insert} SELECT {cells} FROM {source} {table.or_replace}"


class Postgres(Database):
    SESSION = PostgresSession
    BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" + _PLANS
    BEGIN_WRITE = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED{_PLANS}"
        f"; SET LOCAL idle_in_transaction_session_timeout = {FROZEN_MS}"
        f"; SET LOCAL tcp_user_timeout = {FROZEN_MS}"
        "; SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )

    def __init__(self, url: URL) -> None:
        defaults = {k: v for k, v in CONNECTION_DEFAULTS.items() if k not in url.query}
        super().__init__(
            url.set(drivername="postgresql+psycopg"), {"prepare_threshold": None, **defaults}
        )

    @contextmanager
    def migrating(self) -> Iterator[Session]:
        with self.write() as session:
            if session.run("SHOW server_encoding").scalar() != "UTF8":
                raise InvalidInput("the database must be created with ENCODING 'UTF8'")
            session.run("SELECT pg_advisory_xact_lock(:lock)", lock=MIGRATION_LOCK)
            yield session
