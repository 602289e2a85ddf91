"""Events. A row is all key, so it stands once and never changes.

The key starts with the user and the time: one index finds a repeat, a history, and its newest or
its oldest part.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import BigInteger, Column, Integer, and_, select

from app.domain import journal
from app.domain.arrays import Int64s
from app.domain.changes import Changes
from app.domain.events import EventRows
from app.domain.rows import CHUNK_ROWS
from app.store.kind import ITEM, TIME, USER, Kind, record_table
from app.store.packing import Lookup, as_json, cell_of, rows_of
from app.store.probes import users_since
from app.store.records.forgettings import forgotten_until
from app.store.records.orders import ORDER, Order
from app.store.session import Page, Session
from app.store.transaction import Transaction

TYPE = "type_key"
# User, time, item, type and order.
Row = tuple[int, int, int, int, int]

_table = record_table(
    "slopeone_events",
    Column(USER, Integer, primary_key=True),
    Column(TIME, BigInteger, primary_key=True),
    Column(ITEM, Integer, primary_key=True),
    Column(TYPE, Integer, primary_key=True),
    Column(ORDER, BigInteger, primary_key=True),
    rowid=False,
)


def event_rows(page: Page) -> EventRows:
    return EventRows.from_table(np.asarray(page, np.int64).reshape(-1, 5)[:, [0, 2, 3, 1, 4]])


def event_table(rows: EventRows) -> Int64s:
    return np.column_stack([rows.users, rows.times, rows.items, rows.types, rows.orders])


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.events = EventRows.joined(map(event_rows, pages))


def _merge(transaction: Transaction, page: Page) -> None:
    rows = not_forgotten(transaction.session, list(map(tuple, page.tolist())))
    append_events(transaction, not_stored(transaction.session, rows))


def _entries(rows: Int64s) -> journal.Journal:
    users, times, items, types, _ = rows.T
    return journal.entries(journal.RECORDED, users, items, types, times)


EVENTS = Kind("events", _table, CHUNK_ROWS, _learn, _merge, entries=_entries)
_TYPES = select(_table.c[TYPE]).distinct()
_orders = rows_of("orders")
_user, _order, _earliest, _latest = (cell_of(_orders, place) for place in range(4))
_is_of_order = and_(
    _table.c[USER] == _user, _table.c[TIME].between(_earliest, _latest), _table.c[ORDER] == _order
)
_LINES = select(*_table.c[USER, ITEM, TYPE, ORDER]).select_from(
    Lookup(_orders, _table, _is_of_order)
)


def not_forgotten(session: Session, rows: Sequence[Row]) -> list[Row]:
    until = forgotten_until(session, [(row[0], row[2]) for row in rows])
    return [row for row, time in zip(rows, until, strict=True) if row[1] > time]


def not_stored(session: Session, rows: Sequence[Row]) -> list[Row]:
    # New events are mostly later than all that their user has.
    earliest = min((row[1] for row in rows), default=0)
    users = users_since(session, EVENTS, {row[0] for row in rows}, earliest)
    stored = set(map(tuple, EVENTS.by_key(session, [row for row in rows if row[0] in users])))
    return [row for row in rows if row not in stored]


def append_events(transaction: Transaction, rows: Iterable[Row]) -> None:
    """None of them may be stored yet."""
    transaction.put(EVENTS, np.array(sorted(rows), np.int64), new=True)


def lines_of(session: Session, orders: Iterable[Order]) -> set[tuple[int, ...]]:
    """The user, item, type and order of each of their events."""
    wanted = [(order.user, order.key, order.earliest, order.latest) for order in orders]
    if not wanted:
        return set()
    pages = session.pages(_LINES, CHUNK_ROWS, numbers=False, orders=as_json(wanted))
    return {tuple(row) for page in pages for row in page}


def types_in_use(session: Session) -> set[int]:
    """This reads every event."""
    return set(session.run(_TYPES).scalars())
