"""The events in memory, by user, and the counts of all that are stored: as immutable versions.

What is held is always a part of what is stored. So a user whose list is as long as their count has
their whole history here.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.domain import journal as book
from app.domain import limits
from app.domain.arrays import Int32s, Int64s, pairs_of
from app.domain.changes import Changes
from app.domain.events import NO_EVENTS, EventRows
from app.domain.journal import Journal
from app.domain.rows import ABSENT, CHUNK_ROWS
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data import eviction, sparse_rows
from app.engine.data.columns import Columns, padded
from app.engine.data.sparse_rows import Entries, Pool, SparseRows, places_of
from app.engine.data.user_events import TYPE_BITS, TYPE_MASK, UNNAMED, UserEvents, folded

# An entry takes half of this. The rest is room to grow, and to move the lists.
BYTES_AN_EVENT = 32
UNBOUNDED = 2**62


class Counts(NamedTuple):
    """Of all stored events."""

    users: Int32s
    items: Int32s
    types: Int64s


@dataclass(frozen=True, eq=False, slots=True)
class Events:
    """`type_names` and `type_counts` go by the type's key. A key that is not in use has no name.

    `count` are stored, `held` are in memory, and there is `room` for so many.
    """

    by_user: SparseRows
    type_names: tuple[str, ...]
    type_counts: Int64s
    count: int
    held: int
    room: int
    _pool: Pool
    _user_columns: Columns
    _item_columns: Columns

    @classmethod
    def build(
        cls,
        chunks: Iterable[EventRows],
        type_names: Mapping[int, str],
        shape: tuple[int, int],
        room: int = UNBOUNDED,
        counts: Counts | None = None,
    ) -> Events:
        """With the newest that have room. Without `counts`, the chunks are all that are stored."""
        users, items, types = counts or (NO_EVENTS.users, NO_EVENTS.items, NO_EVENTS.times)
        totals = Counts(
            padded(users, shape[0]), padded(items, shape[1]), padded(types, limits.EVENT_TYPES)
        )

        def counted(rows: EventRows) -> Entries:
            if counts is None:
                _tally(rows.users, rows.items, rows.types, 1, totals)
            return _entries(rows)

        parts = eviction.newest(map(counted, chunks), room)
        held = sum(len(part.keys) for part in parts)
        count = int(totals.types.sum())
        pool = sparse_rows.pack_parts(parts, shape[0] if count else 0)
        columns = Columns.of(totals.users[: len(pool.newest.size)]), Columns.of(totals.items)
        names = _named(UNNAMED, type_names)
        return cls(pool.newest, names, totals.types, count, held, room, pool, *columns)

    def after(
        self, changes: Changes, gone: Journal, position: int, shape: tuple[int, int]
    ) -> Events:
        """`gone` has the journal's removals, and `position` is this version's. One at a time."""
        events, rows = self, changes.events
        if changes.event_types:
            events = replace(events, type_names=_named(self.type_names, changes.event_types))
        # An event that has come and gone since is in neither.
        if len(gone) and len(gone := gone[gone[:, book.STORED_AT] <= position]):
            users, items, types = gone[:, [book.USER, book.ITEM, book.VALUE]].T.astype(
                np.int32, "C"
            )
            events = events._counting(users, items, types, -1, shape)._without(gone, shape)
        if len(rows) or shape[1] > len(events.item_counts):
            rows = rows[np.argsort(rows.users, kind="stable")] if len(rows) > 1 else rows
            events = events._counting(rows.users, rows.items, rows.types, 1, shape)
            events = events._exchanging(_NO_ENTRIES, _entries(rows), shape)
        return events

    def holding(self, user: int, whole: UserEvents) -> Events:
        """With a user's whole history. One thread at a time."""
        old, new = _entries_of(user, self.of_user(user)), _entries_of(user, whole)
        return self._exchanging(old, new, (len(self.user_counts), len(self.item_counts)))

    def with_room(self, recent: Int32s) -> Events:
        """The newest events stay, and the histories of the first `recent` users. It reads all."""
        parts = eviction.survivors(self.by_user, recent, self.room)
        held = sum(len(part.keys) for part in parts)
        pool = sparse_rows.pack_parts(parts, len(self.by_user.size))
        return replace(self, by_user=pool.newest, held=held, _pool=pool)

    def detached(self) -> Events:
        """For a long reader: without the writer's spare copies of the arrays by user."""
        pool = Pool(
            self.by_user, Columns.of(self.by_user.start, self.by_user.size), NO_EVENTS.users, 0
        )
        return replace(self, _pool=pool, _user_columns=Columns.of(self.user_counts))

    def stored_for(self, user: int | None) -> int:
        counts = self.user_counts
        return 0 if user is None or user >= len(counts) else int(counts.item(user))

    def lacks(self, user: int | None) -> bool:
        """Whether some of their events are only in the database."""
        stored = self.stored_for(user)
        return stored > 0 and user is not None and stored > self.by_user.size.item(user)

    def completed(self, user: int, rows: EventRows) -> UserEvents:
        """What is held of their history and these rows of it, each event once."""
        _, items, values, times = Entries.joined(
            [_entries_of(user, self.of_user(user)), _entries(rows)]
        )
        order = np.lexsort((values, items, times))
        differs = np.diff(times[order]) | np.diff(items[order]) | np.diff(values[order])
        order = order[np.append(True, differs != 0)[: len(order)]]
        return UserEvents(items[order], values[order], times[order], self.type_names)

    def not_held(self) -> Int32s:
        """For each item, how many of its events are only in the database. It reads all."""
        missing = self.item_counts.copy()
        for rows in self.chunks() if self.held < self.count else ():
            missing -= np.bincount(rows.items, minlength=len(missing))
        return missing * (self.held < self.count)

    @property
    def counts(self) -> Counts:
        return Counts(self.user_counts, self.item_counts, self.type_counts)

    @property
    def user_counts(self) -> Int32s:
        return self._user_columns.arrays[0]

    @property
    def item_counts(self) -> Int32s:
        return self._item_columns.arrays[0]

    @property
    def by_type(self) -> dict[str, int]:
        counts = zip(self.type_names, self.type_counts.tolist(), strict=True)
        return {name: count for name, count in sorted(counts) if count}

    def type_key(self, name: str) -> int | None:
        return self.type_names.index(name) if name and name in self.type_names else None

    def of_user(self, user: int | None) -> UserEvents:
        lists = self.by_user
        if user is None or user >= len(lists.size):
            return UserEvents(NO_EVENTS.items, NO_EVENTS.types, NO_EVENTS.times, self.type_names)
        span = lists.span(user)
        return UserEvents(lists.keys[span], lists.values[span], lists.times[span], self.type_names)

    def chunks(self) -> Iterator[EventRows]:
        """Every one in memory, a little at a time, with its order `folded`."""
        for users, items, values, times in sparse_rows.chunks(self.by_user, CHUNK_ROWS):
            orders = (values >> TYPE_BITS).astype(np.int64)
            yield EventRows(users, items, values & TYPE_MASK, times, orders)

    def _counting(
        self, users: Int32s, items: Int32s, types: Int32s, sign: int, shape: tuple[int, int]
    ) -> Events:
        by_user = self._user_columns.edited(users, shape[0]) if len(users) else self._user_columns
        by_item, by_type = self._item_columns.edited(items, shape[1]), self.type_counts.copy()
        _tally(users, items, types, sign, Counts(by_user.arrays[0], by_item.arrays[0], by_type))
        count, sizes = self.count + sign * len(users), (self.held, self.room)
        return Events(
            self.by_user, self.type_names, by_type, count, *sizes, self._pool, by_user, by_item
        )

    def _without(self, gone: Journal, shape: tuple[int, int]) -> Events:
        """A pair loses all its events, or those with a time up to the latest that is named."""
        users = np.unique(gone[:, book.USER])
        (_, sizes, keys, values, times), at = self.by_user, places_of(self.by_user, users)
        own = Entries(users.repeat(sizes[users]).astype(np.int32), keys[at], values[at], times[at])
        gone = gone[np.lexsort(gone.T[[book.TIME, book.ITEM, book.USER]])]
        pairs = gone[:, book.USER] << 32 | gone[:, book.ITEM]
        wanted = pairs_of(own.owners, own.keys)
        last = pairs.searchsorted(wanted, "right") - 1
        own, until = (
            own.take(pairs[last] == wanted),
            gone[last, book.TIME][pairs[last] == wanted],
        )
        stays = (own.times > until) | ((own.times == NO_TIME) & (until != book.ALL_TIMES))
        return self._exchanging(own, own.take(stays), shape)

    def _exchanging(self, old: Entries, new: Entries, shape: tuple[int, int]) -> Events:
        """Both are by user. `old` has all of a pair's entries, or none."""
        changes, replaced = new, np.full(len(new.keys), ABSENT, np.int32)
        if len(old.keys):
            deletions = old._replace(values=np.full(len(old.keys), ABSENT, np.int32))
            changes = Entries.joined([deletions, new])
            order = changes.owners.argsort(kind="stable")
            changes, replaced = changes.take(order), np.append(old.values, replaced)[order]
        if not len(replaced):
            return self
        pool = sparse_rows.rewrite(self.by_user, self._pool, changes, replaced, shape)
        counts = self.type_counts, self.count, self.held + len(new.keys) - len(old.keys), self.room
        return Events(
            pool.newest, self.type_names, *counts, pool, self._user_columns, self._item_columns
        )


def _entries(rows: EventRows) -> Entries:
    values = rows.types
    if rows.orders.any():
        values = values | folded(rows.orders).astype(np.int32) << TYPE_BITS
    return Entries(rows.users, rows.items, values, rows.times)


def _named(names: tuple[str, ...], new: Mapping[int, str]) -> tuple[str, ...]:
    return tuple(new.get(key, name) for key, name in enumerate(names))


def _entries_of(user: int, own: UserEvents) -> Entries:
    return Entries(np.full(len(own.items), user, np.int32), own.items, own.values, own.times)


@kernel
def _tally(users: Int32s, items: Int32s, types: Int32s, sign: int, counts: Counts) -> None:
    for at in range(len(items)):
        counts.users[users[at]] += sign
        counts.items[items[at]] += sign
        counts.types[types[at]] += sign


_NO_ENTRIES = _entries(NO_EVENTS)
