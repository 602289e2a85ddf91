"""Item cosine: ū + Σ sim_ji (r_i − ū) / (number of items rated), over all rated i.

With D the ratings matrix, each column centred on its mean and scaled to length one, sim = DᵀD.
Any weighted sum of its columns is then two sparse passes, Dᵀ(D w), and sim is never stored.
"""

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.adjacency import Lists
from app.engine.compiled import kernel, key_index, wide
from app.engine.exact.formula import Terms
from app.engine.exact.tables import Tables
from app.engine.profile import Profile
from app.engine.ratings import Ratings


def terms(ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
    similarity, co_raters = similarities(ratings, item, profile.items)
    shares = similarity * (profile.values - profile.mean) / max(profile.size, 1)
    return Terms(shares, int(co_raters.sum()))


def scores(ratings: Ratings, tables: Tables, profile: Profile) -> Floats:
    everything = np.arange(ratings.n_items, dtype=np.int32)
    centred = profile.values.astype(np.float64) - profile.mean
    sums, _ = _combine(ratings, profile.items, centred, everything)
    return (profile.mean + sums / max(profile.size, 1)) / THOUSANDTHS


def similarities(ratings: Ratings, item: int, others: Int32s) -> tuple[Floats, Floats]:
    """sim, NaN with no co-rater, and the number of co-raters."""
    return _combine(ratings, np.array([item], np.int32), np.ones(1), others)


def _combine(
    ratings: Ratings, items: Int32s, weights: Floats, targets: Int32s
) -> tuple[Floats, Floats]:
    means, inverse_norms = ratings.derived(_columns)
    raters = np.zeros(2 * ratings.n_users)
    _spread(ratings.by_item, items, weights * inverse_norms[items], means, raters)
    sums, co_raters = np.empty((2, len(targets)))
    _collect(ratings.by_item, targets, means, raters, sums, co_raters)
    return np.where(co_raters, sums * inverse_norms[targets], np.nan), co_raters


def _columns(ratings: Ratings) -> tuple[Floats, Floats]:
    counts = np.maximum(ratings.by_item.size, 1)
    # Centring on the whole part of the mean first keeps a zero norm exactly zero.
    whole, rest = np.divmod(ratings.item_sums, counts)
    norms = np.sqrt(
        ratings.item_squares - whole * (ratings.item_sums + rest) - rest * rest / counts
    )
    return ratings.item_sums / counts, 1 / np.where(norms, norms, np.inf)


@kernel
def _spread(by_item: Lists, items: Int32s, weights: Floats, means: Floats, raters: Floats) -> None:
    for p in range(len(items)):
        item = items[p]
        first, mean, weight = by_item.start[item], means[item], weights[p]
        users = by_item.keys[first : first + by_item.size[item]]
        values = by_item.values[first : first + by_item.size[item]]
        for e in range(len(users)):
            at = 2 * wide(key_index(users[e]))
            raters[at] += (values[e] - mean) * weight
            raters[at + 1] += 1


@kernel
def _collect(
    by_item: Lists, targets: Int32s, means: Floats, raters: Floats, sums: Floats, co_raters: Floats
) -> None:
    for t in range(len(targets)):
        item = targets[t]
        first, mean = by_item.start[item], means[item]
        users = by_item.keys[first : first + by_item.size[item]]
        values = by_item.values[first : first + by_item.size[item]]
        total = count = 0.0
        for e in range(len(users)):
            at = 2 * wide(key_index(users[e]))
            total += (values[e] - mean) * raters[at]
            count += raters[at + 1]
        sums[t], co_raters[t] = total, count
