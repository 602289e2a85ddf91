"""The top of a list of scores, in an order that never depends on chance."""

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s, Singles, keys_of
from app.engine.compiled import kernel, vectorised
from app.engine.inner_loops import borrowing

TIE_DECIMALS = 9
_TIE_FACTOR = 10.0**TIE_DECIMALS
# Halving a range this often exhausts the precision of a float32 that matters for a ranking.
_BISECTIONS = 30


def best(scores: Floats, allowed: Bools, id_rank: Int32s, count: int) -> Int32s:
    """The keys of the best allowed items, from a score for every item."""
    keys = keys_of(allowed)
    return keys.take(top_places(scores[keys], keys, id_rank, count))


@kernel
def top_places(scores: Floats, items: Int32s, id_rank: Int32s, count: int) -> Int32s:
    """The places of the highest scores, best first. NaN is no score.

    Scores equal to nine decimals go by `id_rank`, which orders the items as their ids do.
    """
    # A heap whose root is the worst so far. A row holds a score, a rank and a place.
    size = min(count, len(scores))
    heap, chosen = np.empty((size, 3)), np.empty(size, np.int32)
    for row in range(size):
        heap[row, 0], heap[row, 1], heap[row, 2] = -np.inf, 0, -1
    found, bar = 0, -np.inf
    for at in range(len(scores) if size else 0):
        if scores[at] > bar:
            key, rank = np.rint(scores[at] * _TIE_FACTOR), float(id_rank[items[at]])
            if _worse(heap[0, 0], heap[0, 1], key, rank):
                _sink(heap, size, key, rank, float(at))
                found += 1
                bar = (heap[0, 0] - 1) / _TIE_FACTOR
    for end in range(size - 1, -1, -1):
        chosen[end] = heap[0, 2]
        _sink(heap, end, heap[end, 0], heap[end, 1], heap[end, 2])
    return chosen[: min(found, size)]


@borrowing
@kernel
def _sink(heap: Floats, size: int, key: float, rank: float, place: float) -> None:
    """Put an entry in place of the root."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += _worse(heap[child + 1, 0], heap[child + 1, 1], heap[child, 0], heap[child, 1])
        if not _worse(heap[child, 0], heap[child, 1], key, rank):
            break
        heap[at, 0], heap[at, 1], heap[at, 2] = heap[child, 0], heap[child, 1], heap[child, 2]
        at = child
    heap[at, 0], heap[at, 1], heap[at, 2] = key, rank, place


@kernel
def _worse(key: float, rank: float, other_key: float, other_rank: float) -> bool:
    return key < other_key or (key == other_key and rank > other_rank)


def most_rated(counts: Int32s, most: int, fewest_raters: int) -> Int32s:
    """The keys of at most so many items, in order."""
    items = np.argsort(-counts, kind="stable")[:most]
    return np.sort(items[counts[items] >= fewest_raters]).astype(np.int32)


@borrowing
@vectorised
@kernel
def select_largest(values: Singles, chosen: Int32s) -> int:
    """Fill `chosen` with the indexes of the largest positive values, unsorted; return how many.

    It bisects for the cut-off, because counting is branch-free and several times as fast as a heap.
    """
    wanted, positive, total = len(chosen), 0, np.float32(0)
    for index in range(len(values)):
        positive += values[index] > 0
        total += max(values[index], np.float32(0))
    below = above = np.float32(0)
    spare = 0
    if positive > wanted:
        above, spare = np.float32(total / max(wanted - 0.5, 0.5)), wanted
        for _ in range(_BISECTIONS):
            middle, count = np.float32((below + above) / 2), np.int32(0)
            for index in range(len(values)):
                count = np.int32(count + (values[index] > middle))
            if count > wanted:
                below = middle
            else:
                above, spare = middle, wanted - int(count)
            if spare == 0:
                below = above
                break
    found = 0
    for index in range(len(values)):
        if values[index] > below and found < wanted and (values[index] > above or spare > 0):
            spare -= values[index] <= above
            chosen[found] = index
            found += 1
    return found
