"""The best few records by each of several columns, kept in order as records are replaced."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s
from app.engine.compiled import kernel, unsigned
from app.engine.inner_loops import borrowing

# The deepest page, and as many again for what the user has seen.
DEPTH = 2_048
# A top keeps more than it shows, and is built anew before it is down to that. So what it shows does
# not depend on when it was built.
_KEPT = DEPTH + 512
# Every table of records has the item's key in this column. The lower key wins a tie.
KEY = 0


class RunningTops(NamedTuple):
    """Top t has the first sizes[t] of rows[t]. If it is not `whole`, worse records are missing.

    A record whose value is minus infinity is in no top.
    """

    rows: Int32s
    sizes: Int32s
    whole: Bools

    @classmethod
    def of(cls, values: Floats) -> RunningTops:
        """From a column of values for each top, with the records in the order of their keys."""
        count = values.shape[1]
        tops = cls(
            np.zeros((count, _KEPT), np.int32), np.zeros(count, np.int32), np.ones(count, np.bool_)
        )
        for top, column in enumerate(values.T):
            rows = np.flatnonzero(column > -np.inf)
            if len(rows) > _KEPT:
                tops.whole[top] = False
                rows = rows[column[rows] >= np.partition(column[rows], -_KEPT)[-_KEPT]]
            rows = rows[np.argsort(-column[rows], kind="stable")[:_KEPT]]
            tops.rows[top, : len(rows)], tops.sizes[top] = rows, len(rows)
        return tops

    def shows_all(self, top: int) -> bool:
        return bool(self.sizes[top] <= DEPTH)

    def copy(self) -> RunningTops:
        return RunningTops(self.rows.copy(), self.sizes.copy(), self.whole.copy())


@borrowing
@kernel
def replace(tops: RunningTops, top: int, records: Floats, column: int, old: int, new: int) -> bool:
    """Take one record out, if it is there, and put another in. False if the top has run low."""
    rows, size = tops.rows[top], tops.sizes[top]
    if records[old, column] > -np.inf:
        at = _place(rows[:size], records, column, old)
        if at < size and rows[at] == old:
            if records[old, column] == records[new, column]:
                rows[at] = new
                return True
            size -= 1
            for to in range(at, size):
                rows[unsigned(to)] = rows[unsigned(to + 1)]
    if records[new, column] > -np.inf:
        at = _place(rows[:size], records, column, new)
        if at < size or tops.whole[top]:
            if size == _KEPT:
                tops.whole[top] = False
            size = min(size + 1, _KEPT)
            for to in range(size - 1, at, -1):
                rows[unsigned(to)] = rows[unsigned(to - 1)]
            if at < size:
                rows[at] = new
    tops.sizes[top] = size
    return bool(tops.whole[top] or size > DEPTH)


@borrowing
@kernel
def _place(rows: Int32s, records: Floats, column: int, row: int) -> int:
    """How many of the rows are better than this one."""
    value, key, first, last = records[row, column], records[row, KEY], 0, len(rows)
    while first < last:
        middle = (first + last) // 2
        other = records[rows[middle], column]
        if other > value or (other == value and records[rows[middle], KEY] < key):
            first = middle + 1
        else:
            last = middle
    return first
