"""One connection inside one transaction, which reads and writes rows a page at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from sqlalchemy import Column, Connection, CursorResult, Executable, Insert, Integer, Row, Table

from app.domain.errors import Unavailable
from app.store.packing import Query, numbers_of, packed

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

# Rows in no particular order: lists, or where they are read as numbers, one array of int64.
Page = Any
Result = CursorResult[*tuple[Any, ...]]


class Session(ABC):
    def __init__(self, connection: Connection, schema: str | None) -> None:
        self.connection, self.schema = connection, schema

    def run(self, statement: Executable, **parameters: object) -> Result:
        return self.connection.execute(statement, parameters)

    def command(self, sql: str) -> Result:
        """For what Core has no construct for, such as BEGIN and PRAGMA."""
        return self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    def watermark(self, statement: Executable, **parameters: object) -> Row[*tuple[Any, ...]]:
        row = self.run(statement, **parameters).first()
        if row is None:
            raise Unavailable(
                "the database shows no position; either it is being restored, or this role is shut "
                "out of it and needs the role that owns the tables"
            )
        return row

    def page(self, query: Query, *, numbers: bool = False, **parameters: object) -> Page:
        """The rows of a query that has about a page at most."""
        return _unpacked(self.run(packed(query, numbers=numbers), **parameters).one(), numbers)

    def pages(
        self, query: Query, page_rows: int, *, numbers: bool, **parameters: object
    ) -> Iterator[Page]:
        rows = self.run(packed(query, numbers=numbers, page_rows=page_rows), **parameters)
        return (_unpacked(values, numbers) for values in rows.all())

    @abstractmethod
    def upsert(self, table: Table, rows: Page, position: int | None = None) -> None:
        """Insert or replace a page, in which no key stands twice. `position` ends each row."""

    @abstractmethod
    def append(self, table: Table, rows: Page, position: int) -> None:
        """The same for rows that are all new, which is quicker."""

    def upsert_each(self, rows: Mapping[Table, Sequence[object]]) -> None:
        """One whole row for each table."""
        for table, row in rows.items():
            self.upsert(table, [row])

    def room_for_ids(self, count: int) -> AbstractContextManager[None]:
        """Around a write of so many ids, which reach their index in no order."""
        return nullcontext()


def replacing(insert: postgresql.Insert | sqlite.Insert) -> Insert:
    key = insert.table.primary_key
    rest = {new.name: new for new in insert.excluded if not insert.table.c[new.name].primary_key}
    return insert.on_conflict_do_update(index_elements=list(key), set_=rest)


def is_optional_number(column: Column[Any]) -> bool:
    """Whether ABSENT stands for NULL in it."""
    return bool(column.nullable) and isinstance(column.type, Integer)


def _unpacked(values: Sequence[Any], numbers: bool) -> Page:
    if not numbers:
        return orjson.loads(values[0] or "[]")
    count, *columns = values
    if not count:
        return np.empty((0, len(columns)), np.int64)
    return np.array([numbers_of(column, count) for column in columns], np.int64).T
