"""Item cosine: ū + Σ sim_ji (r_i − ū) / (number of items rated), over all rated i.

With D the ratings matrix, each column centred on its mean and scaled to length one, sim = DᵀD.
Any weighted sum of its columns is then two sparse passes, Dᵀ(D w), and sim is never stored.
"""

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s, Int64s
from app.domain.scale import THOUSANDTHS
from app.engine.compiled import kernel, key_index, vectorised, wide
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows, entries_of
from app.engine.rating import pairs, weighted_slope_one
from app.engine.rating.formula import Scores, Terms
from app.engine.rating.tables import Tables


def terms(ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
    similarities = neighbours(ratings, item, profile.items)
    shares = similarities * (profile.values - profile.mean)
    others = pairs.differences(ratings, tables, item, profile.items)[1].sum()
    itself = ratings.by_item.size[item] if item in profile.items else 0
    return Terms(shares / max(profile.size, 1), int(others + itself))


def scores(ratings: Ratings, tables: Tables, profile: Profile, items: Int32s) -> Scores:
    centred = profile.values.astype(np.float64) - profile.mean
    sums = _combine(ratings, profile.items, centred, items)

    def support() -> Floats:
        others = weighted_slope_one.scores(ratings, tables, profile, items).support()
        return others + np.where(np.isin(items, profile.items), ratings.by_item.size[items], 0)

    return Scores((profile.mean + sums / max(profile.size, 1)) / THOUSANDTHS, support)


def neighbours(ratings: Ratings, item: int, others: Int32s) -> Floats:
    """The item's similarity to each of the others; NaN with no co-rater."""
    return _combine(ratings, np.array([item], np.int32), np.ones(1), others)


def _combine(ratings: Ratings, items: Int32s, weights: Floats, targets: Int32s) -> Floats:
    columns = ratings.by_item, ratings.item_sums, ratings.item_squares
    raters, reached = np.zeros(ratings.n_users), np.zeros(ratings.n_users, np.bool_)
    return _two_passes(*columns, items, weights, targets, raters, reached)


@kernel
def _two_passes(
    by_item: SparseRows,
    sums: Int64s,
    squares: Int64s,
    items: Int32s,
    weights: Floats,
    targets: Int32s,
    raters: Floats,
    reached: Bools,
) -> Floats:
    """One kernel, because under load a thread waits for the GIL after each."""
    means, inverse_norms = _columns(by_item.size, sums, squares, items)
    _spread(by_item, items, weights, means, inverse_norms, raters, reached)
    means, inverse_norms = _columns(by_item.size, sums, squares, targets)
    return _collect(by_item, targets, means, inverse_norms, raters, reached)


@kernel
def _columns(sizes: Int32s, sums: Int64s, squares: Int64s, items: Int32s) -> tuple[Floats, Floats]:
    """Their means, and one over their norms, or zero."""
    means, inverse_norms = np.empty(len(items)), np.empty(len(items))
    for at, item in enumerate(items):
        count, total = max(sizes[item], 1), sums[item]
        means[at] = total / count
        # Centring on the whole part of the mean first keeps a zero norm exactly zero.
        whole = wide(means[at])
        rest = total - whole * count
        norm = np.sqrt(squares[item] - whole * (total + rest) - rest * rest / count)
        inverse_norms[at] = 1 / norm if norm else 0.0
    return means, inverse_norms


@kernel
def _spread(
    by_item: SparseRows,
    items: Int32s,
    weights: Floats,
    means: Floats,
    inverse_norms: Floats,
    raters: Floats,
    reached: Bools,
) -> None:
    for p in range(len(items)):
        users, values = entries_of(by_item, items[p])
        mean, weight = means[p], weights[p] * inverse_norms[p]
        for e in range(len(users)):
            user = key_index(users[e])
            raters[user] += (values[e] - mean) * weight
            reached[user] = True


@vectorised
@kernel
def _collect(
    by_item: SparseRows,
    targets: Int32s,
    means: Floats,
    inverse_norms: Floats,
    raters: Floats,
    reached: Bools,
) -> Floats:
    sums = np.empty(len(targets))
    for t, item in enumerate(targets):
        users, values = entries_of(by_item, item)
        mean, total = means[t], 0.0
        for e in range(len(users)):
            total += (values[e] - mean) * raters[key_index(users[e])]
        sums[t] = np.nan
        for user in users:
            if total or reached[user]:
                sums[t] = total * inverse_norms[t]
                break
    return sums
