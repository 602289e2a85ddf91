"""The ratings matrix, as immutable versions: a reader never sees half of an update."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, cast

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s, keys_of
from app.domain.rows import ABSENT, CHUNK_ROWS, NO_ROWS, RatingRows
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data import sparse_rows
from app.engine.data.columns import Columns
from app.engine.data.profile import NO_PROFILE, Profile
from app.engine.data.sparse_rows import Entries, Pool, SparseRows, find


@dataclass(frozen=True, eq=False)
class Ratings:
    """Users and items are indexed by key, and values are thousandths.

    `step` divides, and `lowest` and `highest` bound, every value that the matrix has held.
    `latest` is the newest time that it has held, `most_raters` the longest list of an item, and
    `changes` counts the edits since its build.
    """

    by_user: SparseRows
    by_item: SparseRows
    count: int
    total: int
    step: int
    lowest: int
    highest: int
    latest: int
    active_users: int
    rated_items: int
    most_raters: int
    _pools: tuple[Pool, Pool]
    _user_columns: Columns
    _item_columns: Columns
    # What `rated_by` has found. The next version keeps each entry that is still true.
    _rated_by: dict[int, Int32s] = field(default_factory=dict)
    changes: int = 0
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def build(cls, rows: RatingRows = NO_ROWS, users: int = 0, items: int = 0) -> Ratings:
        """From rows with no pair twice and no ABSENT, for at least so many users and items."""
        users, items = _shape(rows.users, rows.items, users, items)
        pools = (
            sparse_rows.pack(Entries(*rows.columns), users, timed=True),
            sparse_rows.pack(_by_item(rows), items, timed=False),
        )
        sums = (np.zeros(users, np.int64), np.zeros(items, np.int64), np.zeros(items, np.int64))
        nothing = np.full(len(rows), ABSENT, np.int32)
        summary = _tally(Entries(*rows.columns), nothing, *sums, 0, 0, 0, 2**31, -(2**31), NO_TIME)
        by_user, by_item = pools[0].newest, pools[1].newest
        filled = int(np.count_nonzero(by_user.size)), int(np.count_nonzero(by_item.size))
        most_raters = int(by_item.size.max(initial=0))
        columns = Columns.of(sums[0]), Columns.of(*sums[1:])
        return cls(by_user, by_item, *summary, *filled, most_raters, pools, *columns)

    def apply(self, rows: RatingRows, users: int = 0, items: int = 0) -> Edit:
        """Set ratings, or delete them with ABSENT; no pair twice, and one thread at a time."""
        users, items = max(users, self.n_users), max(items, self.n_items)
        users, items = _shape(rows.users, rows.items, users, items)
        if not len(rows) and (users, items) == (self.n_users, self.n_items):
            return Edit(self, rows, rows.values)
        rows = rows[rows.users.argsort(kind="stable")]
        old_values, old_times = np.empty_like(rows.values), np.empty_like(rows.times)
        differs, marks = np.empty(len(rows), np.bool_), self._pools[0].marks_for(items)
        if _compare(self.by_user, Entries(*rows.columns), marks, old_values, old_times, differs):
            rows, old_values = rows[differs], old_values[differs]
        return Edit(self._after(rows, old_values, users, items), rows, old_values)

    def _after(self, rows: RatingRows, old: Int32s, users: int, items: int) -> Ratings:
        """`rows` are by user, and each differs from what it replaces."""
        order = rows.items.argsort(kind="stable")
        of_users, of_items = Entries(*rows.columns), _by_item(rows[order])
        pools = (
            sparse_rows.rewrite(self.by_user, self._pools[0], of_users, old, (users, items)),
            sparse_rows.rewrite(self.by_item, self._pools[1], of_items, old[order], (items, users)),
        )
        by_user, by_item = pools[0].newest, pools[1].newest
        user_columns = self._user_columns.edited(rows.users, users)
        item_columns = self._item_columns.edited(rows.items, items)
        (user_sums,), (item_sums, item_squares) = user_columns.arrays, item_columns.arrays
        so_far = self.count, self.total, self.step, self.lowest, self.highest, self.latest
        item_sizes = self.by_item.size, by_item.size, of_items.owners
        users_come, users_gone, _ = _turnover(self.by_user.size, by_user.size, of_users.owners, 1)
        come, gone, longest = _turnover(*item_sizes, 1)
        # A copy, because readers add to it.
        found = self._rated_by.copy().items()
        return Ratings(
            by_user,
            by_item,
            *_tally(of_users, old, user_sums, item_sums, item_squares, *so_far),
            self.active_users + users_come - users_gone,
            self.rated_items + come - gone,
            max(self.most_raters, longest),
            pools,
            user_columns,
            item_columns,
            {least: keys for least, keys in found if not any(_turnover(*item_sizes, least)[:2])},
            self.changes + len(rows),
        )

    @property
    def user_sums(self) -> Int64s:
        return self._user_columns.arrays[0]

    @property
    def item_sums(self) -> Int64s:
        return self._item_columns.arrays[0]

    @property
    def item_squares(self) -> Int64s:
        return self._item_columns.arrays[1]

    @property
    def n_users(self) -> int:
        return len(self.by_user.size)

    @property
    def n_items(self) -> int:
        return len(self.by_item.size)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_users, self.n_items

    @property
    def rated(self) -> Int32s:
        """The keys of the items that have a rating, in order."""
        return self.rated_by(1)

    def rated_by(self, least: int) -> Int32s:
        """Those with at least so many. The answer is kept, so ask about few numbers."""
        if least not in self._rated_by:
            self._rated_by[least] = keys_of(self.by_item.size >= least)
        return self._rated_by[least]

    def differences(self, other: Ratings) -> tuple[Int32s, Int32s]:
        """The users and the items whose ratings may differ in an earlier or a later version."""
        return (
            self._user_columns.differences(other._user_columns),
            self._item_columns.differences(other._item_columns),
        )

    def derived[T](self, compute: Callable[[Ratings], T]) -> T:
        """`compute(self)`, worked out once for this version."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(T, self._derived[compute])

    def rows(self, first: int = 0, end: int | None = None) -> RatingRows:
        """The ratings of a range of users, by default of all, by user."""
        return RatingRows(*sparse_rows.unpack(self.by_user, slice(first, end)))

    def chunks(self) -> Iterator[RatingRows]:
        """Every rating, a little at a time."""
        return starmap(RatingRows, sparse_rows.chunks(self.by_user, CHUNK_ROWS))

    def values_of(self, users: Int32s, items: Int32s) -> Int32s:
        """ABSENT for a pair that has no rating. None may stand twice."""
        order, found = users.argsort(kind="stable"), np.full(len(users), ABSENT, np.int32)
        wanted = Entries(users[order], items[order], found.copy(), np.empty(len(users), np.int64))
        find(self.by_user, wanted, np.zeros(self.n_items, np.int32))
        found[order] = wanted.values
        return found

    def profile(self, user: int | None) -> Profile:
        if user is None or user >= self.n_users:
            return NO_PROFILE
        lists = self.by_user
        span = lists.span(user)
        items = lists.keys[span]
        return Profile(
            items, lists.values[span], lists.times[span], len(items), self.user_sums.item(user)
        )


@dataclass(frozen=True, slots=True)
class Edit:
    """The rows that really changed, by user, what they replaced, and the version after them."""

    after: Ratings
    rows: RatingRows
    old_values: Int32s


def _by_item(rows: RatingRows) -> Entries:
    return Entries(rows.items, rows.users, rows.values, rows.times)


@kernel
def _shape(users: Int32s, items: Int32s, n_users: int, n_items: int) -> tuple[int, int]:
    for at in range(len(users)):
        n_users, n_items = max(n_users, users[at] + 1), max(n_items, items[at] + 1)
    return n_users, n_items


@kernel
def _compare(
    by_user: SparseRows, new: Entries, marks: Int32s, values: Int32s, times: Int64s, differs: Bools
) -> int:
    """Fill in what the rows replace, and whether they differ from it. Gives how many do not."""
    for e in range(len(values)):
        values[e], times[e] = ABSENT, NO_TIME
    find(by_user, Entries(new.owners, new.keys, values, times), marks)
    same = 0
    for e in range(len(values)):
        retimed = new.times[e] != times[e] and values[e] != ABSENT
        differs[e] = new.values[e] != values[e] or retimed
        same += not differs[e]
    return same


@kernel
def _turnover(before: Int32s, after: Int32s, owners: Int32s, least: int) -> tuple[int, int, int]:
    """Of these sorted owners' lists: how many rose to `least`, how many fell below, the longest."""
    come = gone = longest = 0
    for at, owner in enumerate(owners):
        if at == 0 or owner != owners[at - 1]:
            had, has = owner < len(before) and before[owner] >= least, after[owner] >= least
            come += has and not had
            gone += had and not has
            longest = max(longest, after[owner])
    return come, gone, longest


@kernel
def _tally(
    changes: Entries,
    old: Int32s,
    user_sums: Int64s,
    item_sums: Int64s,
    item_squares: Int64s,
    count: int,
    total: int,
    step: int,
    lowest: int,
    highest: int,
    latest: int,
) -> tuple[int, int, int, int, int, int]:
    users, items, values, times = changes
    for e in range(len(old)):
        before = after = 0
        if old[e] != ABSENT:
            before = old[e]
            count -= 1
        if values[e] != ABSENT:
            after = values[e]
            count += 1
            lowest, highest, latest = min(lowest, after), max(highest, after), max(latest, times[e])
            rest = abs(after)
            while rest:
                step, rest = rest, step % rest
        total += after - before
        user_sums[users[e]] += after - before
        item_sums[items[e]] += after - before
        item_squares[items[e]] += after * after - before * before
    return count, total, step, lowest, highest, latest
