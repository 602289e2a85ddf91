"""Fitting the factors: users and items in turn, each with a prior that is learned on the way."""

from dataclasses import dataclass

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.engine.compiled import kernel, vectorised
from app.engine.data.interactions import Singles, level, most_rated
from app.engine.data.item_statistics import COUNT, LEVELS
from app.engine.data.live import Live
from app.engine.data.sparse_rows import SparseRows
from app.engine.rating import embeddings as item_traits
from app.engine.rating.baseline import ITEM_DAMPING
from app.engine.rating.factorisation import BIAS, CHUNK, WIDTH, Factors, solve

# Other items have their damped mean only. It bounds the factors at 16 MB.
MOST_ITEMS = 65_536
FEWEST_RATERS = 3
# Validation error stops falling about here.
ROUNDS = 10
# Before any data, in units of the ratings' variance: a vector's entries, and the noise.
FIRST_VARIANCE = 1 / 6
FIRST_NOISE = 0.7
FIRST_SCATTER = 0.05
# The first guesses count as this many users, items or ratings, which steadies a tiny site.
FIRST_WEIGHT = 5
# The ridge penalty on the map from clues to prior means.
CLUE_PENALTY = 3.0
_SEED = 1


@dataclass
class _Side:
    """Users or items. `owners` names the list behind each row, and `rows` the reverse."""

    lists: SparseRows
    owners: Int32s
    rows: Int32s
    clues: Singles

    def __post_init__(self) -> None:
        self.vectors = np.zeros((len(self.clues), WIDTH), np.float32)
        self.variances = np.zeros_like(self.vectors)
        self.covariance = np.eye(WIDTH) * FIRST_VARIANCE
        self.prior = np.zeros((self.clues.shape[1], WIDTH))

    def learn_prior(self, solved: slice, doubt: Floats) -> None:
        clues, vectors = self.clues[solved], self.vectors[solved]
        penalty = CLUE_PENALTY * np.eye(clues.shape[1])
        self.prior = np.linalg.solve(clues.T @ clues + penalty, clues.T @ vectors)
        rest = vectors - clues @ self.prior.astype(np.float32)
        scatter = rest.T @ rest + doubt + FIRST_WEIGHT * FIRST_VARIANCE * np.eye(WIDTH)
        self.covariance = scatter / (len(rest) + FIRST_WEIGHT)


def build(by_user: SparseRows, by_item: SparseRows, live: Live) -> Factors:
    counts = by_item.size
    core = most_rated(counts, MOST_ITEMS, FEWEST_RATERS)
    if not len(core):
        return Factors.empty()
    owners = np.append(0, core).astype(np.int32)
    slots = np.zeros(len(counts), np.int32)
    slots[core] = 1 + np.arange(len(core))
    traits, sums = item_traits.build(by_user, slots, counts[owners])
    active = np.flatnonzero(by_user.size).astype(np.int32)
    user_rows = np.cumsum(by_user.size > 0, dtype=np.int32) - 1
    users = _Side(by_user, active, user_rows, _clues(sums[active], by_user.size[active]))
    items = _Side(by_item, owners, slots, _clues(traits, counts[owners]))
    # The traits are a good first guess. Where everyone has rated everything, they say nothing.
    scatter = np.random.default_rng(_SEED).normal(0, FIRST_SCATTER, (len(core), BIAS))
    items.vectors[1:, :BIAS] = items.clues[1:, :BIAS] / 2 + scatter

    scale, mean = live.scale, live.mean
    spread = max(_spread(by_item, scale.low, scale.high, mean), 1e-3)
    biases = (live.tallies[LEVELS] - live.tallies[COUNT] * mean) / (counts + ITEM_DAMPING)
    # What is known of a rating beforehand, by the key on the other side.
    known = np.where(slots, mean, mean + biases), np.full(len(by_user.size), mean)
    noise = FIRST_NOISE

    def update(side: _Side, other: _Side, offsets: Floats, first: int) -> float:
        doubt = np.zeros((WIDTH, WIDTH))
        error = _sweep(
            side.lists,
            side.owners[first:],
            (scale.low, scale.high, spread),
            offsets,
            (other.rows, other.vectors, other.variances),
            np.linalg.inv(side.covariance) * noise,
            side.clues[first:] @ side.prior,
            noise,
            (side.vectors[first:], side.variances[first:], doubt),
        )
        side.learn_prior(slice(first, None), doubt)
        return error

    for _ in range(ROUNDS):
        error = update(users, items, known[0], 0)
        update(items, users, known[1], 1)
        items.variances[0] = items.covariance.diagonal()
        noise = (error + FIRST_WEIGHT * FIRST_NOISE) / (live.count + FIRST_WEIGHT)

    # From units of the spread to levels, which scales the users' vectors and the items' biases.
    items.vectors[1:, BIAS] = items.vectors[1:, BIAS] * spread - biases[core]
    precision = np.linalg.inv(users.covariance) * noise
    return Factors(slots, items.vectors, items.variances, traits, precision, users.prior * spread)


def _clues(traits: Singles, sizes: Int32s) -> Singles:
    columns = item_traits.unit_rows(traits), np.log1p(sizes), np.ones(len(sizes))
    return np.column_stack(columns).astype(np.float32)


@kernel
def _spread(lists: SparseRows, low: int, high: int, mean: float) -> float:
    squares, count = 0.0, 0
    for owner in range(len(lists.size)):
        for at in range(lists.start[owner], lists.start[owner] + lists.size[owner]):
            squares += (level(lists.values[at], low, high) - mean) ** 2
            count += 1
    return float(np.sqrt(squares / count))


@vectorised
@kernel
def _sweep(
    lists: SparseRows,
    owners: Int32s,
    units: tuple[int, int, float],
    offsets: Floats,
    other_side: tuple[Int32s, Singles, Singles],
    precision: Floats,
    expected: Floats,
    noise: float,
    results: tuple[Singles, Singles, Floats],
) -> float:
    """Solve for every owner. Returns the expected sum of squared errors."""
    low, high, spread = units
    slots, others, other_variances = other_side
    vectors, variances, doubt = results
    rows, targets = np.empty(len(slots), np.int32), np.empty(len(slots), np.float32)
    block, system = np.empty((WIDTH + 2, CHUNK), np.float32), np.empty((WIDTH, WIDTH + 1))
    error = 0.0
    for row in range(len(owners)):
        first, size = lists.start[owners[row]], lists.size[owners[row]]
        for at in range(size):
            key = lists.keys[first + at]
            rows[at] = slots[key]
            targets[at] = (level(lists.values[first + at], low, high) - offsets[key]) / spread
        solve(
            rows[:size], targets, others, other_variances, precision, expected[row], block, system
        )
        vector = vectors[row]
        error += noise * WIDTH
        for i in range(WIDTH):
            vector[i], variances[row, i] = system[i, WIDTH], system[i, i] * noise
            for j in range(WIDTH):
                doubt[i, j] += system[i, j] * noise
                error -= system[i, j] * noise * precision[i, j]
        for at in range(size):
            miss, unsure = targets[at] - others[rows[at], BIAS] - vector[BIAS], np.float32(0)
            for i in range(BIAS):
                miss -= vector[i] * others[rows[at], i]
                unsure += vector[i] * vector[i] * other_variances[rows[at], i]
            error += miss * miss + unsure
    return error
