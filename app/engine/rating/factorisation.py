"""Predicted ratings: a matrix factorisation in which the user is worked out afresh on each read.

A rating is the site's mean + the item's bias + the user's bias + their factors' dot product. The
fit is variational Bayes (Lim and Teh, 2007), which learns its own regularisation from the data.
What someone chose to rate sets the prior for their factors, and likewise for an item.
"""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s, Singles
from app.domain.scale import Scale
from app.engine.compiled import kernel, vectorised
from app.engine.data.ratings import Ratings
from app.engine.inner_loops import LINE, borrowing, prefetch
from app.engine.rating.baseline import ITEM_DAMPING, USER_DAMPING
from app.engine.rating.embeddings import DIMENSIONS

# A vector is 15 factors and a bias, which fills one cache line.
WIDTH = 16
BIAS = WIDTH - 1
# A prior mean is linear in the embedding, the log of the number of ratings, and a constant.
SIDE_FEATURES = DIMENSIONS + 2
# Ratings are taken this many at a time, so that a long list stays in the cache.
CHUNK = 256
# While one rating is read, the vectors of the one so many places on are fetched.
_AHEAD = 12


class ItemMeans(NamedTuple):
    """The count and the sum of each item's ratings, and the normalised mean of all ratings."""

    counts: Int32s
    sums: Int64s
    low: int
    high: int
    overall: float

    @classmethod
    def of(cls, ratings: Ratings, scale: Scale) -> ItemMeans:
        counts, sums = ratings.by_item.size, ratings.item_sums
        return cls.of_totals(counts, sums, ratings.count, ratings.total, scale)

    @classmethod
    def of_totals(
        cls, counts: Int32s, sums: Int64s, count: int, total: int, scale: Scale
    ) -> ItemMeans:
        overall = (total / count - scale.low) / (scale.high - scale.low) if count else 0.5
        return cls(counts, sums, scale.low, scale.high, overall)


class Factors(NamedTuple):
    """`slots` maps an item to its row of the next three. Row 0 serves all items with no own.

    A vector's bias is what the fit adds to the item's live damped mean, so that a prediction
    follows the item's new ratings. `precision` and `prior` describe users, in units of the noise.
    """

    slots: Int32s
    vectors: Singles
    variances: Singles
    embeddings: Singles
    precision: Floats
    prior: Floats

    @classmethod
    def empty(cls) -> Factors:
        return cls(
            np.zeros(0, np.int32),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, DIMENSIONS), np.float32),
            np.eye(WIDTH) * USER_DAMPING,
            np.zeros((SIDE_FEATURES, WIDTH)),
        )


@kernel
def normalised(value: int, low: int, high: int) -> float:
    """A rating's place on the scale: 0 at the bottom, 1 at the top."""
    return (value - low) / (high - low)


@kernel
def item_mean(count: int, total: int, low: int, high: int, overall: float) -> float:
    """Normalised, and damped towards the site's."""
    return ((total - count * low) / (high - low) + ITEM_DAMPING * overall) / (count + ITEM_DAMPING)


@borrowing
@vectorised
@kernel
def solve(
    rows: Int32s,
    targets: Singles,
    vectors: Singles,
    variances: Singles,
    precision: Floats,
    expected: Floats,
    block: Singles,
    system: Floats,
) -> None:
    """One user's (or item's) posterior, given its ratings of the other side's `rows`.

    `system` is WIDTH × (WIDTH + 1), and ends as the covariance beside the mean.
    """
    for i in range(WIDTH):
        system[i, WIDTH] = 0
        for j in range(WIDTH):
            system[i, j] = precision[i, j]
            system[i, WIDTH] += precision[i, j] * expected[j]
    uncertainty = block[WIDTH + 1]
    for first in range(0, len(rows), CHUNK):
        size = min(CHUNK, len(rows) - first)
        for i in range(WIDTH):
            uncertainty[i] = 0
        for at in range(size):
            ahead = rows[min(first + at + _AHEAD, len(rows) - 1)] * WIDTH
            prefetch(vectors, ahead)
            prefetch(variances, ahead)
            vector, variance = vectors[rows[first + at]], variances[rows[first + at]]
            for i in range(WIDTH):
                block[i, at] = vector[i]
                uncertainty[i] += variance[i]
            block[BIAS, at], block[WIDTH, at] = 1, targets[first + at] - vector[BIAS]
        for i in range(WIDTH):
            if i != BIAS:
                system[i, i] += uncertainty[i]
            for j in range(i, WIDTH + 1):
                total = np.float32(0)
                for at in range(size):
                    total += block[i, at] * block[j, at]
                system[i, j] += total
                if i < j < WIDTH:
                    system[j, i] += total
    # Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting.
    for i in range(WIDTH):
        pivot, system[i, i] = 1 / system[i, i], 1
        for j in range(system.shape[1]):
            system[i, j] *= pivot
        for other in range(WIDTH):
            if other != i:
                multiple, system[other, i] = system[other, i], 0
                for j in range(system.shape[1]):
                    system[other, j] -= multiple * system[i, j]


@vectorised
@kernel
def fold_in(
    factors: Factors,
    means: ItemMeans,
    items: Int32s,
    values: Int32s,
) -> Floats:
    """The vector of the user who has given these ratings."""
    slots, vectors, variances, embeddings, precision, prior = factors
    counts, sums, low, high, overall = means
    rows, targets = np.empty(len(items), np.int32), np.empty(len(items), np.float32)
    side = np.zeros(SIDE_FEATURES, np.float32)
    for at in range(len(items)):
        row = rows[at] = slots[items[at]] if items[at] < len(slots) else 0
        prefetch(embeddings, row * DIMENSIONS)
        prefetch(embeddings, row * DIMENSIONS + LINE)
        prefetch(vectors, row * WIDTH)
        prefetch(variances, row * WIDTH)
    for at in range(len(items)):
        item = items[at]
        targets[at] = normalised(values[at], low, high) - item_mean(
            counts[item], sums[item], low, high, overall
        )
        for axis in range(embeddings.shape[1]):
            side[axis] += embeddings[rows[at], axis]
    square = 1e-24
    for axis in range(DIMENSIONS):
        square += side[axis] * side[axis]
    for axis in range(DIMENSIONS):
        side[axis] /= np.sqrt(square)
    side[DIMENSIONS], side[DIMENSIONS + 1] = np.log1p(len(items)), 1
    user = np.zeros(WIDTH)
    for feature in range(SIDE_FEATURES):
        for i in range(WIDTH):
            user[i] += side[feature] * prior[feature, i]
    block, system = np.empty((WIDTH + 2, CHUNK), np.float32), np.empty((WIDTH, WIDTH + 1))
    solve(rows, targets, vectors, variances, precision, user, block, system)
    for i in range(WIDTH):
        user[i] = system[i, WIDTH]
    return user


@vectorised
@kernel
def predict_between(
    slots: Int32s,
    vectors: Singles,
    means: ItemMeans,
    user: Floats,
    items: Int32s,
    bottom: float,
    top: float,
) -> Floats:
    """Predictions on a scale from `bottom` to `top`, but not held to it. NaN if unrated."""
    counts, sums, low, high, overall = means
    predicted = np.zeros(len(items))
    for at in range(len(items)):
        item = items[at]
        row = slots[item] if item < len(slots) else 0
        value = (
            item_mean(counts[item], sums[item], low, high, overall)
            + vectors[row, BIAS]
            + user[BIAS]
        )
        for i in range(BIAS):
            value += user[i] * vectors[row, i]
        predicted[at] = bottom + value * (top - bottom) if counts[item] else np.nan
    return predicted
