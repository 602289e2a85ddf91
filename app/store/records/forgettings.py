"""When a user's events for an item, or for EVERY_ITEM, were last forgotten.

A row keeps a late retry of one of them out.
"""

from collections.abc import Sequence

from sqlalchemy import BigInteger, Column, Integer, false

from app.domain.events import EVERY_ITEM
from app.store.kind import ITEM, TIME, USER, Kind, record_table
from app.store.probes import users_since
from app.store.records.erasures import NEVER
from app.store.session import Session

FORGETTINGS = Kind(
    "forgettings",
    record_table(
        "slopeone_forgettings",
        Column(USER, Integer, primary_key=True),
        Column(ITEM, Integer, primary_key=True),
        Column(TIME, BigInteger, nullable=False),
        rowid=False,
    ),
    100_000,
    None,
    # A guest's stay behind in a merge, as their deleted ratings do.
    lambda _transaction, _rows: None,
    live=false(),
)


def forgotten_until(session: Session, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each user and item, the time up to which their events stay out."""
    # Few users forget anything, so most writes end with this one look-up.
    users = users_since(session, FORGETTINGS, {user for user, _ in pairs}, NEVER)
    if not users:
        return [NEVER] * len(pairs)
    wanted = {pair for pair in pairs if pair[0] in users} | {(user, EVERY_ITEM) for user in users}
    until = {(user, item): time for user, item, time in FORGETTINGS.by_key(session, list(wanted))}
    return [max(until.get(pair, NEVER), until.get((pair[0], EVERY_ITEM), NEVER)) for pair in pairs]
