"""Deleting old events, a few at a time. No index goes by time, so a sweep passes over the users."""

import numpy as np
from sqlalchemy import BigInteger, bindparam, delete, select

from app.store.database import Database
from app.store.kind import TIME, USER
from app.store.names import next_key
from app.store.records.events import EVENTS
from app.store.records.orders import ORDERS
from app.store.records.users import USERS
from app.store.transaction import NothingChanged, transaction

# A step looks at so many users without a lock, and holds writes up for at most so many events.
USERS_A_STEP, EVENTS_A_STEP = 10_000, 500

_events, _orders = EVENTS.table.c, ORDERS.table.c
_first = bindparam("first", type_=BigInteger)
_EXPIRED = (
    select(*_events[USER, TIME])
    .where(_events[USER].between(_first, _first + USERS_A_STEP - 1))
    .where(_events[TIME].between(0, bindparam("until", type_=BigInteger)))
    .order_by(*_events[USER, TIME])
    .limit(EVENTS_A_STEP)
)


def expire(database: Database, first: int, until: int) -> int | None:
    """One step from the user `first` on. Gives the user to go on with, or None after the last.

    An event with no time has no age, and stays.
    """
    with database.read() as session:
        if first >= next_key(session, USERS):
            return None
        found = session.page(_EXPIRED, numbers=True, first=first, until=until)
    users, following = np.unique(found[:, 0]).tolist(), first + USERS_A_STEP
    if len(found) == EVENTS_A_STEP:
        # The last user may have more: they go next, or if alone, their oldest go now.
        following = users.pop() if len(users) > 1 else users[0]
        until = int(found[:, 1].max()) if following in users else until
    if users:
        events = delete(EVENTS.table).where(
            _events[USER].in_(users), _events[TIME].between(0, until)
        )
        orders = _orders[USER].in_(users), _orders.earliest >= 0, _orders.latest <= until
        with transaction(database) as current:
            if not current.delete(EVENTS, events, expired=True):
                raise NothingChanged
            current.delete(ORDERS, delete(ORDERS.table).where(*orders))
    return following
