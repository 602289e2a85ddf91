"""Users: the one table that holds their ids."""

from collections.abc import Iterable

from sqlalchemy import Column, Integer, Text

from app.domain.changes import Changes
from app.domain.ids import PackedIds
from app.store.kind import Kind, record_table
from app.store.packing import IDS_PER_PAGE
from app.store.session import Page


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.users = PackedIds(pages)


USERS = Kind(
    "users",
    record_table(
        "slopeone_users",
        Column("key", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, unique=True),
    ),
    IDS_PER_PAGE,
    _learn,
)
