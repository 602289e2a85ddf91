"""One connection inside one transaction, with the few things that the databases spell differently.

Rows go in and come out in one statement and one value. Drivers give up the GIL for each row, and
beside a busy event loop getting it back costs far more than the row.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import orjson
from sqlalchemy import Connection, CursorResult, text

from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.store.schema import RATINGS, Table

_statement = lru_cache(maxsize=256)(text)


class Session(ABC):
    # A table with the column `value`, from the JSON array in the parameter :wanted.
    WANTED: ClassVar[str]
    # Aggregates: of columns into a JSON array of arrays, and of text with spaces between.
    JSON_ROWS: ClassVar[str]
    JOINED: ClassVar[str]

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def run(self, sql: str, **parameters: object) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(_statement(sql), parameters)

    def select(self, columns: str, source: str, **parameters: object) -> list[Any]:
        """Rows in no particular order."""
        found = self.run(f"SELECT {self.JSON_ROWS.format(columns)} FROM {source}", **parameters)
        rows: list[Any] = orjson.loads(found.scalar() or "[]")
        return rows

    def select_ratings(self, clauses: str, **parameters: object) -> RatingRows:
        """Rows of the ratings table, deletions included, in no particular order."""
        fields = f"user_key || ' ' || item_key || ' ' || COALESCE(thousandths, {ABSENT})"
        numbers = self.JOINED.format(f"{fields} || ' ' || microseconds")
        chosen = f"SELECT {RATINGS}.* FROM {clauses}"
        found = self.run(f"SELECT {numbers} FROM ({chosen}) AS chosen", **parameters).scalar()
        return RatingRows.from_table(np.fromstring(found, np.int64, sep=" ")) if found else NO_ROWS

    @abstractmethod
    def upsert(self, table: Table, rows: Sequence[Sequence[object]]) -> None:
        """Insert or replace whole rows. No key may stand twice."""

    @abstractmethod
    def append_ratings(self, rows: RatingRows, position: int) -> None:
        """Insert many ratings, none of them deleted, for pairs that have no row yet."""


def as_json(values: object) -> str:
    return orjson.dumps(values).decode()
