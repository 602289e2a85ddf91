"""From ratings and events to interactions: one for each user and item, with its last time.

A rating gives the strength, and otherwise the strongest event does. An event against the item makes
it a dislike, until the user rates it again or does more than look at it.
"""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.compiled import kernel, wide
from app.engine.data.event_types import LOOK_STRENGTH, priors
from app.engine.data.events import Events
from app.engine.data.floods import flooded
from app.engine.data.interactions import (
    GONE,
    STRONGEST,
    InteractionRows,
    Strengths,
    strengths_between,
)
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows, bounds_of
from app.engine.data.user_events import TYPE_MASK
from app.engine.hashing import FREE, empty_table, place_of

ANY_TYPE = -1
# Before every time, and after.
NEVER, EVER = NO_TIME - 1, 2**62


class Activity(NamedTuple):
    """Both sides by user, with what it takes to read them."""

    ratings: SparseRows
    events: SparseRows
    type_strengths: Strengths
    low: int
    high: int
    flood_limit: int

    @classmethod
    def of(cls, ratings: Ratings, events: Events, scale: Scale, flood_limit: int) -> Activity:
        strengths = priors(events.type_names).strengths
        return cls(ratings.by_user, events.by_user, strengths, scale.low, scale.high, flood_limit)

    def interactions(self, only_type: int = ANY_TYPE, until: int = EVER) -> InteractionRows:
        """All of them, by user. With a type, those that have an event of it, and no ratings."""
        return InteractionRows._make(_interactions(self, until, only_type))


@kernel
def settle(
    items: Int32s,
    values: Int32s,
    times: Int64s,
    type_strengths: Strengths,
    rated: Int32s,
    opinions: Strengths,
    rated_at: Int64s,
) -> tuple[Int32s, Strengths, Int64s, Int32s, Int32s]:
    """One user's interactions, from their events and ratings in any order.

    Gives the items, strengths and last times, and a hash table with each place's row.
    """
    most = len(items) + len(rated)
    table, keys = empty_table(most), np.empty(most, np.int32)
    rows, strengths = np.empty(len(table), np.int32), np.empty(most, np.int8)
    # The last time of anything for the item, of an event against it, and of what undoes that.
    latest, found = np.empty((3, most), np.int64), 0
    for at in range(most):
        is_rating = at >= len(items)
        if is_rating:
            item, moment = rated[at - len(items)], rated_at[at - len(items)]
            strength = opinions[at - len(items)]
        else:
            item, moment, strength = items[at], times[at], type_strengths[values[at] & TYPE_MASK]
        place = place_of(table, wide(item))
        if table[place] == FREE:
            table[place], rows[place], keys[found], strengths[found] = item, found, item, GONE
            latest[0, found] = latest[1, found] = latest[2, found] = NEVER
            found += 1
        row = rows[place]
        if strength < 0 and not is_rating:
            latest[1, row] = max(latest[1, row], moment)
            continue
        strengths[row] = strength if is_rating else max(strengths[row], strength)
        latest[0, row] = max(latest[0, row], moment)
        if is_rating or strength > LOOK_STRENGTH:
            latest[2, row] = max(latest[2, row], moment)
    for row in range(found):
        if latest[1, row] != NEVER and latest[1, row] >= latest[2, row]:
            strengths[row], latest[0, row] = -STRONGEST, max(latest[0, row], latest[1, row])
    return keys[:found], strengths[:found], latest[0][:found], table, rows


@kernel
def _of_user(
    activity: Activity, user: int, until: int, only_type: int
) -> tuple[Int32s, Strengths, Int64s]:
    ratings, events, type_strengths, low, high, flood_limit = activity
    first, end = bounds_of(events, user)
    muted = flooded(events.keys[first:end], events.times[first:end], flood_limit)
    items, values = np.empty(end - first, np.int32), np.empty(end - first, np.int32)
    times, kept = np.empty(end - first, np.int64), 0
    for at in range(first, end):
        items[kept], values[kept], times[kept] = (
            events.keys[at],
            events.values[at],
            events.times[at],
        )
        kind = events.values[at] & TYPE_MASK
        wanted = only_type in (ANY_TYPE, wide(kind)) or type_strengths[kind] < 0
        kept += wanted and events.times[at] < until and not muted[at - first]
    first, end = bounds_of(ratings, user) if only_type == ANY_TYPE else (0, 0)
    opinions = strengths_between(ratings.values[first:end], low, high)
    rated, rated_at, given = np.empty(end - first, np.int32), np.empty(end - first, np.int64), 0
    for at in range(first, end):
        rated[given], rated_at[given] = ratings.keys[at], ratings.times[at]
        opinions[given] = opinions[at - first]
        given += ratings.times[at] < until
    found = settle(items[:kept], values, times, type_strengths, rated[:given], opinions, rated_at)
    return found[:3]


@kernel
def _interactions(
    activity: Activity, until: int, only_type: int
) -> tuple[Int32s, Int32s, Strengths, Int64s]:
    n_users, most = max(len(activity.ratings.size), len(activity.events.size)), 0
    for sizes in (activity.ratings.size, activity.events.size):
        for size in sizes:
            most += size
    users, items = np.empty(most, np.int32), np.empty(most, np.int32)
    strengths, times, found = np.empty(most, np.int8), np.empty(most, np.int64), 0
    for user in range(n_users):
        (first, end), (first_rated, end_rated) = (
            bounds_of(activity.events, user),
            bounds_of(activity.ratings, user),
        )
        if end > first or end_rated > first_rated:
            keys, settled, moments = _of_user(activity, user, until, only_type)
            for row in range(len(keys)):
                users[found], items[found] = user, keys[row]
                strengths[found], times[found] = settled[row], moments[row]
                found += 1
    return users[:found], items[:found], strengths[:found], times[:found]
