"""The top of a list of scores, in an order that never depends on chance."""

from enum import IntEnum

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s
from app.engine.compiled import kernel, wide

TIE_DECIMALS = 9
_TIE_FACTOR = 10.0**TIE_DECIMALS


class Source(IntEnum):
    PERSONAL = 0
    TRENDING = 1
    POPULAR = 2
    NEW = 3


def best(scores: Floats, allowed: Bools, id_rank: Int32s, count: int) -> Int32s:
    """The indexes of the highest allowed scores, best first. NaN is no score.

    Scores equal to nine decimals go by `id_rank`, an item's place in the order of ids.
    """
    chosen = np.empty(count, np.int32)
    return chosen[: select_best(scores, allowed, id_rank, chosen, np.empty(count))]


@kernel
def select_best(scores: Floats, allowed: Bools, id_rank: Int32s, heap: Int32s, keys: Floats) -> int:
    """`best` for other kernels: fills `heap`, uses `keys` as scratch, and returns how many."""
    size = len(heap)
    if size == 0:
        return 0
    heap[:] = -1
    keys[:] = -np.inf
    found, bar = 0, -np.inf
    for index in range(len(scores)):
        if scores[index] > bar and allowed[index]:
            key = np.rint(scores[index] * _TIE_FACTOR)
            if key > keys[0] or (key == keys[0] and id_rank[index] < id_rank[heap[0]]):
                _sink(heap, keys, id_rank, size, index, key)
                found += 1
                bar = (keys[0] - 1) / _TIE_FACTOR
    for end in range(size - 1, 0, -1):
        worst = heap[0]
        _sink(heap, keys, id_rank, end, wide(heap[end]), keys[end])
        heap[end] = worst
    return min(found, size)


@kernel
def _sink(heap: Int32s, keys: Floats, id_rank: Int32s, size: int, index: int, key: float) -> None:
    """Put an entry in place of the root, which is the worst. Empty places hold index -1."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _worse(
            keys[child + 1], heap[child + 1], keys[child], heap[child], id_rank
        ):
            child += 1
        if not _worse(keys[child], heap[child], key, index, id_rank):
            break
        heap[at], keys[at] = heap[child], keys[child]
        at = child
    heap[at], keys[at] = index, key


@kernel
def _worse(key: float, index: int, other_key: float, other: int, id_rank: Int32s) -> bool:
    return bool(
        key < other_key or (key == other_key and index >= 0 and id_rank[index] > id_rank[other])
    )
