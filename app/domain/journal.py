"""The journal: what happened to ratings and events, in order.

The feed has only each row's latest state, so two readers can see different steps between the same
positions. The journal loses none, and whatever follows it alone is the same on every instance.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from app.domain.arrays import Int64s
from app.domain.events import EventRows
from app.domain.rows import RatingRows

# A table with a row for each entry. STORED_AT is the position at which a removed event had come.
Journal = Int64s
ACTION, USER, ITEM, VALUE, TIME, POSITION, STORED_AT = range(7)
# Each action's VALUE: a rating or ABSENT; an event's type, twice; and the number of rows left out.
RATED, RECORDED, REMOVED, BULK = range(4)
# As the TIME of a removal: every event of that user and item is gone.
ALL_TIMES = 2**62
NO_JOURNAL: Journal = np.empty((0, STORED_AT + 1), np.int64)


def entries(
    action: int, users: ArrayLike, items: ArrayLike, values: ArrayLike, times: ArrayLike
) -> Journal:
    table = np.zeros((np.size(users), STORED_AT + 1), np.int64)
    table[:, ACTION], table[:, USER], table[:, ITEM] = action, users, items
    table[:, VALUE], table[:, TIME] = values, times
    return table


def in_time_order(parts: Iterable[Journal]) -> Journal:
    table = np.concatenate([NO_JOURNAL, *parts])
    return table[table[:, TIME].argsort(kind="stable")] if len(table) > 1 else table


def journal_of(ratings: RatingRows, events: EventRows) -> Journal:
    """For rows that come from no database."""
    return in_time_order([entries(RATED, *ratings.columns), entries(RECORDED, *events.columns[:4])])
