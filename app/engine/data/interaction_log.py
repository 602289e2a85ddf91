"""The newest timed interactions in order, chained by user and by item, and live with every commit.

The arrays only grow, and a version reads no further than its own length, so versions share them.
Time is counted in steps: an entry's step is the number of entries with an older time.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.times import NO_TIME
from app.engine.compiled import kernel, wide
from app.engine.data.columns import with_room
from app.engine.data.interactions import GONE, InteractionRows
from app.engine.hashing import FREE, empty_table, first_place
from app.engine.inner_loops import borrowing

NO_ENTRY = FREE
NO_STEP = -1
# The columns of `Entries.links`. The last four name other entries. A revision is an entry in no
# chain, which gives an earlier one a new strength; its REVISION names the one before it.
USER, ITEM, STRENGTH, STEP, SAME_ITEM, EARLIER, LATER, REVISION = range(8)
# A repeat within this many steps only revises its earlier self, so that it cannot push others
# out of the live signals. A later one takes its place at the end.
RENEWAL = 1_000
ANY_ITEM = -1
# The places of a `state`, in which kernels move a log on.
LENGTH, STEPS, LAST_STEP, NOW = range(4)
_FEW = 16


class Entries(NamedTuple):
    """`clock` is the newest time so far, and `heads` names each item's last entry."""

    links: Int32s
    times: Int64s
    clock: Int64s
    heads: Int32s


@dataclass(frozen=True, slots=True)
class InteractionLog:
    """`now` is the newest time, and `step` its step. `steps` counts the entries but revisions."""

    entries: Entries
    length: int
    steps: int
    step: int
    now: int
    # For appending: a hash table of the last entry of each user, and of each user and item.
    last: Int32s

    @classmethod
    def of(cls, rows: InteractionRows, n_items: int, room: int = 0) -> InteractionLog:
        """From timed rows, oldest first, with room for so many more entries."""
        capacity = rows.size + room
        entries = Entries(
            # A processor may show a reader an entry's number before its links.
            np.full((capacity, REVISION + 1), NO_ENTRY, np.int32),
            np.empty(capacity, np.int64),
            np.empty(capacity, np.int64),
            np.full(n_items, NO_ENTRY, np.int32),
        )
        last, state = empty_table(2 * capacity), np.array([0, 0, 0, NO_TIME])
        _put_all(entries, last, state, rows)
        return cls(entries, 0, 0, 0, NO_TIME, last).at(state)

    def state(self) -> Int64s:
        return np.array([self.length, self.steps, self.step, self.now])

    def at(self, state: Int64s) -> InteractionLog:
        length, steps, step, now = state.tolist()
        return InteractionLog(self.entries, length, steps, step, now, self.last)

    def widened(self, n_items: int) -> InteractionLog:
        """For the newest version only."""
        heads = np.full(with_room(n_items), NO_ENTRY, np.int32)
        heads[: len(self.entries.heads)] = self.entries.heads
        return replace(self, entries=self.entries._replace(heads=heads))

    @property
    def present(self) -> int:
        """`now`, unless a few entries have moved it far, as after an import of an old log."""
        if self.length < 2 * _FEW:
            return self.now
        clock = self.entries.clock
        lately, before = clock.item(self.length - _FEW), clock.item(max(self.length - RENEWAL, 0))
        return self.now if self.now - lately <= lately - before else lately

    def rows(self) -> InteractionRows:
        """Every entry as it came. The last one of a user and an item is the one that counts."""
        links, times = self.entries.links[: self.length], self.entries.times[: self.length]
        strengths = links[:, STRENGTH].astype(np.int8)
        return InteractionRows(links[:, USER], links[:, ITEM], strengths, times)


@borrowing
@kernel
def strength_at(links: Int32s, entry: int, length: int) -> int:
    """The entry's strength in the version of this length."""
    revision = links[entry, REVISION]
    while revision >= length:
        revision = links[revision, REVISION]
    return wide(links[entry if revision == NO_ENTRY else revision, STRENGTH])


@borrowing
@kernel
def _find(last: Int32s, links: Int32s, user: int, item: int) -> int:
    """The place in `last` of a user and an item. A user's own last entry is stored inverted."""
    at = first_place(last, user * 1_000_003 + item)
    while last[at] != FREE:
        entry = last[at] if last[at] >= 0 else -2 - last[at]
        held = links[entry, ITEM] if last[at] >= 0 else ANY_ITEM
        if links[entry, USER] == user and held == item:
            break
        at = (at + 1) & (len(last) - 1)
    return at


@borrowing
@kernel
def _step_of(entries: Entries, length: int, moment: int) -> int:
    """Of a time that is not newer than the clock."""
    first, last = 0, length - 1
    while first < last:
        middle = (first + last) // 2
        if entries.clock[middle] >= moment:
            last = middle
        else:
            first = middle + 1
    return wide(entries.links[first, STEP])


@borrowing
@kernel
def last_entry(last: Int32s, links: Int32s, user: int, item: int) -> int:
    """Of a user and an item, or ANY_ITEM, in the newest version."""
    entry = wide(last[_find(last, links, user, item)])
    return -2 - entry if entry < NO_ENTRY else entry


@borrowing
@kernel
def renews(entries: Entries, state: Int64s, entry: int, moment: int) -> bool:
    """Whether an interaction at this time would take a new place, and not that of its entry."""
    return entry == NO_ENTRY or bool(
        state[LAST_STEP] - entries.links[entry, STEP] > RENEWAL and moment > entries.times[entry]
    )


@borrowing
@kernel
def put(
    entries: Entries, last: Int32s, state: Int64s, user: int, item: int, strength: int, moment: int
) -> int:
    """For the newest version only, with room for two entries. Gives the pair's entry."""
    links, times, clock, heads = entries
    length, step, now = state[LENGTH], state[LAST_STEP], state[NOW]
    pair = _find(last, links, user, item)
    entry = wide(last[pair])
    is_new = strength != GONE and moment != NO_TIME and renews(entries, state, entry, moment)
    if entry != NO_ENTRY:
        links[length, USER], links[length, ITEM] = user, item
        links[length, STRENGTH] = GONE if is_new else strength
        links[length, STEP], links[length, REVISION] = step, links[entry, REVISION]
        times[length], clock[length] = moment, now
        links[entry, REVISION] = length
        length += 1
    if is_new:
        entry = length
        if moment > now:
            step, now = state[STEPS], moment
        links[entry, STEP] = step if moment == now else _step_of(entries, length, moment)
        links[entry, USER], links[entry, ITEM], links[entry, STRENGTH] = user, item, strength
        links[entry, LATER] = links[entry, REVISION] = NO_ENTRY
        times[entry], clock[entry], last[pair] = moment, now, entry
        own = _find(last, links, user, wide(ANY_ITEM))
        earlier = -2 - last[own]
        links[entry, SAME_ITEM], links[entry, EARLIER] = heads[item], earlier
        if earlier != NO_ENTRY:
            links[earlier, LATER] = entry
        heads[item], last[own] = entry, -2 - entry
        length += 1
        state[STEPS] += 1
    state[LENGTH], state[LAST_STEP], state[NOW] = length, step, now
    return entry


@borrowing
@kernel
def _put_all(entries: Entries, last: Int32s, state: Int64s, rows: InteractionRows) -> None:
    for row in range(len(rows.users)):
        user, item = wide(rows.users[row]), wide(rows.items[row])
        put(entries, last, state, user, item, wide(rows.strengths[row]), rows.times[row])
