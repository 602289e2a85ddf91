"""The events that a refresh learns from, oldest first."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s, pairs_of
from app.engine.compiled import kernel, wide
from app.engine.data import sparse_rows
from app.engine.data.events import Events
from app.engine.data.floods import flooded, repeats_in_a_day
from app.engine.data.interactions import Baskets, InteractionRows, Strengths
from app.engine.data.own_record import SESSION_GAP
from app.engine.data.sparse_rows import Entries, SparseRows
from app.engine.data.user_events import TYPE_BITS, TYPE_MASK

# More events of one user with one item in a day are a script's or a stuck page's, and none counts.
MOST_RELOADS = 50


class Timeline(NamedTuple):
    """`values` are those of user_events.py."""

    users: Int32s
    items: Int32s
    values: Int32s
    times: Int64s

    @classmethod
    def of(cls, events: Events, flood_limit: int) -> Timeline:
        """Without floods and reloads."""
        every = cls._make(sparse_rows.unpack(events.by_user, slice(0, None)))
        every = every.take(_counted(events.by_user, flood_limit, events.held))
        return every.take(every.times.argsort(kind="stable"))

    @property
    def size(self) -> int:
        return len(self.users)

    @property
    def types(self) -> Int32s:
        return np.asarray(self.values & TYPE_MASK)

    @property
    def orders(self) -> Int32s:
        return np.asarray(self.values >> TYPE_BITS)

    def pairs(self) -> Int64s:
        return pairs_of(self.users, self.items)

    def take(self, chosen: Bools | Int64s | slice) -> Timeline:
        users, items, values, times = self
        return Timeline(users[chosen], items[chosen], values[chosen], times[chosen])

    def by_user(self, n_users: int) -> SparseRows:
        return sparse_rows.pack(Entries(*self), n_users, timed=True).newest

    def rows(self, type_strengths: Strengths) -> InteractionRows:
        """One for each event."""
        return InteractionRows(self.users, self.items, type_strengths[self.types], self.times)

    def baskets(self, *, by_order: bool) -> Baskets:
        """Orders, or else visits: a user's events with no long pause. No item stands twice."""
        rows = self.take(self.orders > 0) if by_order else self
        order = np.lexsort((rows.orders, rows.users))
        users, begins = rows.users[order], np.ones(len(order), np.bool_)
        apart = (
            np.diff(rows.orders[order]) != 0
            if by_order
            else np.diff(rows.times[order]) > SESSION_GAP
        )
        begins[1:] = apart | (np.diff(users) != 0)
        ages = np.argsort(np.argsort(order[begins]))
        lines = np.unique(ages[np.cumsum(begins) - 1] << 32 | rows.items[order])
        return Baskets((lines >> 32).astype(np.int32), lines.astype(np.int32))


@kernel
def _counted(lists: SparseRows, limit: int, count: int) -> Bools:
    kept, done = np.ones(count, np.bool_), 0
    for user in range(len(lists.size)):
        first, size = lists.start[user], wide(lists.size[user])
        if size > min(limit, MOST_RELOADS):
            items, times = lists.keys[first : first + size], lists.times[first : first + size]
            muted, repeats = flooded(items, times, limit), repeats_in_a_day(items, times)
            for at in range(size):
                kept[done + at] = not muted[at] and (repeats[at] <= MOST_RELOADS or times[at] < 0)
        done += size
    return kept
