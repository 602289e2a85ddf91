"""The view that every source reads: who met which item, how strongly, and when.

A strength runs from -100 to 100. Below zero it is a dislike, and from LIKED up a like. Stars become
strengths here, so nothing else in a list knows the scale. Events do in activity.py.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int32s, Int64s, pairs_of
from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.scale import LIKED as LIKED_FROM
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.compiled import kernel, wide
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows, places_of
from app.engine.hashing import scrambled

Strengths = NDArray[np.int8]

STRONGEST = 100
LIKED = round(STRONGEST * (2 * LIKED_FROM - 1))
# The strength of an interaction that is not there: deleted, or not yet made.
GONE = -128
# Where hardly any rating is liked and nearly all are equal, they are order lines and no opinions.
LEAST_LIKED_SHARE = 0.01
USUAL_SHARE = 0.9
_SAMPLED_USERS = 10_000


class InteractionRows(NamedTuple):
    users: Int32s
    items: Int32s
    strengths: Strengths
    times: Int64s

    @classmethod
    def of(cls, rows: RatingRows, scale: Scale) -> InteractionRows:
        return cls(rows.users, rows.items, strengths_of(rows.values, scale), rows.times)

    @property
    def size(self) -> int:
        return len(self.users)

    def pairs(self) -> Int64s:
        return pairs_of(self.users, self.items)

    def take(self, chosen: Bools | Int64s | slice) -> InteractionRows:
        users, items, strengths, times = self
        return InteractionRows(users[chosen], items[chosen], strengths[chosen], times[chosen])

    def followed_by(self, later: InteractionRows) -> InteractionRows:
        return InteractionRows._make(np.append(self[at], later[at]) for at in range(len(self)))

    def newest(self, limit: int) -> InteractionRows:
        """At most so many of the timed ones, oldest first."""
        return self.take(self.newest_places(limit))

    def newest_places(self, limit: int) -> Int64s:
        cut = np.partition(self.times, -limit)[-limit] if self.size > limit else 0
        places = np.flatnonzero(self.times >= max(cut, 0))
        rows = self.take(places)
        return places[in_order(rows.pairs(), rows.times)[-limit:]]


NO_INTERACTIONS = InteractionRows(NO_ROWS.users, NO_ROWS.items, np.empty(0, np.int8), NO_ROWS.times)


class Adjacency(NamedTuple):
    """Owner o, a user or an item, has the entries start[o] to start[o] + size[o]."""

    start: Int64s
    size: Int32s
    keys: Int32s
    strengths: Strengths

    @classmethod
    def of(cls, lists: SparseRows, scale: Scale) -> Adjacency:
        return cls(lists.start, lists.size, lists.keys, strengths_of(lists.values, scale))


class Baskets(NamedTuple):
    """The basket and the item of each line, by basket. Baskets are numbered from the oldest."""

    baskets: Int32s
    items: Int32s


NO_BASKETS = Baskets(NO_ROWS.users, NO_ROWS.items)


@dataclass(frozen=True, eq=False)
class Interactions:
    """`newest` holds the latest timed ones, oldest first. `built` is for what sources share."""

    by_user: Adjacency
    by_item: Adjacency
    newest: InteractionRows
    baskets: Baskets = NO_BASKETS
    built: dict[Hashable, Any] = field(default_factory=dict, init=False)


def strengths_of(values: Int32s, scale: Scale) -> Strengths:
    return strengths_between(values, scale.low, scale.high)


def are_liked(values: Int32s, scale: Scale) -> Bools:
    return strengths_of(values, scale) >= LIKED


def scale_in_use(ratings: Ratings, scale: Scale) -> Scale:
    """The scale that gives strengths: the site's, or one whose likes start at its usual rating."""
    lists = ratings.by_user
    users = np.flatnonzero(lists.size)
    values = lists.values[places_of(lists, users[:: len(users) // _SAMPLED_USERS + 1])]
    return scale_for(values, scale)


def scale_for(values: Int32s, scale: Scale) -> Scale:
    """`scale_in_use`, for a site that has these ratings."""
    if not len(values) or are_liked(values, scale).mean() >= LEAST_LIKED_SHARE:
        return scale
    usual = int(np.partition(values, len(values) // 2)[len(values) // 2])
    return Scale(usual - 1, usual) if np.mean(values == usual) >= USUAL_SHARE else scale


def in_order(pairs: Int64s, times: Int64s) -> Int64s:
    """Oldest first. Rows with one time are shuffled, the same way on every run."""
    return np.lexsort((scrambled(pairs), times))


def newest(ratings: Ratings, limit: int) -> RatingRows:
    """About `limit` of the newest timed ratings, oldest first."""
    if ratings.latest == NO_TIME:
        return NO_ROWS
    cut = NO_TIME
    if ratings.count > limit:
        stride = ratings.count // limit + 1
        sample = np.sort(_collect(ratings.by_user, NO_TIME, stride).times)
        if len(sample) > limit // stride:
            cut = int(sample[-(limit // stride) - 1])
    rows = _collect(ratings.by_user, cut, 1)
    return rows[in_order(rows.pairs(), rows.times)]


@kernel
def interest(strength: int) -> float:
    """How far other people's interaction ties its item to their others: fully from zero up."""
    return min(max(1 + 1.25 * strength / STRONGEST, 0.0), 1.0)


@kernel
def strength_between(value: int, low: int, high: int) -> int:
    above = min(max(value, low), high) - low
    strength = int(2 * STRONGEST * above / (high - low)) - STRONGEST
    return GONE if value == ABSENT else strength


@kernel
def strengths_between(values: Int32s, low: int, high: int) -> Strengths:
    strengths = np.empty(len(values), np.int8)
    for at in range(len(values)):
        strengths[at] = strength_between(wide(values[at]), low, high)
    return strengths


def _collect(lists: SparseRows, after: int, stride: int) -> RatingRows:
    count = _copy_newer(lists, after, stride, *NO_ROWS.columns)
    rows = RatingRows.of(*(np.empty(count, column.dtype) for column in NO_ROWS.columns))
    _copy_newer(lists, after, stride, *rows.columns)
    return rows


@kernel
def _copy_newer(
    lists: SparseRows,
    after: int,
    stride: int,
    users: Int32s,
    items: Int32s,
    values: Int32s,
    times: Int64s,
) -> int:
    """Copy every stride-th rating newer than `after`, as far as there is room, and count them."""
    found = skip = 0
    for user in range(len(lists.size)):
        for at in range(lists.start[user], lists.start[user] + lists.size[user]):
            if lists.times[at] > after:
                if skip == 0:
                    if found < len(users):
                        users[found], items[found] = user, lists.keys[at]
                        values[found], times[found] = lists.values[at], lists.times[at]
                    found, skip = found + 1, stride
                skip -= 1
    return found
