"""Reading users' events: with their outside names for people, or by key for lists."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Integer, and_, bindparam, cast, select, tuple_

from app.domain.arrays import Int64s
from app.domain.events import NO_ORDER, EventRows
from app.store.database import Database
from app.store.kind import ITEM, USER
from app.store.packing import Lookup, Query, as_json, values_of
from app.store.records.event_types import EVENT_TYPES
from app.store.records.events import EVENTS, TYPE, event_rows
from app.store.records.items import ITEMS
from app.store.records.orders import ORDER, ORDERS, stored_orders
from app.store.records.users import USERS
from app.store.session import Session

# Where an event stands in its user's history: its time, item, type and order.
Place = tuple[int, ...]
NEWEST: Place = (2**62, 0, 0, 0)
_users = values_of("users")
_is_theirs = EVENTS.table.c[USER] == cast(_users.c.value, Integer)
_OF_USERS = select(EVENTS.table).select_from(Lookup(_users, EVENTS.table, _is_theirs))


class NamedEvent(NamedTuple):
    place: Place
    item_id: str
    type: str
    order_id: str | None


def history(
    database: Database, user_id: str, type_name: str | None, before: Place, limit: int
) -> list[NamedEvent]:
    """Newest first."""
    bounds = {f"before_{at}": value for at, value in enumerate(before)}
    given = {"user_id": user_id, "type_name": type_name, "most": limit, **bounds}
    with database.read() as session:
        rows = session.page(_history(typed=type_name is not None), numbers=False, **given)
    return [NamedEvent(tuple(row[:4]), *row[4:]) for row in sorted(rows, reverse=True)]


def stored_events(
    session: Session, users: Sequence[int], expected: int
) -> tuple[EventRows, Int64s]:
    """All of these users', and the position at which each was stored. About `expected` come."""
    wanted = as_json(users)
    # Cutting rows into pages sorts them, which takes Postgres more than half as long again.
    if expected <= EVENTS.page_rows:
        table = session.page(_OF_USERS, numbers=True, users=wanted)
    else:
        pages = session.pages(_OF_USERS, EVENTS.page_rows, numbers=True, users=wanted)
        table = np.concatenate([np.empty((0, len(EVENTS.table.c)), np.int64), *pages])
    return event_rows(table[:, :-1]), table[:, -1]


def all_events(session: Session) -> Iterator[tuple[EventRows, list[str | None]]]:
    """A page at a time, by user and time, with the order id of each row."""
    for page in EVENTS.scan(session, live=True):
        rows = event_rows(page)
        keys = list(zip(rows.users.tolist(), rows.orders.tolist(), strict=True))
        orders = stored_orders(session, {key for key in keys if key[1] != NO_ORDER})
        yield rows, [orders[key].order_id if key in orders else None for key in keys]


@cache
def _history(*, typed: bool) -> Query:
    events, users, items = EVENTS.table.c, USERS.table.c, ITEMS.table.c
    types, orders, place = EVENT_TYPES.table.c, ORDERS.table.c, EVENTS.columns[1:]
    is_its_order = and_(orders[USER] == events[USER], orders[ORDER] == events[ORDER])
    names = {
        "item_id": select(items.id).where(items.key == events[ITEM]),
        "type_name": select(types.id).where(types.key == events[TYPE]),
        "order_id": select(orders.id).where(is_its_order),
    }
    user = select(users.key).where(users.id == bindparam("user_id")).scalar_subquery()
    before = (bindparam(f"before_{at}", type_=BigInteger) for at in range(len(place)))
    query = select(*place, *(name.scalar_subquery().label(label) for label, name in names.items()))
    query = query.where(events[USER] == user, tuple_(*place) < tuple_(*before))
    if typed:
        wanted = select(types.key).where(types.id == bindparam("type_name"))
        query = query.where(events[TYPE] == wanted.scalar_subquery())
    newest_first = (column.desc() for column in place)
    return query.order_by(*newest_first).limit(bindparam("most", type_=BigInteger))
