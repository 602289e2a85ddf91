"""Fitting the factors: users and items in turn, each with a prior that is learned on the way."""

from dataclasses import dataclass, replace

import numpy as np

from app.domain.arrays import Floats, Int32s, Singles
from app.engine.compiled import kernel, vectorised
from app.engine.data import sparse_rows
from app.engine.data.sparse_rows import Entries, SparseRows
from app.engine.rating import embeddings
from app.engine.rating.factorisation import (
    BIAS,
    CHUNK,
    WIDTH,
    Factors,
    ItemMeans,
    item_mean,
    normalised,
    solve,
)
from app.engine.selection import most_rated

# Other items have their damped mean only. It bounds the factors at 16 MB.
MOST_ITEMS = 65_536
FEWEST_RATERS = 3
# On a site with more users, only this many of the most active shape the factors, and none with a
# single rating. The others' ratings still count in the items' biases.
MOST_USERS = 200_000
# Validation error stops falling about here.
ROUNDS = 10
# With more ratings, those rounds see an even sample of the users, and a few more see them all.
MOST_RATINGS = 4_000_000
LAST_ROUNDS = 2
# Before any data, in units of the ratings' variance: a vector's entries, and the noise.
FIRST_VARIANCE = 1 / 6
FIRST_NOISE = 0.7
FIRST_SCATTER = 0.05
# The first guesses count as this many users, items or ratings, which steadies a tiny site.
FIRST_WEIGHT = 5
# The ridge penalty on the map from side features to prior means.
PRIOR_PENALTY = 3.0
_SEED = 1


@dataclass
class _Side:
    """Users or items. `owners` names the list behind each row, and `rows` the reverse.

    Row 0 stands for all that have no row of their own.
    """

    lists: SparseRows
    owners: Int32s
    rows: Int32s
    features: Singles

    def __post_init__(self) -> None:
        self.vectors = np.zeros((len(self.features), WIDTH), np.float32)
        self.variances = np.zeros_like(self.vectors)
        self.covariance = np.eye(WIDTH) * FIRST_VARIANCE
        self.prior = np.zeros((self.features.shape[1], WIDTH))
        self.count = int(self.lists.size[self.owners[1:]].sum())

    def learn_prior(self, uncertainty: Floats) -> None:
        features, vectors = self.features[1:], self.vectors[1:]
        penalty = PRIOR_PENALTY * np.eye(features.shape[1])
        self.prior = np.linalg.solve(features.T @ features + penalty, features.T @ vectors)
        rest = vectors - features @ self.prior.astype(np.float32)
        scatter = rest.T @ rest + uncertainty + FIRST_WEIGHT * FIRST_VARIANCE * np.eye(WIDTH)
        self.covariance = scatter / (len(rest) + FIRST_WEIGHT)

    def sample(self, stride: int) -> _Side:
        """With every so-manieth owner only."""
        owners, rows = rows_for(self.owners[1::stride], len(self.rows))
        return replace(self, owners=owners, rows=rows, features=self.features[self.rows[owners]])


def build(by_user: SparseRows, by_item: SparseRows, means: ItemMeans) -> Factors:
    counts = by_item.size
    core = most_rated(counts, MOST_ITEMS, FEWEST_RATERS)
    crowded = np.count_nonzero(by_user.size) > MOST_USERS
    active = most_rated(by_user.size, MOST_USERS, 2 if crowded else 1)
    if not len(core) or not len(active):
        return Factors.empty()
    owners, slots = rows_for(core, len(counts))
    vectors, sums = embeddings.build(by_user, active, slots, counts[owners])
    user_owners, user_rows = rows_for(active, len(by_user.size))
    user_features = _side_features(np.vstack([vectors[:1], sums]), by_user.size[user_owners])
    del sums
    users = _Side(by_user, user_owners, user_rows, user_features)
    items = _Side(by_item, owners, slots, _side_features(vectors, counts[owners]))
    # The embeddings are a good first guess. Where everyone has rated everything, they say nothing.
    scatter = np.random.default_rng(_SEED).normal(0, FIRST_SCATTER, (len(core), BIAS))
    items.vectors[1:, :BIAS] = items.features[1:, :BIAS] / 2 + scatter

    mean = means.overall
    spread = max(_spread(by_item, means.low, means.high, mean), 1e-3)
    biases = _item_means(means) - mean
    # What is known of a rating beforehand, by the key on the other side.
    known = np.where(slots, mean, mean + biases), np.full(len(by_user.size), mean)
    noise = FIRST_NOISE

    def update(side: _Side, other: _Side, offsets: Floats) -> float:
        uncertainty = np.zeros((WIDTH, WIDTH))
        error = _sweep(
            side.lists,
            side.owners[1:],
            (means.low, means.high, spread),
            offsets,
            (other.rows, other.vectors, other.variances),
            np.linalg.inv(side.covariance) * noise,
            side.features[1:] @ side.prior,
            noise,
            (side.vectors[1:], side.variances[1:], uncertainty),
            side is not items,
        )
        side.learn_prior(uncertainty)
        side.variances[0] = side.covariance.diagonal()
        return error

    def alternate(people: _Side, rounds: int) -> None:
        nonlocal noise
        for _ in range(rounds):
            error = update(people, items, known[0])
            update(items, people, known[1])
            noise = (error + FIRST_WEIGHT * FIRST_NOISE) / (people.count + FIRST_WEIGHT)

    if users.count > MOST_RATINGS:
        sample = users.sample(users.count // MOST_RATINGS + 1)
        items.lists = _by_item(sample, len(counts))
        alternate(sample, ROUNDS)
        users.prior, users.covariance, items.lists = sample.prior, sample.covariance, by_item
        alternate(users, LAST_ROUNDS)
    else:
        alternate(users, ROUNDS)

    # Back from units of the spread, which scales the users' vectors and the items' biases.
    items.vectors[1:, BIAS] = items.vectors[1:, BIAS] * spread - biases[core]
    precision = np.linalg.inv(users.covariance) * noise
    return Factors(slots, items.vectors, items.variances, vectors, precision, users.prior * spread)


def rows_for(keys: Int32s, n_keys: int) -> tuple[Int32s, Int32s]:
    """Each row's key and each key's row."""
    rows = np.zeros(n_keys, np.int32)
    rows[keys] = 1 + np.arange(len(keys))
    return np.append(0, keys).astype(np.int32), rows


def _by_item(users: _Side, n_items: int) -> SparseRows:
    """The ratings of these users alone."""
    lists = users.lists
    lists = lists._replace(size=lists.size * (users.rows > 0), times=lists.times[:0])
    owners, items, values, times = sparse_rows.unpack(lists, slice(0, None))
    return sparse_rows.pack(Entries(items, owners, values, times), n_items, timed=False).newest


def _side_features(vectors: Singles, sizes: Int32s) -> Singles:
    logs = np.log1p(sizes).astype(np.float32)
    return np.column_stack([embeddings.unit_rows(vectors), logs, np.ones_like(logs)])


@kernel
def _item_means(means: ItemMeans) -> Floats:
    counts, sums, low, high, overall = means
    values = np.empty(len(counts))
    for item in range(len(values)):
        values[item] = item_mean(counts[item], sums[item], low, high, overall)
    return values


@kernel
def _spread(lists: SparseRows, low: int, high: int, mean: float) -> float:
    squares, count = 0.0, 0
    for owner in range(len(lists.size)):
        for at in range(lists.start[owner], lists.start[owner] + lists.size[owner]):
            squares += (normalised(lists.values[at], low, high) - mean) ** 2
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
    measured: bool,
) -> float:
    """Solve for every owner. If `measured`, returns the expected sum of squared errors."""
    low, high, spread = units
    slots, others, other_variances = other_side
    vectors, variances, uncertainty = results
    rows, targets = np.empty(len(slots), np.int32), np.empty(len(slots), np.float32)
    block, system = np.empty((WIDTH + 2, CHUNK), np.float32), np.empty((WIDTH, WIDTH + 1))
    error = 0.0
    for row in range(len(owners)):
        first, size = lists.start[owners[row]], lists.size[owners[row]]
        for at in range(size):
            key = lists.keys[first + at]
            rows[at] = slots[key]
            targets[at] = (normalised(lists.values[first + at], low, high) - offsets[key]) / spread
        solve(
            rows[:size], targets, others, other_variances, precision, expected[row], block, system
        )
        vector = vectors[row]
        error += noise * WIDTH
        for i in range(WIDTH):
            vector[i], variances[row, i] = system[i, WIDTH], system[i, i] * noise
            for j in range(WIDTH):
                uncertainty[i, j] += system[i, j] * noise
                error -= system[i, j] * noise * precision[i, j]
        for at in range(size if measured else 0):
            miss, unsure = targets[at] - others[rows[at], BIAS] - vector[BIAS], np.float32(0)
            for i in range(BIAS):
                miss -= vector[i] * others[rows[at], i]
                unsure += vector[i] * vector[i] * other_variances[rows[at], i]
            error += miss * miss + unsure
    return error
