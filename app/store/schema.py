"""The tables as this release uses them. migrations/ creates them.

Their names carry a prefix so that they can share a database with the app. Every row that a
transaction changes is stamped with its `position`: "rows after position N" is the change feed.
"""

from dataclasses import dataclass

REVISION = "0001"
# Raised only by a migration after which earlier releases would misread or damage the data.
FORMAT = 1
VERSION_TABLE = "slopeone_version"
# How many recent positions keep their token. A follower that is further behind reloads.
MARKS_KEPT = 2**18


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` maps names to SQL types, and starts with the `key_width` primary key columns."""

    name: str
    key_width: int
    columns: dict[str, str]

    def __str__(self) -> str:
        return self.name

    @property
    def insert(self) -> str:
        return f"INSERT INTO {self.name} ({', '.join(self.columns)})"

    @property
    def or_replace(self) -> str:
        names = list(self.columns)
        updates = ", ".join(f"{name} = excluded.{name}" for name in names[self.key_width :])
        return f"ON CONFLICT ({', '.join(names[: self.key_width])}) DO UPDATE SET {updates}"


_STAMP = {"position": "bigint"}
_NAMED = {"key": "integer", "id": "text"}
_PAIR = {"user_key": "integer", "item_key": "integer"}

# Keys are never reused: an erased user and a deleted item keep their row, with no id.
USERS = Table("slopeone_users", 1, _NAMED | _STAMP)
ITEMS = Table(
    "slopeone_items",
    1,
    _NAMED
    | {"title": "text", "categories": "text", "hidden": "boolean", "listed": "boolean"}
    | _STAMP,
)
# A deleted rating keeps its row, with no value, so that an older write cannot bring it back.
RATINGS = Table(
    "slopeone_ratings", 2, _PAIR | {"thousandths": "integer", "microseconds": "bigint"} | _STAMP
)
DISMISSALS = Table("slopeone_dismissals", 2, _PAIR | {"active": "boolean"} | _STAMP)
MARKS = Table("slopeone_marks", 1, {"slot": "integer", "token": "bigint"})
# One row: the position counter, the scale and the format. Its name sorts last, so a dump
# restores it last, and a running service does not load half of one.
WATERMARK = "slopeone_watermark"
