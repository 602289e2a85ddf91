"""Putting millions of rows together by user or by item."""

import numpy as np

from app.domain.arrays import Int32s, Int64s


def stable_order(keys: Int32s) -> Int64s:
    """A stable argsort. Sorting each key with its place as one number is several times as fast."""
    order = keys.astype(np.int64) << 32
    order |= np.arange(len(keys))
    order.sort()
    order &= 2**32 - 1
    return order


def grouped(keys: Int32s, n_keys: int) -> tuple[Int64s, Int64s]:
    """The stable order, and where each key starts in it, followed by the end."""
    return stable_order(keys), np.append(0, np.cumsum(np.bincount(keys, minlength=n_keys)))
