"""Writing pages of rows to SQLite."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import chain

from sqlalchemy import ColumnElement, Table, bindparam, func
from sqlalchemy.dialects import sqlite

from app.store.packing import NULL_NUMBER
from app.store.session import Page, Session, is_optional_number, replacing

# Far below the limit of 32,766 variables, and past this a longer statement is no faster.
ROWS_PER_STATEMENT = 1_000
CACHE_KIB = 16_384
# A UUID takes about 65 bytes of its index.
IDS_PER_KIB = 12


class SqliteSession(Session):
    """On the bare driver, since Core takes longer to bind a row than SQLite to store it."""

    def upsert(self, table: Table, rows: Page, position: int | None = None) -> None:
        stamp = () if position is None else (position,)
        listed = rows if isinstance(rows, list) else rows.tolist()
        for span in _spans(len(listed)):
            part = listed[span]
            values = tuple(chain.from_iterable((*row, *stamp) for row in part))
            self.connection.exec_driver_sql(_repeated(table, len(part), appends=False), values)

    def append(self, table: Table, rows: Page, position: int) -> None:
        if isinstance(rows, list):
            return self.upsert(table, rows, position)
        for span in _spans(len(rows)):
            values = rows[span].ravel().tolist()
            values.insert(rows.shape[1], position)
            statement = _repeated(table, span.stop - span.start, appends=True)
            self.connection.exec_driver_sql(statement, tuple(values))
        return None

    @contextmanager
    def room_for_ids(self, count: int) -> Iterator[None]:
        """An index that outgrows the cache costs a search of the growing log for every id."""
        self.command(f"PRAGMA cache_size = -{CACHE_KIB + count // IDS_PER_KIB}")
        try:
            yield
        finally:
            self.command(f"PRAGMA cache_size = -{CACHE_KIB}")


def _spans(rows: int) -> Iterator[slice]:
    """Of a few sizes only: each connection keeps its last 128 statements, at up to 1 MB each."""
    start = 0
    while left := rows - start:
        size = ROWS_PER_STATEMENT if left >= ROWS_PER_STATEMENT else 2 ** (left.bit_length() - 1)
        yield slice(start, start := start + size)


@lru_cache(maxsize=256)
def _repeated(table: Table, rows: int, *, appends: bool) -> str:
    """Core's statement for one row, repeated.

    Appended rows share a numbered parameter, `(?, ?, ?3), (?, ?, ?3)`, so that their values can be
    bound as the array has them, with the position once behind the first row.
    """
    head, values, rest = _for_one_row(table).partition(" VALUES ")
    row, conflict, replacement = rest.partition(" ON CONFLICT ")
    if appends:
        row, conflict, replacement = f"{row.removesuffix(')')}{len(table.c)})", "", ""
    return head + values + ", ".join([row] * rows) + conflict + replacement


@cache
def _for_one_row(table: Table) -> str:
    values: dict[str, ColumnElement[object]] = {}
    for column in table.c:
        value = bindparam(column.name, type_=column.type)
        values[column.name] = (
            func.nullif(value, NULL_NUMBER) if is_optional_number(column) else value
        )
    # Any failure undoes the whole transaction, so SQLite need keep no journal for the statement.
    insert = sqlite.insert(table).prefix_with("OR ROLLBACK").values(values)
    return str(replacing(insert).compile(dialect=sqlite.dialect()))
