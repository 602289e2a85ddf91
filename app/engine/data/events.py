"""The events in memory, by user, and the counts of all that are stored: as immutable versions.

What is held is always a part of what is stored. So a user whose list is as long as their count has
their whole history here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.domain import journal as book
from app.domain import limits
from app.domain.arrays import Bools, Int32s, Int64s, pairs_of
from app.domain.changes import Changes
from app.domain.errors import InvalidInput
from app.domain.events import NO_EVENTS, NO_ORDER, EventRows
from app.domain.journal import Journal
from app.domain.rows import ABSENT, CHUNK_ROWS
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data import sparse_rows
from app.engine.data.columns import Columns, padded
from app.engine.data.sparse_rows import Entries, Pool, SparseRows, places_of

# An entry's value has its type in the low bits, and its order above them.
TYPE_BITS = (limits.EVENT_TYPES - 1).bit_length()
TYPE_MASK = 2**TYPE_BITS - 1
# An entry takes half of this. The rest is room to grow, and to move the lists.
BYTES_AN_EVENT = 32
UNBOUNDED = 2**62
# Making room leaves it this full, and at most this full with the past of recent users.
_REFILLED, _FOR_RECENT_USERS = 7 / 8, 1 / 4
_SAMPLED = 100_000
_ORDERS = 2 ** (31 - TYPE_BITS) - 1


class UserEvents(NamedTuple):
    """One person's, in no particular order."""

    items: Int32s
    values: Int32s
    times: Int64s
    type_names: tuple[str, ...]

    @property
    def types(self) -> Int32s:
        return np.asarray(self.values & TYPE_MASK)

    def of_types(self, names: Sequence[str]) -> Int32s:
        """The item of each such event. No name stands for every type."""
        if not names:
            return self.items
        named: Bools = np.array([name in names for name in self.type_names])[self.types]
        return self.items[named]

    def since(self, moment: int) -> UserEvents:
        kept = self.times >= moment
        return UserEvents(self.items[kept], self.values[kept], self.times[kept], self.type_names)

    def followed_by(self, items: Sequence[int], names: Sequence[str], start: int) -> UserEvents:
        """With events that are not stored. A type that the site lacks borrows a free key."""
        known = list(self.type_names)
        for name in dict.fromkeys(names).keys() - set(known):
            if "" not in known:
                raise InvalidInput(f"a site has at most {limits.EVENT_TYPES} types of event")
            known[known.index("")] = name
        return UserEvents(
            np.append(self.items, np.array(items, np.int32)),
            np.append(self.values, np.array(list(map(known.index, names)), np.int32)),
            np.append(self.times, start + np.arange(len(items))),
            tuple(known),
        )


_UNNAMED = ("",) * limits.EVENT_TYPES
NO_USER_EVENTS = UserEvents(NO_EVENTS.items, NO_EVENTS.types, NO_EVENTS.times, _UNNAMED)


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
        parts, held, bar = list[Entries](), 0, _NO_BAR
        for rows in chunks:
            if counts is None:
                _tally(rows.users, rows.items, rows.types, 1, totals)
            parts.append(_newer(_entries(rows), bar))
            if (held := held + len(parts[-1].keys)) > room:
                bar = _bar(parts, held, int(_REFILLED * room))
                for at, part in enumerate(parts):
                    parts[at] = _newer(part, bar)
                held = sum(len(part.keys) for part in parts)
        count = int(totals.types.sum())
        pool = sparse_rows.pack_parts(parts, shape[0] if count else 0)
        columns = Columns.of(totals.users[: len(pool.newest.size)]), Columns.of(totals.items)
        names = _named(_UNNAMED, type_names)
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
        recent = recent[recent < len(self.by_user.size)]
        sizes = self.by_user.size[recent]
        recent = recent[sizes.cumsum() <= _FOR_RECENT_USERS * self.room]
        stays = np.zeros(len(self.by_user.size), np.bool_)
        stays[recent] = True
        kept, others = (
            int(sizes[: len(recent)].sum()),
            list(sparse_rows.chunks(self.by_user, CHUNK_ROWS)),
        )
        parts = [_chosen(part, stays[part.owners]) for part in others]
        for at, part in enumerate(others):
            others[at] = _chosen(part, ~stays[part.owners])
        bar = _bar(others, self.held - kept, int(_REFILLED * self.room) - kept)
        while others:
            parts.append(_newer(others.pop(), bar))
        held = sum(len(part.keys) for part in parts)
        pool = sparse_rows.pack_parts(parts, len(stays))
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
        _, items, values, times = _joined([_entries_of(user, self.of_user(user)), _entries(rows)])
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
            _chosen(own, pairs[last] == wanted),
            gone[last, book.TIME][pairs[last] == wanted],
        )
        stays = (own.times > until) | ((own.times == NO_TIME) & (until != book.ALL_TIMES))
        return self._exchanging(own, _chosen(own, stays), shape)

    def _exchanging(self, old: Entries, new: Entries, shape: tuple[int, int]) -> Events:
        """Both are by user. `old` has all of a pair's entries, or none."""
        changes, replaced = new, np.full(len(new.keys), ABSENT, np.int32)
        if len(old.keys):
            deletions = old._replace(values=np.full(len(old.keys), ABSENT, np.int32))
            changes = _joined([deletions, new])
            order = changes.owners.argsort(kind="stable")
            changes, replaced = _chosen(changes, order), np.append(old.values, replaced)[order]
        if not len(replaced):
            return self
        pool = sparse_rows.rewrite(self.by_user, self._pool, changes, replaced, shape)
        counts = self.type_counts, self.count, self.held + len(new.keys) - len(old.keys), self.room
        return Events(
            pool.newest, self.type_names, *counts, pool, self._user_columns, self._item_columns
        )


def folded(orders: Int64s) -> Int64s:
    """In the bits that memory has for them. Only one user's orders need to differ."""
    return np.where(orders == NO_ORDER, NO_ORDER, (orders - 1) % _ORDERS + 1)


def _entries(rows: EventRows) -> Entries:
    values = rows.types
    if rows.orders.any():
        values = values | folded(rows.orders).astype(np.int32) << TYPE_BITS
    return Entries(rows.users, rows.items, values, rows.times)


def _named(names: tuple[str, ...], new: Mapping[int, str]) -> tuple[str, ...]:
    return tuple(new.get(key, name) for key, name in enumerate(names))


def _entries_of(user: int, own: UserEvents) -> Entries:
    return Entries(np.full(len(own.items), user, np.int32), own.items, own.values, own.times)


def _joined(parts: list[Entries]) -> Entries:
    return Entries._make(map(np.concatenate, zip(*parts, strict=True)))


def _chosen(entries: Entries, chosen: Bools | Int64s | slice) -> Entries:
    return Entries._make(column[chosen] for column in entries)


def _bar(parts: list[Entries], size: int, wanted: int) -> tuple[int, int]:
    """A time and a user that about so many of these are newer than. Later users count as newer."""
    stride = size // _SAMPLED + 1
    users, _, _, times = _joined([_chosen(part, slice(0, None, stride)) for part in parts])
    if wanted // stride >= len(times):
        return _NO_BAR
    last_out = np.lexsort((users, times))[-1 - wanted // stride]
    return times.item(last_out), users.item(last_out)


def _newer(entries: Entries, bar: tuple[int, int]) -> Entries:
    if bar == _NO_BAR:
        return entries
    times, (moment, user) = entries.times, bar
    return _chosen(entries, (times > moment) | ((times == moment) & (entries.owners > user)))


@kernel
def _tally(users: Int32s, items: Int32s, types: Int32s, sign: int, counts: Counts) -> None:
    for at in range(len(items)):
        counts.users[users[at]] += sign
        counts.items[items[at]] += sign
        counts.types[types[at]] += sign


_NO_ENTRIES, _NO_BAR = _entries(NO_EVENTS), (NO_TIME - 1, 0)
