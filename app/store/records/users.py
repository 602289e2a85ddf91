"""Users: the one table that holds their ids."""

from collections.abc import Iterable, Iterator

import numpy as np
from sqlalchemy import Column, Integer, Text, bindparam, func, select

from app.domain.changes import Changes
from app.domain.packed_ids import IdPage, PackedIds
from app.store.kind import Kind, record_table
from app.store.names import next_key
from app.store.packing import IDS_PER_PAGE, numbers_of, select_numbers
from app.store.session import Page, Session

_table = record_table(
    "slopeone_users",
    Column("key", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, unique=True),
)
_in_range = _table.c.key.between(bindparam("first"), bindparam("last"))
_rows = select(_table.c.key, _table.c.id).where(_in_range).order_by(_table.c.key).subquery()
_ids = func.aggregate_strings(func.coalesce(_rows.c.id, ""), "\n")
_LINES = select_numbers(_rows.c.key).add_columns(_ids)


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.users = PackedIds(map(IdPage.of, pages))


def _load(changes: Changes, session: Session) -> None:
    changes.users = PackedIds(_pages(session))


def _pages(session: Session) -> Iterator[IdPage]:
    """The database joins the lines, which is five times as fast as going through JSON."""
    for first in range(0, next_key(session, USERS), IDS_PER_PAGE):
        count, keys, text = session.run(_LINES, first=first, last=first + IDS_PER_PAGE - 1).one()
        if count:
            page = IdPage(numbers_of(keys, count).astype(np.int32), (text or "").encode())
            # SQL promises no order within an aggregate.
            yield page if (np.diff(page.keys) > 0).all() else IdPage.of(page.pairs())


USERS = Kind("users", _table, IDS_PER_PAGE, _learn, load=_load)
