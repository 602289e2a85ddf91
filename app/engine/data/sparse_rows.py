"""A list of entries for each user, or for each item: one side of the ratings, or the events.

Every version of the lists stays readable without a lock. A new entry goes into the spare room
behind its list, where older versions do not look; any other change writes the list anew in the
pool's free tail. When the tail runs out, the lists move to a fresh pool.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.rows import ABSENT
from app.engine.compiled import kernel, key_index, unsigned, wide
from app.engine.data.columns import Columns, holding, padded


class SparseRows(NamedTuple):
    """Owner o has the entries start[o] to start[o] + size[o], in no particular order.

    `keys` names the other side. `times` is empty on the items' side.
    """

    start: Int64s
    size: Int32s
    keys: Int32s
    values: Int32s
    times: Int64s

    def span(self, owner: int) -> slice:
        first = self.start.item(owner)
        return slice(first, first + self.size.item(owner))


class Entries(NamedTuple):
    owners: Int32s
    keys: Int32s
    values: Int32s
    times: Int64s

    @classmethod
    def joined(cls, parts: list[Entries]) -> Entries:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Bools | Int64s | slice) -> Entries:
        return Entries._make(column[chosen] for column in self)


@dataclass(slots=True)
class Pool:
    """The writer's view of the memory that versions share. Only `newest` may write to it.

    `spans` has its starts and sizes. `marks` is scratch for each key, all zeros between uses.
    """

    newest: SparseRows
    spans: Columns
    room: Int32s
    used: int
    marks: Int32s = field(default_factory=lambda: np.empty(0, np.int32))

    def marks_for(self, keys: int) -> Int32s:
        self.marks = holding(self.marks, keys)
        return self.marks


@kernel
def entries_of(lists: SparseRows, owner: int) -> tuple[Int32s, Int32s]:
    """Keys and values. A loop from zero over these is tighter than one over the pool."""
    first = lists.start[owner]
    end = first + lists.size[owner]
    return lists.keys[first:end], lists.values[first:end]


@kernel
def bounds_of(lists: SparseRows, owner: int) -> tuple[int, int]:
    """Where a list starts and ends in the pool. An owner who came later has an empty one."""
    if owner >= len(lists.size):
        return 0, 0
    return lists.start[owner], lists.start[owner] + lists.size[owner]


def places_of(lists: SparseRows, owners: Int64s) -> Int64s:
    """Of these owners' entries, one owner after the other."""
    sizes = lists.size[owners]
    shifts: Int64s = np.repeat(lists.start[owners] - np.cumsum(sizes) + sizes, sizes)
    return shifts + np.arange(len(shifts))


def pack(entries: Entries, owners: int, *, timed: bool) -> Pool:
    return pack_parts([entries], owners, timed=timed)


def pack_parts(parts: list[Entries], owners: int, *, timed: bool = True) -> Pool:
    """It empties the list, so that each part is freed as soon as it is copied."""
    sizes = np.zeros(owners, np.int32)
    for entries in parts:
        _count(entries.owners, sizes)
    pool = _allocate(sizes, 0, timed=timed)
    while parts:
        _append_all(pool.newest, parts.pop(0))
    return pool


def unpack(lists: SparseRows, chosen: slice) -> Entries:
    """The entries of a range of lists, by owner."""
    lists = lists._replace(start=lists.start[chosen], size=lists.size[chosen])
    total = int(lists.size.sum())
    start = np.cumsum(lists.size, dtype=np.int64) - lists.size
    keys, values = np.empty(total, np.int32), np.empty(total, np.int32)
    times = np.empty(total if len(lists.times) else 0, np.int64)
    tight = SparseRows(start, np.zeros_like(lists.size), keys, values, times)
    _copy_lists(lists, tight)
    owners = np.repeat(np.arange(len(start), dtype=np.int32) + chosen.start, lists.size)
    return Entries(owners, keys, values, times)


def chunks(lists: SparseRows, entries: int) -> Iterator[Entries]:
    """Whole lists, about so many entries at a time."""
    reached = np.cumsum(lists.size, dtype=np.int64)
    cuts = np.searchsorted(reached, range(entries, int(lists.size.sum()), entries)).tolist()
    return (unpack(lists, slice(*ends)) for ends in pairwise([0, *cuts, len(reached)]))


def rewrite(
    lists: SparseRows, pool: Pool, changes: Entries, old: Int32s, shape: tuple[int, int]
) -> Pool:
    """Apply changes that are sorted by owner. `old` holds the values that they replace."""
    owners, keys = shape
    if pool.newest is not lists:
        pool = _repack(lists, owners, 0)
    fresh = _next_version(pool, changes.owners, owners)
    if pool.used + _space_needed(fresh.size, pool.room, changes, old) > len(fresh.keys):
        worst_case = _space_needed(fresh.size, np.zeros(len(pool.room), np.int32), changes, old)
        pool = _repack(fresh, owners, worst_case)
    pool.used = _rewrite(pool.newest, pool.room, pool.used, changes, old, pool.marks_for(keys))
    return pool


def _next_version(pool: Pool, changed: Int32s, owners: int) -> SparseRows:
    pool.room, pool.spans = holding(pool.room, owners), pool.spans.edited(changed, owners)
    (start, size), (_, _, keys, values, times) = pool.spans.arrays, pool.newest
    pool.newest = SparseRows(start, size, keys, values, times)
    return pool.newest


def _allocate(sizes: Int32s, extra: int, *, timed: bool) -> Pool:
    room, start = np.zeros(len(sizes), np.int32), np.zeros(len(sizes), np.int64)
    # Zeros take no memory until they are written to.
    if sizes.any():
        np.add(sizes, sizes // 16, out=room)
        np.cumsum(room[:-1], dtype=np.int64, out=start[1:])
    used = int(room.sum())
    # The tail costs nothing until it is written to, and a quarter keeps repacking rare.
    capacity = used + (used + len(sizes)) // 4 + extra + 4_096
    lists = SparseRows(
        start,
        np.zeros(len(sizes), np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity if timed else 0, np.int64),
    )
    return Pool(lists, Columns.of(lists.start, lists.size), room, used)


def _repack(lists: SparseRows, owners: int, extra: int) -> Pool:
    pool = _allocate(padded(lists.size, owners), extra, timed=len(lists.times) > 0)
    _copy_lists(lists, pool.newest)
    return pool


@kernel
def _count(owners: Int32s, sizes: Int32s) -> None:
    for owner in owners:
        sizes[owner] += 1


@kernel
def _append_all(lists: SparseRows, entries: Entries) -> None:
    """But for deletions."""
    start, size, keys, values, times = lists
    for e in range(len(entries.owners)):
        if entries.values[e] != ABSENT:
            owner = key_index(entries.owners[e])
            at = unsigned(start[owner] + size[owner])
            keys[at], values[at] = entries.keys[e], entries.values[e]
            if len(times):
                times[at] = entries.times[e]
            size[owner] += 1


@kernel
def _copy_lists(source: SparseRows, target: SparseRows) -> None:
    for owner in range(len(source.size)):
        first, to, size = source.start[owner], target.start[owner], source.size[owner]
        _copy(source.keys[first:], target.keys[to:], size)
        _copy(source.values[first:], target.values[to:], size)
        _copy(source.times[first:], target.times[to:], size if len(target.times) else 0)
        target.size[owner] = size


@kernel
def _copy[Number: np.generic](source: NDArray[Number], target: NDArray[Number], size: int) -> None:
    for at in range(size):
        target[at] = source[at]


@kernel
def _plan(size: Int32s, room: Int32s, changes: Entries, old: Int32s, first: int) -> tuple[int, int]:
    """Where the run of one owner's changes ends, and the new room it needs: 0 if it fits."""
    owner = changes.owners[first]
    end, replaces = first, False
    while end < len(old) and changes.owners[end] == owner:
        replaces |= old[end] != ABSENT
        end += 1
    longest = size[owner] + end - first
    if replaces or longest > room[owner]:
        return end, longest + longest // 8 + 2
    return end, 0


@kernel
def _space_needed(size: Int32s, room: Int32s, changes: Entries, old: Int32s) -> int:
    first, total = wide(0), 0
    while first < len(old):
        first, needed = _plan(size, room, changes, old, first)
        total += needed
    return total


@kernel
def _rewrite(
    lists: SparseRows,
    room: Int32s,
    used: int,
    changes: Entries,
    old: Int32s,
    marks: Int32s,
) -> int:
    start, size, keys, values, times = lists
    first = wide(0)
    while first < len(old):
        owner = wide(changes.owners[first])
        end, needed = _plan(size, room, changes, old, first)
        if needed:
            for c in range(first, end):
                marks[changes.keys[c]] |= old[c] != ABSENT
            to = used
            for e in range(unsigned(start[owner]), unsigned(start[owner] + size[owner])):
                keys[unsigned(to)], values[unsigned(to)] = keys[e], values[e]
                if len(times):
                    times[unsigned(to)] = times[e]
                to += not marks[key_index(keys[e])]
            for c in range(first, end):
                marks[changes.keys[c]] = 0
            start[owner], size[owner], room[owner] = used, to - used, needed
            used += needed
        first = end
    _append_all(lists, changes)
    return used


@kernel
def find(lists: SparseRows, wanted: Entries, marks: Int32s) -> None:
    """Fill in the values and times of `wanted`, which is sorted by owner. `marks` is zeros."""
    owners, keys, values, times = wanted
    first = 0
    while first < len(owners):
        owner, end = owners[first], first
        while end < len(owners) and owners[end] == owner:
            marks[keys[end]] = end + 1
            end += 1
        if owner < len(lists.size):
            for e in range(lists.start[owner], lists.start[owner] + lists.size[owner]):
                found = marks[lists.keys[e]]
                if found > first:
                    values[found - 1] = lists.values[e]
                    times[found - 1] = lists.times[e]
        first = end
    for key in keys:
        marks[key] = 0
