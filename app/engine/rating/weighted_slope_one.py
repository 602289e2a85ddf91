"""Weighted Slope One (Lemire and Maclachlan, 2005): Σ (dev_ji + r_i) c_ji / Σ c_ji, i ≠ j."""

from app.domain.arrays import Floats, Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.rating import dense, hops, pairs
from app.engine.rating.formula import Scores, Terms, ratio
from app.engine.rating.tables import Tables


def terms(ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
    return weigh(profile, *pairs.differences(ratings, tables, item, profile.items))


def weigh(profile: Profile, differences: Floats, counts: Floats) -> Terms:
    deviations = ratio(differences, counts)
    support = int(counts.sum())
    return Terms((deviations + profile.values - profile.mean) * counts / max(support, 1), support)


def scores(ratings: Ratings, tables: Tables, profile: Profile, items: Int32s) -> Scores:
    sums, counts = pairs.totals(ratings, tables, profile, items, dense.weighted, hops.weighted)
    return Scores(ratio(sums, counts) / THOUSANDTHS, lambda: counts)
