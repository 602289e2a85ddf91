"""What the parts of `auto` share: ratings as levels from 0 to 1, and picking the largest values."""

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int32s
from app.domain.scale import Scale
from app.engine.compiled import kernel, vectorised

Singles = NDArray[np.float32]

# The top quarter of the scale is "liked".
LIKED = 0.75
# Halving a range this often exhausts the precision of a float32 that matters for a ranking.
_BISECTIONS = 30


def are_liked(values: Int32s, scale: Scale) -> Bools:
    return values - scale.low >= LIKED * (scale.high - scale.low)


def most_rated(counts: Int32s, most: int, fewest_raters: int) -> Int32s:
    """The keys of at most so many items, in order."""
    items = np.argsort(-counts, kind="stable")[:most]
    return np.sort(items[counts[items] >= fewest_raters]).astype(np.int32)


@kernel
def level(value: int, low: int, high: int) -> float:
    """A rating's place on the scale: 0 at the bottom, 1 at the top."""
    return (value - low) / (high - low)


@kernel
def interest(place: float) -> float:
    """How far a rating at this level asks for more of the same: fully from the middle up."""
    return min(max(2.5 * place - 0.25, 0.0), 1.0)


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
