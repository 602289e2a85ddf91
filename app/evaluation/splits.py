"""Seeded ways to divide ratings into those to learn from and those to test on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.events import EventRows
from app.domain.items import ItemRecord
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME, SECOND
from app.engine.data.interactions import are_liked, scale_for

# A catalogue, by the keys that the rows use.
Items = Mapping[int, ItemRecord]
NO_ITEMS: Items = MappingProxyType({})

SEED = 1
FOLDS = 5
# The sizes in Lemire and Maclachlan, 2005.
PAPER_TRAIN = 50_000
PAPER_TEST = 100_000
# Close enough to be one sitting.
STEP = 600 * SECOND


@dataclass(frozen=True, slots=True)
class Split:
    train: RatingRows
    test: RatingRows
    scale: Scale
    catalogue: Items = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        """How many user keys and item keys there are."""
        parts = self.train, self.test
        return (
            max(int(part.users.max(initial=-1)) for part in parts) + 1,
            max(int(part.items.max(initial=-1)) for part in parts) + 1,
        )

    @property
    def liked(self) -> Bools:
        """Of the test ratings, as the engine would judge them from the others."""
        return are_liked(self.test.values, scale_for(self.train.values, self.scale))


def by_time(rows: RatingRows, scale: Scale) -> Split | None:
    """The newest tenth, in whole visits. None if the times do not order it.

    A visit is one user's ratings with one time. Visits that share a time are shuffled.
    """
    rows = _shuffled(rows)
    rows = rows[np.lexsort((rows.users, rows.times))]
    sizes = np.diff(visit_starts(rows), append=len(rows))
    lots = np.repeat(np.random.default_rng(SEED).permutation(len(sizes)), sizes)
    rows = rows[np.lexsort((lots, rows.times))]
    starts = visit_starts(rows)
    cut = starts[starts <= len(rows) * 9 // 10].max(initial=0)
    return _cut_in_time(rows, int(cut), scale)


def by_time_with_ties_shuffled(rows: RatingRows, scale: Scale) -> Split | None:
    """As `by_time`, but the ratings of one visit are taken to have come one after the other."""
    rows = _shuffled(rows)
    return _cut_in_time(rows[np.argsort(rows.times, kind="stable")], len(rows) * 9 // 10, scale)


def visit_starts(rows: RatingRows | EventRows) -> Int64s:
    """Where each run of one user and one time begins."""
    begins = np.ones(len(rows), np.bool_)
    begins[1:] = (np.diff(rows.users) != 0) | (np.diff(rows.times) != 0)
    return np.flatnonzero(begins)


def last_two(rows: RatingRows, scale: Scale) -> Split:
    """The split of the papers on sequential recommendation. Every rating becomes a like.

    The test has the last two items, in order, of each user with three or more. Those papers use a
    history's order alone, so the times are made up: a user's items stand STEP apart, and all users
    end within one STEP.
    """
    rows = _shuffled(rows)
    rows = rows[np.lexsort((rows.times, rows.users))]
    counts = np.bincount(rows.users)
    to_come = np.cumsum(counts)[rows.users] - np.arange(len(rows)) - 1
    ends = counts.max(initial=0) * STEP + np.random.default_rng(SEED).integers(0, STEP, len(counts))
    likes, times = np.full(len(rows), scale.high), ends[rows.users] - to_come * STEP
    rows = RatingRows.of(rows.users, rows.items, likes, times)
    tested = (to_come < 2) & (counts[rows.users] > 2)
    return Split(rows[~tested], rows[tested], scale)


def folds(rows: RatingRows, scale: Scale) -> Iterator[Split]:
    """Every rating is tested in exactly one of them."""
    rows = _shuffled(rows)
    for fold in range(FOLDS):
        first, end = len(rows) * fold // FOLDS, len(rows) * (fold + 1) // FOLDS
        yield Split(RatingRows.joined([rows[:first], rows[end:]]), rows[first:end], scale)


def random_fifth(rows: RatingRows, scale: Scale) -> Split:
    return next(folds(rows, scale))


def by_user(rows: RatingRows, scale: Scale, train: int, test: int) -> Split | None:
    """Whole users with at least so many ratings on each side. None if there are too few."""
    trained = whole_users(rows.users, train)
    others = rows[~trained]
    others = others[np.bincount(others.users)[others.users] > 1]
    if len(others) < test:
        return None
    return Split(rows[trained], others[whole_users(others.users, test)], scale)


def whole_users(users: Int32s, ratings: int) -> Bools:
    """Marks the ratings of random users, until there are at least so many."""
    counts = np.bincount(users)
    order = np.random.default_rng(SEED).permutation(len(counts))
    chosen = np.zeros(len(counts), np.bool_)
    chosen[order[: np.searchsorted(np.cumsum(counts[order]), ratings) + 1]] = True
    return chosen[users]


def sample[Key: np.generic](keys: NDArray[Key], most: int) -> NDArray[Key]:
    """At most so many, in their order."""
    return keys[np.sort(np.random.default_rng(SEED).permutation(len(keys))[:most])]


def grouped(rows: RatingRows) -> dict[int, RatingRows]:
    """Each user's rows."""
    rows = rows[np.argsort(rows.users, kind="stable")]
    users, firsts, counts = np.unique(rows.users, return_index=True, return_counts=True)
    return {
        user: rows[first : first + count]
        for user, first, count in zip(users.tolist(), firsts, counts, strict=True)
    }


def _cut_in_time(rows: RatingRows, cut: int, scale: Scale) -> Split | None:
    if len(rows) - cut < 2 or rows.times[cut] == NO_TIME or rows.times[0] == rows.times[-1]:
        return None
    return Split(rows[:cut], rows[cut:], scale)


def _shuffled(rows: RatingRows) -> RatingRows:
    """The same for the same keys, whatever order the rows came in."""
    return rows[np.argsort(rows.pairs())[np.random.default_rng(SEED).permutation(len(rows))]]
