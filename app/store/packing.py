"""Statements that carry a page of rows as one value.

Drivers give up the GIL for each row, and beside a busy event loop getting it back costs far more
than the row. A value may hold 1 GB at most, so callers never put more than a page into one.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    FunctionElement,
    Integer,
    Join,
    Select,
    TableValuedAlias,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from app.domain.rows import ABSENT

Query = Select[*tuple[Any, ...]]

# An id takes 1 KB at most.
IDS_PER_PAGE = 50_000
# In a page of numbers, ABSENT stands for NULL.
NULL_NUMBER = literal_column(str(ABSENT), Integer)
_SPACE = literal_column("' '", Text)


class JsonRows(FunctionElement[str]):
    """Aggregates columns into a JSON array of arrays."""

    inherit_cache = True


class Numbers(FunctionElement[Any]):
    """Aggregates numbers: into text with spaces on SQLite, and into their bytes on Postgres."""

    inherit_cache = True


class JsonValues(FunctionElement[Any]):
    """A table with the column `value`, from a JSON array."""

    inherit_cache = True


class JsonArrays(FunctionElement[Any]):
    """The same from an array of arrays of numbers, for `JsonCell`."""

    inherit_cache = True


class JsonCell(FunctionElement[int]):
    """The number at a place in one of those arrays."""

    inherit_cache = True
    type = BigInteger()


@compiles(JsonRows, "sqlite")
def _sqlite_rows(element: JsonRows, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(func.json_group_array(func.json_array(*element.clauses)), **options)


@compiles(JsonRows, "postgresql")
def _postgres_rows(element: JsonRows, compiler: SQLCompiler, **options: Any) -> str:
    rows = func.json_agg(func.json_build_array(*element.clauses))
    return compiler.process(cast(rows, Text), **options)


@compiles(Numbers, "sqlite")
def _sqlite_numbers(element: Numbers, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(func.group_concat(*element.clauses, _SPACE), **options)


@compiles(Numbers, "postgresql")
def _postgres_numbers(element: Numbers, compiler: SQLCompiler, **options: Any) -> str:
    (number,) = element.clauses
    is_narrow = type(number.type) is Integer
    send = func.int4send if is_narrow else func.int8send
    bytes_ = send(cast(number, Integer if is_narrow else BigInteger))
    return compiler.process(func.string_agg(bytes_, literal_column("''")), **options)


@compiles(JsonArrays, "sqlite")
@compiles(JsonValues, "sqlite")
def _sqlite_values(element: FunctionElement[Any], compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(func.json_each(*element.clauses), **options)


@compiles(JsonValues, "postgresql")
def _postgres_values(element: JsonValues, compiler: SQLCompiler, **options: Any) -> str:
    (array,) = element.clauses
    values = func.json_array_elements_text(cast(array, postgresql.JSON))
    return compiler.process(values, **options)


@compiles(JsonArrays, "postgresql")
def _postgres_arrays(element: JsonArrays, compiler: SQLCompiler, **options: Any) -> str:
    (array,) = element.clauses
    return compiler.process(func.jsonb_array_elements(cast(array, postgresql.JSONB)), **options)


@compiles(JsonCell, "sqlite")
def _sqlite_cell(element: JsonCell, compiler: SQLCompiler, **options: Any) -> str:
    array, place = element.clauses
    return compiler.process(func.json_extract(array, literal_column(f"'$[{place}]'")), **options)


@compiles(JsonCell, "postgresql")
def _postgres_cell(element: JsonCell, compiler: SQLCompiler, **options: Any) -> str:
    array, place = element.clauses
    return compiler.process(cast(array.op("->")(place), BigInteger), **options)


class Lookup(Join):
    """A join that finds each value on its left through an index of the table on its right."""

    inherit_cache = True


@compiles(Lookup, "sqlite")
def _sqlite_lookup(element: Lookup, compiler: SQLCompiler, **options: Any) -> str:
    """Statistics from when a table was small would make SQLite scan it. CROSS fixes the order."""
    return str(compiler.visit_join(element, **options)).replace(" JOIN ", " CROSS JOIN ", 1)  # type: ignore[no-untyped-call]


def values_of(parameter: str) -> TableValuedAlias:
    """The parameter is given as a JSON array."""
    return JsonValues(bindparam(parameter, type_=Text)).table_valued("value")


def rows_of(parameter: str) -> TableValuedAlias:
    """The parameter is given as a JSON array of arrays of numbers."""
    return JsonArrays(bindparam(parameter, type_=Text)).table_valued("value")


def cell_of(rows: TableValuedAlias, place: int) -> ColumnElement[int]:
    return JsonCell(rows.c.value, literal_column(str(place)))


def is_wanted(column: ColumnElement[Any]) -> ColumnElement[bool]:
    """Whether the column is among the values of the parameter `wanted`."""
    return column.in_(select(cast(values_of("wanted").c.value, column.type)))


def as_json(values: object) -> str:
    return orjson.dumps(values).decode()


def paged[T](values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (values[first : first + size] for first in range(0, len(values), size))


@cache
def packed(query: Query, *, numbers: bool, page_rows: int | None = None) -> Query:
    """The query's rows in one row, or in one for every `page_rows`. Give it constant queries.

    Numbers come as a count and a value for each column, which numpy reads without making objects.
    Joining every row's cells would take SQLite twice as long.
    """
    width = len(query.selected_columns)
    if page_rows:
        rows = query.subquery()
        page = func.row_number().over(rows=(0, 0)) // literal_column(str(page_rows), Integer)
        query = select(rows, page)
    columns = list(query.subquery().c)
    cells, pages = columns[:width], columns[width:]
    values = select_numbers(*cells) if numbers else select(JsonRows(*cells))
    return values.group_by(*pages)


def select_numbers(*columns: ColumnElement[Any]) -> Query:
    """Their length, and each for `numbers_of`. All aggregates of a query see one order of rows."""
    filled = (
        func.coalesce(column, NULL_NUMBER) if getattr(column, "nullable", True) else column
        for column in columns
    )
    return select(func.count(), *map(Numbers, filled)).execution_options(binary=True)


def numbers_of(value: str | bytes, count: int) -> NDArray[np.integer]:
    if isinstance(value, str):
        return np.fromstring(value, np.int64, sep=" ")
    return np.frombuffer(value, f">i{len(value) // count}")
