"""The newest timed ratings in order, chained by user and by item, and live with every commit.

The arrays only grow, and a version reads no further than its own length, so versions share them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows

# Nearly nine half-lives of the slowest trend.
WINDOW = 2**17
NO_EVENT = -1
# The columns of `Events.links`. The last three name other events.
ITEM, VALUE, SAME_ITEM, EARLIER, LATER = range(5)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Events(NamedTuple):
    """`clock` is the newest time so far, and `heads` names each item's last event."""

    links: Int32s
    times: Int64s
    clock: Int64s
    heads: Int32s


@dataclass(slots=True)
class _Writer:
    """What only appending needs. `filled` tells whether a version is still the newest."""

    users: Int32s
    user_heads: Int32s
    filled: int = 0


@dataclass(frozen=True, slots=True)
class Journal:
    events: Events
    length: int
    now: int
    _writer: _Writer

    @classmethod
    def of(cls, rows: RatingRows) -> "Journal":
        """From timed rows, oldest first."""
        capacity = _with_room(len(rows))
        events = Events(
            np.full((capacity, 5), NO_EVENT, np.int32),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, np.int64),
            np.full(_with_room(int(rows.items.max(initial=0))), NO_EVENT, np.int32),
        )
        user_heads = np.full(_with_room(int(rows.users.max(initial=0))), NO_EVENT, np.int32)
        writer = _Writer(np.zeros(capacity, np.int32), user_heads)
        return cls(events, 0, NO_TIME, writer).after(rows)

    def after(self, rows: RatingRows) -> "Journal":
        """With these rows too, but for deletions and rows with no time. One thread at a time."""
        writer, length = self._writer, -1
        if len(rows) > 1:
            rows = rows[np.argsort(rows.times, kind="stable")]
        if writer.filled == self.length:
            length = _append(
                self.events, self.length, writer.users, writer.user_heads, *rows.columns
            )
        if length < 0:
            timed = rows[(rows.times != NO_TIME) & (rows.values != ABSENT)]
            return Journal.of(RatingRows.joined([self._rows(), timed])[-WINDOW:])
        if length == self.length:
            return self
        writer.filled = length
        return Journal(self.events, length, int(self.events.clock[length - 1]), writer)

    def _rows(self) -> RatingRows:
        links, times, users = self.events.links, self.events.times, self._writer.users
        held = slice(self.length)
        return RatingRows.of(users[held], links[held, ITEM], links[held, VALUE], times[held])


def newest(ratings: Ratings, limit: int) -> RatingRows:
    """About `limit` of the newest timed ratings, oldest first. Equal times are shuffled."""
    if ratings.latest == NO_TIME:
        return NO_ROWS
    cut = NO_TIME
    if ratings.count > limit:
        stride = ratings.count // limit + 1
        sample = np.sort(_collect(ratings.by_user, NO_TIME, stride).times)
        if len(sample) > limit // stride:
            cut = int(sample[-(limit // stride) - 1])
    rows = _collect(ratings.by_user, cut, 1)
    return rows[np.lexsort((scrambled(rows.pairs()), rows.times))]


def scrambled(keys: Int64s) -> Int64s:
    """A number for each key that looks random, is not negative, and is the same on every run."""
    mixed = (keys.astype(np.uint64) + np.uint64(1)) * _SCRAMBLE
    mixed = (mixed ^ (mixed >> np.uint64(31))) * _SCRAMBLE
    return np.asarray(mixed >> np.uint64(20), np.int64)


def _with_room(size: int) -> int:
    return size + size // 4 + 1_024


def _collect(lists: SparseRows, after: int, stride: int) -> RatingRows:
    count = _copy_newer(lists, after, stride, *NO_ROWS.columns)
    rows = RatingRows.of(*(np.empty(count, column.dtype) for column in NO_ROWS.columns))
    _copy_newer(lists, after, stride, *rows.columns)
    return rows


@kernel
def _copy_newer(
    lists: SparseRows,
    after: int,
    stride: int,
    users: Int32s,
    items: Int32s,
    values: Int32s,
    times: Int64s,
) -> int:
    """Copy every stride-th rating newer than `after`, as far as there is room, and count them."""
    found = skip = 0
    for user in range(len(lists.size)):
        for at in range(lists.start[user], lists.start[user] + lists.size[user]):
            if lists.times[at] > after:
                if skip == 0:
                    if found < len(users):
                        users[found], items[found] = user, lists.keys[at]
                        values[found], times[found] = lists.values[at], lists.times[at]
                    found, skip = found + 1, stride
                skip -= 1
    return found


@kernel
def _append(
    events: Events,
    length: int,
    owners: Int32s,
    user_heads: Int32s,
    users: Int32s,
    items: Int32s,
    values: Int32s,
    times: Int64s,
) -> int:
    """Return the new length, or -1, having written nothing, if the rows do not fit."""
    links, moments, clock, heads = events
    needed = length
    for row in range(len(users)):
        if times[row] != NO_TIME and values[row] != ABSENT:
            needed += 1
            if needed > len(links) or users[row] >= len(user_heads) or items[row] >= len(heads):
                return -1
    for row in range(len(users)):
        if times[row] == NO_TIME or values[row] == ABSENT:
            continue
        user, item, earlier = users[row], items[row], user_heads[users[row]]
        links[length, ITEM], links[length, VALUE] = item, values[row]
        links[length, SAME_ITEM], links[length, EARLIER] = heads[item], earlier
        owners[length], moments[length] = user, times[row]
        clock[length] = max(times[row], clock[max(length - 1, 0)])
        if earlier != NO_EVENT:
            links[earlier, LATER] = length
        heads[item] = user_heads[user] = length
        length += 1
    return length
