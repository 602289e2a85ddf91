"""Seeded ways to divide ratings into those to learn from and those to test on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int32s
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.interactions import are_liked
from app.engine.ranking.validation import DISTINCT_TIMES

Key = TypeVar("Key", bound=np.generic)

SEED = 1
FOLDS = 5
# The sizes in Lemire and Maclachlan, 2005.
PAPER_TRAIN = 50_000
PAPER_TEST = 100_000


@dataclass(frozen=True, slots=True)
class Split:
    train: RatingRows
    test: RatingRows
    scale: Scale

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
        """Of the test ratings."""
        return are_liked(self.test.values, self.scale)


def by_time(rows: RatingRows, scale: Scale) -> Split | None:
    """The newest tenth, in order, with ties shuffled. None if the times do not order it."""
    rows = _shuffled(rows)
    rows = rows[np.argsort(rows.times, kind="stable")]
    cut = len(rows) * 9 // 10
    times = rows.times[cut:]
    if len(times) < 2 or times[0] == NO_TIME:
        return None
    if np.count_nonzero(np.diff(times)) < DISTINCT_TIMES * len(times):
        return None
    return Split(rows[:cut], rows[cut:], scale)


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


def sample(keys: NDArray[Key], most: int) -> NDArray[Key]:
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


def _shuffled(rows: RatingRows) -> RatingRows:
    """The same for the same keys, whatever order the rows came in."""
    return rows[np.argsort(rows.pairs())[np.random.default_rng(SEED).permutation(len(rows))]]
