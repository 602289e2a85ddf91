"""The items of each category, as sorted keys."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from rpds import HashTrieMap

from app.domain.arrays import Int32s
from app.engine.data.columns import with_room

type Members = "HashTrieMap[str, Int32s]"

NO_KEYS = np.empty(0, np.int32)
# Fills the room behind a category's keys, where no version has looked yet.
_FREE = -1


def regrouped(
    members: Members, moves: Iterable[tuple[int, tuple[str, ...], tuple[str, ...]]]
) -> Members:
    """A move is an item's key, its old categories and its new ones. Other arrays stay the same."""
    joining: dict[str, list[int]] = defaultdict(list)
    leaving: dict[str, list[int]] = defaultdict(list)
    for key, old, new in moves:
        for category in {*old} ^ {*new}:
            (joining if category in new else leaving)[category].append(key)
    for category in {*joining, *leaving}:
        keys = members.get(category, NO_KEYS)
        if leaving[category]:
            keys = np.delete(keys, keys.searchsorted(np.array(leaving[category], np.int32)))
        if joining[category]:
            keys = _joined(keys, np.array(sorted(joining[category]), np.int32))
        members = members.insert(category, keys) if len(keys) else members.remove(category)
    return members


def _joined(keys: Int32s, new: Int32s) -> Int32s:
    """A new item has the highest key, so it goes into the room behind, and nothing is copied."""
    if len(keys) and new[0] < keys[-1]:
        return np.insert(keys, keys.searchsorted(new), new)
    memory, size = keys.base, len(keys) + len(new)
    if memory is None or len(memory) < size or memory[len(keys)] != _FREE:
        memory = np.full(with_room(size), _FREE, np.int32)
        memory[: len(keys)] = keys
    memory[len(keys) : size] = new
    return memory[:size]
