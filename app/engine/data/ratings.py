"""The ratings matrix, as immutable versions: a reader never sees half of an update."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, TypeVar, cast

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.rows import ABSENT, CHUNK_ROWS, NO_ROWS, RatingRows
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data import sparse_rows
from app.engine.data.profile import NO_PROFILE, Profile
from app.engine.data.sparse_rows import Entries, Pool, SparseRows, padded

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Ratings:
    """Users and items are indexed by key, and values are thousandths.

    `step` divides, and `lowest` and `highest` bound, every value that the matrix has held.
    `latest` is the newest time that it has held, and `changes` counts the edits since its build.
    """

    by_user: SparseRows
    by_item: SparseRows
    user_sums: Int64s
    item_sums: Int64s
    item_squares: Int64s
    count: int
    total: int
    step: int
    lowest: int
    highest: int
    latest: int
    _pools: tuple[Pool, Pool]
    changes: int = 0
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def build(cls, rows: RatingRows = NO_ROWS, users: int = 0, items: int = 0) -> "Ratings":
        """From rows with no pair twice and no ABSENT, for at least so many users and items."""
        users, items = _shape(rows, users, items)
        pools = (
            sparse_rows.pack(Entries(*rows.columns), users, timed=True),
            sparse_rows.pack(_by_item(rows), items, timed=False),
        )
        sums = (np.zeros(users, np.int64), np.zeros(items, np.int64), np.zeros(items, np.int64))
        nothing = np.full(len(rows), ABSENT, np.int32)
        summary = _tally(Entries(*rows.columns), nothing, *sums, 0, 0, 0, 2**31, -(2**31), NO_TIME)
        return cls(pools[0].newest, pools[1].newest, *sums, *summary, pools)

    def apply(self, rows: RatingRows, users: int = 0, items: int = 0) -> "Edit":
        """Set ratings, or delete them with ABSENT; no pair twice, and one thread at a time."""
        users, items = _shape(rows, max(users, self.n_users), max(items, self.n_items))
        rows = rows[np.argsort(rows.users, kind="stable")]
        old = Entries(
            rows.users,
            rows.items,
            np.full(len(rows), ABSENT, np.int32),
            np.full(len(rows), NO_TIME, np.int64),
        )
        sparse_rows.find(self.by_user, old, np.zeros(items, np.int32))
        differs = (rows.values != old.values) | (rows.times != old.times) & (old.values != ABSENT)
        old_values, old_times = old.values, old.times
        if not differs.all():
            rows, old_values, old_times = rows[differs], old_values[differs], old_times[differs]
        changes = Entries(*rows.columns)
        order = np.argsort(rows.items, kind="stable")
        pools = (
            sparse_rows.rewrite(self.by_user, self._pools[0], changes, old_values, (users, items)),
            sparse_rows.rewrite(
                self.by_item,
                self._pools[1],
                _by_item(rows[order]),
                old_values[order],
                (items, users),
            ),
        )
        sums = (
            padded(self.user_sums, users),
            padded(self.item_sums, items),
            padded(self.item_squares, items),
        )
        so_far = self.count, self.total, self.step, self.lowest, self.highest, self.latest
        summary = _tally(changes, old_values, *sums, *so_far)
        lists = pools[0].newest, pools[1].newest
        after = Ratings(*lists, *sums, *summary, pools, self.changes + len(rows))
        return Edit(self, after, rows, old_values, old_times)

    @property
    def n_users(self) -> int:
        return len(self.user_sums)

    @property
    def n_items(self) -> int:
        return len(self.item_sums)

    @cached_property
    def active_users(self) -> int:
        return int(np.count_nonzero(self.by_user.size))

    @cached_property
    def rated_items(self) -> int:
        return int(np.count_nonzero(self.by_item.size))

    @cached_property
    def most_raters(self) -> int:
        return int(self.by_item.size.max(initial=0))

    def derived(self, compute: Callable[["Ratings"], T]) -> T:
        """`compute(self)`, worked out once for this version."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(T, self._derived[compute])

    def rows(self, first: int = 0, end: int | None = None) -> RatingRows:
        """The ratings of a range of users, by default of all, by user."""
        return RatingRows(*sparse_rows.unpack(self.by_user, slice(first, end)))

    def chunks(self) -> Iterator[RatingRows]:
        """Every rating, a little at a time."""
        reached = np.cumsum(self.by_user.size, dtype=np.int64)
        cuts = np.searchsorted(reached, range(CHUNK_ROWS, self.count, CHUNK_ROWS)).tolist()
        return starmap(self.rows, pairwise([0, *cuts, self.n_users]))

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
    """The rows that really changed between two versions, by user, and what they replaced."""

    before: Ratings
    after: Ratings
    rows: RatingRows
    old_values: Int32s
    old_times: Int64s


def _shape(rows: RatingRows, users: int, items: int) -> tuple[int, int]:
    return (
        max(users, int(rows.users.max(initial=-1)) + 1),
        max(items, int(rows.items.max(initial=-1)) + 1),
    )


def _by_item(rows: RatingRows) -> Entries:
    return Entries(rows.items, rows.users, rows.values, rows.times)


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
