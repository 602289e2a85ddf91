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
# So many rows of two-byte cells still sum within four bytes.
MOST_SLOTS = 2**16 - 1
# Both tiles of a transposition stay in the first-level cache.
_TILE = 32


def weighted(cells: Cells, unit: int, slots: Int32s, values: Int32s, totals: Floats) -> None:
    """Add Σ (dev_ji + r_i) c_ji to totals[0] and Σ c_ji to totals[1], for every slot j."""
    subtotals = np.zeros(2 * totals.shape[1], np.int32 if cells.itemsize == 2 else np.int64)
    _weighted(cells, unit, slots, values, values.argsort(), subtotals, totals)


@kernel
def _weighted(
    cells: Cells,
    unit: int,
    slots: Int32s,
    values: Int32s,
    order: Int64s,
    subtotals: Cells,
    totals: Floats,
) -> None:
    """Rows with the same r_i are summed as they are, four at a time, and multiplied once."""
    sums, counts, first = totals[0], totals[1], 0
    while first < len(order):
        rating, end = values[order[first]], first
        while end < len(order) and values[order[end]] == rating:
            end += 1
        for p in range(first, end - 3, 4):
            a, b = cells[slots[order[p]]], cells[slots[order[p + 1]]]
            c, d = cells[slots[order[p + 2]]], cells[slots[order[p + 3]]]
            for at in range(len(subtotals)):
                subtotals[at] += a[at] + b[at] + c[at] + d[at]
        for p in range(end - (end - first) % 4, end):
            a = cells[slots[order[p]]]
            for at in range(len(subtotals)):
                subtotals[at] += a[at]
        for j in range(len(sums)):
            count = np.float64(subtotals[2 * j + 1])
            sums[j] += np.float64(subtotals[2 * j]) * unit + rating * count
            counts[j] += count
        subtotals[:] = 0
        first = end


@kernel
def plain(cells: Cells, unit: int, slots: Int32s, values: Int32s, totals: Floats) -> None:
    """Add Σ dev_ji to totals[0] and the number of i with c_ji > 0 to totals[1].

    Four fractions are brought to one denominator, because division is what takes the time.
    """
    sums, counts = totals[0], totals[1]
    for p in range(0, len(slots) - 3, 4):
        a, b, c, d = cells[slots[p]], cells[slots[p + 1]], cells[slots[p + 2]], cells[slots[p + 3]]
        for j in range(len(sums)):
            left, left_divisor, left_count = _add_two(a, b, j)
            right, right_divisor, right_count = _add_two(c, d, j)
            sums[j] += (left * right_divisor + right * left_divisor) / (
                left_divisor * right_divisor
            )
            counts[j] += left_count + right_count
    for p in range(len(slots) - len(slots) % 4, len(slots)):
        a = cells[slots[p]]
        for j in range(len(sums)):
            sums[j] += a[2 * j] / max(a[2 * j + 1], 1)
            counts[j] += a[2 * j + 1] != 0
    for j in range(len(sums)):
        sums[j] *= unit


@kernel
def _add_two(a: Cells, b: Cells, j: int) -> tuple[float, float, int]:
    first, second = a[2 * j + 1], b[2 * j + 1]
    x, y = np.float64(first + (first == 0)), np.float64(second + (second == 0))
    return a[2 * j] * y + b[2 * j] * x, x * y, (first != 0) + (second != 0)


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
            user, value = by_item.keys[e], wide(by_item.values[e] / unit)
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
