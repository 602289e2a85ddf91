"""Predicted ratings: a matrix factorisation in which the user is worked out afresh on each read.

A rating is the site's mean + the item's bias + the user's bias + their factors' dot product. The
fit is variational Bayes (Lim and Teh, 2007), which learns its own regularisation from the data.
What someone chose to rate sets the prior for their factors, and likewise for an item.
"""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.engine.compiled import kernel, vectorised
from app.engine.data.interactions import Singles, level
from app.engine.data.item_statistics import item_bias
from app.engine.rating.baseline import USER_DAMPING
from app.engine.rating.embeddings import TRAITS

# A vector is 15 factors and a bias, which fills one cache line.
WIDTH = 16
BIAS = WIDTH - 1
# A prior mean is linear in the traits, the log of the number of ratings, and a constant.
CLUES = TRAITS + 2
# Ratings are taken this many at a time, so that a long list stays in the cache.
CHUNK = 256


class Factors(NamedTuple):
    """`slots` maps an item to its row of the next three. Row 0 serves all items with no own.

    A vector's bias is what the fit adds to the item's live damped mean, so that a prediction
    follows the item's new ratings. `precision` and `prior` describe users, in units of the noise.
    """

    slots: Int32s
    vectors: Singles
    variances: Singles
    traits: Singles
    precision: Floats
    prior: Floats

    @classmethod
    def empty(cls) -> "Factors":
        return cls(
            np.zeros(0, np.int32),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, TRAITS), np.float32),
            np.eye(WIDTH) * USER_DAMPING,
            np.zeros((CLUES, WIDTH)),
        )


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
    doubt = block[WIDTH + 1]
    for first in range(0, len(rows), CHUNK):
        size = min(CHUNK, len(rows) - first)
        for i in range(WIDTH):
            doubt[i] = 0
        for at in range(size):
            vector, variance = vectors[rows[first + at]], variances[rows[first + at]]
            for i in range(WIDTH):
                block[i, at] = vector[i]
                doubt[i] += variance[i]
            block[BIAS, at], block[WIDTH, at] = 1, targets[first + at] - vector[BIAS]
        for i in range(WIDTH):
            if i != BIAS:
                system[i, i] += doubt[i]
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
    tallies: Singles,
    mean: float,
    low: int,
    high: int,
    items: Int32s,
    values: Int32s,
) -> Floats:
    """The vector of the user who has given these ratings."""
    slots, vectors, variances, traits, precision, prior = factors
    rows, targets = np.empty(len(items), np.int32), np.empty(len(items), np.float32)
    clues = np.zeros(CLUES, np.float32)
    for at in range(len(items)):
        item = items[at]
        rows[at] = slots[item] if item < len(slots) else 0
        targets[at] = level(values[at], low, high) - mean - item_bias(tallies, item, mean)
        for trait in range(traits.shape[1]):
            clues[trait] += traits[rows[at], trait]
    square = 1e-24
    for trait in range(TRAITS):
        square += clues[trait] * clues[trait]
    for trait in range(TRAITS):
        clues[trait] /= np.sqrt(square)
    clues[TRAITS], clues[TRAITS + 1] = np.log1p(len(items)), 1
    person = np.zeros(WIDTH)
    for clue in range(CLUES):
        for i in range(WIDTH):
            person[i] += clues[clue] * prior[clue, i]
    block, system = np.empty((WIDTH + 2, CHUNK), np.float32), np.empty((WIDTH, WIDTH + 1))
    solve(rows, targets, vectors, variances, precision, person, block, system)
    for i in range(WIDTH):
        person[i] = system[i, WIDTH]
    return person


@vectorised
@kernel
def predict_between(
    factors: Factors,
    tallies: Singles,
    mean: float,
    person: Floats,
    items: Int32s,
    bottom: float,
    top: float,
) -> Floats:
    """Predictions on a scale from `bottom` to `top`, but not held to it."""
    predicted = np.zeros(len(items))
    for at in range(len(items)):
        item = items[at]
        row = factors.slots[item] if item < len(factors.slots) else 0
        value = mean + item_bias(tallies, item, mean) + factors.vectors[row, BIAS] + person[BIAS]
        for i in range(BIAS):
            value += person[i] * factors.vectors[row, i]
        predicted[at] = bottom + value * (top - bottom)
    return predicted
