"""Loops over the dense deviation table.

Row i holds two whole numbers for each slot j: at 2j the sum of r_j − r_i over their co-raters,
in units of the ratings' common step, and at 2j + 1 their number. The diagonal is zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.rows import ABSENT
from app.engine.adjacency import Lists
from app.engine.compiled import kernel, key_index, wide

Cells = NDArray[np.signedinteger[Any]]
NO_SLOT = -1
# Both tiles of a transposition stay in the first-level cache.
_TILE = 32


@kernel
def weighted(
    cells: Cells, unit: int, slots: Int32s, values: Int32s, sums: Floats, counts: Floats
) -> None:
    for p in range(len(slots)):
        row, rating = cells[slots[p]], np.float64(values[p])
        for j in range(len(sums)):
            count = np.float64(row[2 * j + 1])
            sums[j] += np.float64(row[2 * j]) * unit + rating * count
            counts[j] += count


@kernel
def plain(
    cells: Cells, unit: int, slots: Int32s, values: Int32s, sums: Floats, counts: Floats
) -> None:
    for p in range(len(slots)):
        row = cells[slots[p]]
        for j in range(len(sums)):
            count = np.float64(row[2 * j + 1])
            sums[j] += np.float64(row[2 * j]) / max(count, 1.0)
            counts[j] += min(count, 1.0)
    for j in range(len(sums)):
        sums[j] *= unit


@kernel
def fill(
    cells: Cells, unit: int, by_item: Lists, items: Int32s, bounds: Int64s, seen: Int32s
) -> None:
    """Count each pair once, below the diagonal, then mirror.

    A user's (slot, value) pairs so far lie in `seen`, from bounds[2 user] to bounds[2 user + 1].
    """
    for i in range(len(items)):
        row, item = cells[i], items[i]
        for e in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            user, value = by_item.keys[e], by_item.values[e] // unit
            end = bounds[2 * user + 1]
            earlier = seen[bounds[2 * user] : end]
            for s in range(len(earlier) // 2):
                at = wide(key_index(earlier[2 * s]))
                row[at] += earlier[2 * s + 1] - value
                row[at + 1] += 1
            seen[end], seen[end + 1] = 2 * i, value
            bounds[2 * user + 1] += 2
    for top in range(0, len(items), _TILE):
        for left in range(0, top + 1, _TILE):
            for i in range(top, min(top + _TILE, len(items))):
                for j in range(left, min(left + _TILE, i)):
                    cells[j, 2 * i] = -cells[i, 2 * j]
                    cells[j, 2 * i + 1] = cells[i, 2 * j + 1]


@kernel
def update(
    cells: Cells, unit: int, slot_of: Int32s, users: Int64s, old: Lists, new: Lists, work: Int32s
) -> None:
    """Take out the ratings that these users no longer have, and put in those that are new.

    `work` has three rows as long as the table is wide.
    """
    pending, slots, values = work[0], work[1], work[2]
    pending[:] = ABSENT
    for user in users:
        before, after = _span(old, user), _span(new, user)
        for e in range(*after):
            slot = slot_of[new.keys[e]]
            if slot != NO_SLOT:
                pending[slot] = new.values[e] // unit
        # Ratings that stay go to the front of the working list, and those that leave behind them.
        staying = size = 0
        for e in range(*before):
            slot, value = slot_of[old.keys[e]], old.values[e] // unit
            if slot != NO_SLOT:
                at = size
                if pending[slot] == value:
                    pending[slot] = ABSENT
                    slots[size], values[size] = slots[staying], values[staying]
                    at = staying
                    staying += 1
                slots[at], values[at] = slot, value
                size += 1
        while size > staying:
            size -= 1
            _pair_last(cells, slots, values, size, -1)
        for e in range(*after):
            slot = slot_of[new.keys[e]]
            if slot != NO_SLOT and pending[slot] != ABSENT:
                slots[size], values[size] = slot, pending[slot]
                pending[slot] = ABSENT
                _pair_last(cells, slots, values, size, 1)
                size += 1


@kernel
def _span(lists: Lists, owner: int) -> tuple[int, int]:
    if owner >= len(lists.size):
        return 0, 0
    return lists.start[owner], lists.start[owner] + lists.size[owner]


@kernel
def _pair_last(cells: Cells, slots: Int32s, values: Int32s, last: int, sign: int) -> None:
    i = slots[last]
    for other in range(last):
        j, difference = slots[other], sign * (values[other] - values[last])
        cells[i, 2 * j] += difference
        cells[i, 2 * j + 1] += sign
        cells[j, 2 * i] -= difference
        cells[j, 2 * i + 1] += sign
