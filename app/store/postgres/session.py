"""Writing pages of rows to Postgres."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from psycopg import sql
from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Executable,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects.postgresql import JSONB, Insert, insert

from app.domain.arrays import Int64s
from app.domain.rows import ABSENT
from app.store.packing import NULL_NUMBER, as_json
from app.store.session import Page, Session, is_optional_number, replacing

# COPY takes one more round trip than INSERT.
COPY_FROM_ROWS = 100
_COPY_HEADER, _COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


class PostgresSession(Session):
    def upsert(self, table: Table, rows: Page, position: int | None = None) -> None:
        listed = rows if isinstance(rows, list) else rows.tolist()
        self.run(_upsert(table), rows=as_json(listed), stamp=position)

    def upsert_each(self, rows: Mapping[Table, Sequence[object]]) -> None:
        """In one statement, since round trips are most of a small write."""
        cells = (zip(table.c, row, strict=True) for table, row in rows.items())
        values = {_name_of(column): value for row in cells for column, value in row}
        self.run(_upsert_each(*rows), **values)

    def append(self, table: Table, rows: Page, position: int) -> None:
        if isinstance(rows, list) or len(rows) < COPY_FROM_ROWS:
            listed = rows if isinstance(rows, list) else rows.tolist()
            self.run(_insert(table), rows=as_json(listed), stamp=position)
            return
        has_null = (rows == ABSENT).any(axis=1)
        if has_null.any():
            self.upsert(table, rows[has_null], position)
        self._copy(table, rows[~has_null], position)

    def _copy(self, table: Table, rows: Int64s, position: int) -> None:
        """Binary COPY, packed by numpy, is several times as fast as any INSERT."""
        layout = _copy_layout(table)
        packed = np.empty(len(rows), layout)
        packed["fields"] = len(table.c)
        for column, values in zip(table.c, (*rows.T, position), strict=True):
            packed[f"{column.name} width"] = layout[column.name].itemsize
            packed[column.name] = values
        name = sql.Identifier(str(self.schema), table.name)
        columns = sql.SQL(", ").join(map(sql.Identifier, table.c.keys()))
        statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(name, columns)
        with self.connection.connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
            copy.write(_COPY_HEADER + packed.tobytes() + _COPY_TRAILER)


@cache
def _insert(table: Table) -> Insert:
    rows = func.jsonb_array_elements(cast(bindparam("rows", type_=Text), JSONB))
    row = rows.table_valued("value").c.value
    cells: list[ColumnElement[Any]] = []
    for place, column in enumerate(table.c):
        cell = cast(row.op("->>")(literal_column(str(place))), column.type)
        if column.name == "position":
            cells.append(bindparam("stamp", type_=BigInteger))
        else:
            cells.append(func.nullif(cell, NULL_NUMBER) if is_optional_number(column) else cell)
    return insert(table).from_select(list(table.c), select(*cells))


@cache
def _upsert(table: Table) -> Executable:
    return replacing(_insert(table))


@cache
def _upsert_each(*tables: Table) -> Executable:
    first, *others = (
        replacing(insert(table).values({c: bindparam(_name_of(c), type_=c.type) for c in table.c}))
        for table in tables
    )
    return first.add_cte(*(other.cte() for other in others))


def _name_of(column: Column[Any]) -> str:
    return f"{column.table.name}_{column.name}"


@cache
def _copy_layout(table: Table) -> np.dtype[np.void]:
    fields = [("fields", ">i2")]
    for column in table.c:
        value = ">i8" if isinstance(column.type, BigInteger) else ">i4"
        fields += (f"{column.name} width", ">i4"), (column.name, value)
    return np.dtype(fields)
