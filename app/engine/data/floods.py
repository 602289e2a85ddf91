"""Floods: the days on which one visitor meets far more items than the site's people do.

A crawler's or a wholesaler's events on such a day, and on the days next to it, count in their own
lists and in nobody else's.
"""

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.times import DAY, NO_TIME
from app.engine.compiled import kernel, wide
from app.engine.data.sparse_rows import SparseRows
from app.engine.hashing import FREE, empty_table, place_of, scrambled

NO_LIMIT = 2**30
# A flood has this many times the items of a busy day: the one that nine users in ten never exceed.
# The bounds leave room for keen users of a quiet site, and catch a crawl of a small catalogue.
TIMES_BUSY, USUAL_BOUNDS = 8, (64, 512)
LEAST_TIMES_BUSY, LEAST = 2, 32
_SAMPLED_USERS = 2_000


def flood_limit(sides: tuple[SparseRows, ...], n_items: int) -> int:
    """The most items in a day. It moves in large steps, so that no one visitor can shift it."""
    busiest = []
    for lists in sides:
        users = np.flatnonzero(lists.size)
        if len(users) > _SAMPLED_USERS:
            users = users[np.argpartition(scrambled(users), _SAMPLED_USERS)[:_SAMPLED_USERS]]
        busiest.append(_busiest_days(lists, users))
    if not len(days := np.concatenate(busiest)):
        return USUAL_BOUNDS[1]
    busy = 1 << (int(np.quantile(days, 0.9, method="lower")) - 1).bit_length()
    usual = min(int(np.clip(TIMES_BUSY * busy, *USUAL_BOUNDS)), 1 << (n_items // 4).bit_length())
    return max(usual, LEAST_TIMES_BUSY * busy, LEAST)


@kernel
def _items_by_day(items: Int32s, times: Int64s) -> tuple[Int32s, Int32s]:
    """A hash table of the days, and how many different items each place has."""
    days, met = empty_table(len(items)), empty_table(len(items))
    counts = np.zeros(len(days), np.int32)
    for at in range(len(items)):
        day, pair = _day(times[at]), _item_on_day(items[at], times[at])
        place = place_of(met, pair)
        if met[place] == FREE:
            met[place], place = pair, place_of(days, day)
            days[place] = day
            counts[place] += 1
    return days, counts


@kernel
def repeats_in_a_day(items: Int32s, times: Int64s) -> Int32s:
    """For each of one user's events, how many that day have its item."""
    met, places = empty_table(len(items)), np.empty(len(items), np.int32)
    counts = np.zeros(len(met), np.int32)
    for at in range(len(items)):
        pair = _item_on_day(items[at], times[at])
        place = places[at] = place_of(met, pair)
        met[place] = pair
        counts[place] += 1
    for at in range(len(items)):
        places[at] = counts[places[at]]
    return places


@kernel
def flooded(items: Int32s, times: Int64s, limit: int) -> Bools:
    """For each of one user's events. One with no time is in no flood."""
    marks = np.zeros(len(items), np.bool_)
    if len(items) > limit:
        days, counts = _items_by_day(items, times)
        last, verdict = -1, False
        for at in range(len(items)):
            day = _day(times[at])
            if day != last:
                last, verdict = day, False
                for near in range(day - 1, day + 2 if times[at] != NO_TIME else 0):
                    verdict |= counts[place_of(days, near)] > limit
            marks[at] = verdict
    return marks


@kernel
def flooding_day(items: Int32s, times: Int64s, limit: int) -> int:
    """The day of the last event, as `time // DAY`, if it is a flood. Otherwise negative.

    The events are oldest first, and only the last few are read.
    """
    if len(items) > limit and times[-1] != NO_TIME:
        first = max(len(items) - 4 * limit, 0)
        days, counts = _items_by_day(items[first:], times[first:])
        if counts[place_of(days, _day(times[-1]))] > limit:
            return wide(times[-1] // DAY)
    return -2


@kernel
def _item_on_day(item: int, moment: int) -> int:
    """Two pairs may share this number, but too seldom to move a count past a limit."""
    return (wide(item) * 65_537 + _day(moment)) & 0x7FFF_FFFF


@kernel
def _day(moment: int) -> int:
    """Never negative, and no time is next to no day."""
    return 0 if moment == NO_TIME else moment // DAY + 2


@kernel
def _busiest_days(lists: SparseRows, users: Int64s) -> Int32s:
    busiest = np.zeros(len(users), np.int32)
    for row in range(len(users)):
        first = lists.start[users[row]]
        end = first + lists.size[users[row]]
        for count in _items_by_day(lists.keys[first:end], lists.times[first:end])[1]:
            busiest[row] = max(busiest[row], count)
    return busiest
