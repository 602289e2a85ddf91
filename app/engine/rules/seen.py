"""What becomes of the items in the user's own history."""

from collections.abc import Callable

import numpy as np

from app.domain.arrays import Int32s
from app.domain.events import AGAINST
from app.engine.data.history import History
from app.engine.data.profile import Profile
from app.engine.data.user_events import UserEvents
from app.engine.query import ListQuery, Seen


def by_history(
    query: ListQuery, profile: Profile, events: UserEvents, history: Callable[[], History]
) -> tuple[Int32s, Int32s | None]:
    """The items to leave out, and with `seen=only` the sorted ones to choose from.

    Nobody is asked to buy again what they sent back, unless the request names such a type.
    """
    barred = profile.items[:0] if query.include_rated else profile.items
    if not len(events.items):
        return barred, events.items if query.seen is Seen.ONLY else None
    seen = events.of_types(query.seen_type)
    if query.seen is Seen.INCLUDE:
        return barred, None
    if query.seen is Seen.EXCLUDE:
        barred = np.concatenate((barred, seen))
    if (query.seen is Seen.ONLY or query.seen_type) and AGAINST.isdisjoint(query.seen_type):
        own = history()
        against = own.items[own.strengths < 0]
        barred = np.concatenate((barred, against[np.isin(against, events.of_types(list(AGAINST)))]))
    return barred, np.unique(seen) if query.seen is Seen.ONLY else None
