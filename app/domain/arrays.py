"""Names for the array types that cross layers, and two ways to make keys."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]


def keys_of(marked: Bools) -> Int32s:
    return np.flatnonzero(marked).astype(np.int32)


def pairs_of(users: Int32s, items: Int32s) -> Int64s:
    """One number for each (user, item), which sorts by user and then by item."""
    return users.astype(np.int64) << 32 | items
