"""Loops over the dense deviation table.

Row i holds two whole numbers for each slot j: at 2j the sum of r_j − r_i over their co-raters,
in units of the ratings' common step, and at 2j + 1 their number. The diagonal is zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.rows import ABSENT
from app.engine.compiled import kernel, unsigned, vectorised, wide
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows, bounds_of, entries_of
from app.engine.scatter import add_at

Cells = NDArray[np.signedinteger[Any]]
NO_SLOT = -1
# So many rows of two-byte cells still sum within four bytes.
MOST_SLOTS = 2**16 - 1
# A pair's count times its sum must stay below this, to share one number while they are summed.
MOST_PACKED = 2**61
# So many rows are mirrored together, so that their cache lines are used up.
_TILE = 64


def weighted(cells: Cells, unit: int, slots: Int32s, values: Int32s, totals: Floats) -> None:
    """Add Σ (dev_ji + r_i) c_ji to totals[0] and Σ c_ji to totals[1], for every slot j."""
    subtotals = _sums_for(cells, 2 * totals.shape[1])
    _weighted(cells, unit, slots, values, values.argsort(), subtotals, totals)


def _sums_for(cells: Cells, length: int) -> Cells:
    return np.zeros(length, np.int32 if cells.itemsize == 2 else np.int64)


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


@vectorised
@kernel
def plain(cells: Cells, unit: int, slots: Int32s, values: Int32s, totals: Floats) -> None:
    """Add Σ dev_ji to totals[0] and the number of i with c_ji > 0 to totals[1].

    Four fractions are brought to one denominator, because division is what takes the time.
    """
    sums, counts = totals[0], totals[1]
    # Counting every cell that is not zero is quicker than picking out the odd ones.
    filled = np.zeros(2 * len(sums), np.uint16)
    for p in range(0, len(slots) - 3, 4):
        a, b, c, d = cells[slots[p]], cells[slots[p + 1]], cells[slots[p + 2]], cells[slots[p + 3]]
        for at in range(len(filled)):
            filled[at] += (a[at] != 0) + (b[at] != 0) + (c[at] != 0) + (d[at] != 0)
        for j in range(len(sums)):
            left, left_divisor = _add_two(a, b, j)
            right, right_divisor = _add_two(c, d, j)
            sums[j] += (left * right_divisor + right * left_divisor) / (
                left_divisor * right_divisor
            )
    for p in range(len(slots) - len(slots) % 4, len(slots)):
        a = cells[slots[p]]
        for j in range(len(sums)):
            sums[j] += a[2 * j] / _divisor(a, j)
            counts[j] += a[2 * j + 1] != 0
    for j in range(len(sums)):
        sums[j] *= unit
        counts[j] += filled[2 * j + 1]


@vectorised
@kernel
def _add_two(a: Cells, b: Cells, j: int) -> tuple[float, float]:
    x, y = _divisor(a, j), _divisor(b, j)
    return a[2 * j] * y + b[2 * j] * x, x * y


@vectorised
@kernel
def _divisor(row: Cells, j: int) -> float:
    return np.float64(np.int32(max(row[2 * j + 1], np.int16(1))))


def fill(cells: Cells, unit: int, items: Int32s, ratings: Ratings) -> None:
    """Count each pair once, below the diagonal, then mirror."""
    sizes = ratings.by_user.size.astype(np.int64)
    bounds = np.repeat(np.cumsum(sizes) - sizes, 2).reshape(-1, 2)
    slots, steps = np.empty(ratings.count, np.uint16), np.empty(ratings.count, cells.dtype)
    packed = _sums_for(cells, len(items))
    shift = 8 * packed.itemsize - 1 - ratings.most_raters.bit_length()
    _fill(cells, unit, ratings.lowest, ratings.by_item, items, bounds, slots, steps, packed, shift)


@kernel
def _fill(
    cells: Cells,
    unit: int,
    lowest: int,
    by_item: SparseRows,
    items: Int32s,
    bounds: Int64s,
    slots: NDArray[np.uint16],
    steps: Cells,
    packed: Cells,
    shift: int,
) -> None:
    """A user's ratings so far lie in `slots` and `steps`, between their two `bounds`.

    While a row is summed, each count rides in the bits of its sum from `shift` up.
    """
    for i in range(len(items)):
        users, values = entries_of(by_item, items[i])
        for e in range(len(users)):
            first, end = bounds[users[e], 0], bounds[users[e], 1]
            step = wide((values[e] - lowest) / unit)
            add_at(packed, slots, steps, first, end, 1, (1 << shift) - step)
            slots[end], steps[end], bounds[users[e], 1] = i, step, end + 1
        for j in range(i):
            count = (packed[j] + (1 << (shift - 1))) >> shift
            cells[i, 2 * j], cells[i, 2 * j + 1] = packed[j] - (count << shift), count
            packed[j] = 0
    for top in range(0, len(items), _TILE):
        for j in range(min(top + _TILE, len(items))):
            for i in range(max(top, j + 1), min(top + _TILE, len(items))):
                cells[j, unsigned(2 * i)] = -cells[unsigned(i), 2 * j]
                cells[j, unsigned(2 * i + 1)] = cells[unsigned(i), 2 * j + 1]


@kernel
def update(
    cells: Cells,
    unit: int,
    slot_of: Int32s,
    users: Int32s,
    old: SparseRows,
    new: SparseRows,
    work: Int32s,
) -> None:
    """Take out the ratings that these users no longer have, and put in those that are new.

    `work` has three rows as long as the table is wide.
    """
    pending, slots, values = work[0], work[1], work[2]
    pending[:] = ABSENT
    for user in users:
        before, after = bounds_of(old, user), bounds_of(new, user)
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
def _pair_last(cells: Cells, slots: Int32s, values: Int32s, last: int, sign: int) -> None:
    i = slots[last]
    for other in range(last):
        j, difference = slots[other], sign * (values[other] - values[last])
        cells[i, 2 * j] += difference
        cells[i, 2 * j + 1] += sign
        cells[j, 2 * i] -= difference
        cells[j, 2 * i + 1] += sign
