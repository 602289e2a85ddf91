"""Hash tables of keys, for work whose cost must not follow the number of items or users."""

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.engine.compiled import kernel, unsigned, wide
from app.engine.inner_loops import borrowing

FREE = -1
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@kernel
def empty_table(keys: int) -> Int32s:
    """With room for so many keys: a power of two, and at most half full."""
    size = 2
    while size < 2 * keys:
        size *= 2
    table = np.empty(size, np.int32)
    for at in range(size):
        table[at] = FREE
    return table


@borrowing
@kernel
def first_place(table: Int32s, key: int) -> int:
    return wide(unsigned(key) * unsigned(0x9E3779B97F4A7C15) >> unsigned(36)) & (len(table) - 1)


@borrowing
@kernel
def place_of(table: Int32s, key: int) -> int:
    """Where the key is, or the free place where it belongs."""
    at = first_place(table, key)
    while table[unsigned(at)] != key and table[unsigned(at)] != FREE:
        at = (at + 1) & (len(table) - 1)
    return at


@kernel
def key_set(keys: Int32s) -> Int32s:
    # Twice the usual room, since most questions to a set miss, and a miss reads on to a free place.
    table = empty_table(2 * len(keys))
    for key in keys:
        table[place_of(table, wide(key))] = key
    return table


@borrowing
@kernel
def holds(table: Int32s, key: int) -> bool:
    return bool(table[unsigned(place_of(table, key))] != FREE)


@kernel
def distinct(keys: Int32s) -> Int32s:
    """In the order of their first appearance."""
    table, kept, found = empty_table(2 * len(keys)), np.empty(len(keys), np.int32), 0
    for key in keys:
        at = place_of(table, wide(key))
        kept[found] = key
        found += table[at] == FREE
        table[at] = key
    return kept[:found]


def scrambled(keys: Int64s) -> Int64s:
    """A number for each key that looks random, is not negative, and is the same on every run."""
    mixed = (keys.astype(np.uint64) + np.uint64(1)) * _SCRAMBLE
    mixed = (mixed ^ (mixed >> np.uint64(31))) * _SCRAMBLE
    return np.asarray(mixed >> np.uint64(20), np.int64)
