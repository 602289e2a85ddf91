"""Bi-polar Slope One (Lemire and Maclachlan, 2005): the weighted form, one side at a time.

A co-rater counts only if both of their ratings lie on the same side of their own mean as r_i does
of ū. One new rating moves a mean, and with it other ratings' sides, so no table is kept.
"""

import numpy as np

from app.domain.arrays import Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.rating import hops
from app.engine.rating.formula import Scores, Terms, ratio
from app.engine.rating.tables import Tables
from app.engine.rating.weighted_slope_one import weigh


def terms(ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
    differences, counts = np.zeros((2, len(profile.items)))
    sides = _sides(profile)
    for side in (-1, 1):
        on_side = sides == side
        differences[on_side], counts[on_side] = hops.differences(
            ratings, item, profile.items[on_side], side
        )
    return weigh(profile, differences, counts)


def scores(ratings: Ratings, tables: Tables, profile: Profile, items: Int32s) -> Scores:
    sums, counts = hops.weighted(ratings, profile.items, profile.values, items, _sides(profile))
    return Scores(ratio(sums, counts) / THOUSANDTHS, lambda: counts)


def _sides(profile: Profile) -> Int32s:
    """1 above the mean, -1 below it and 0 on it, decided in whole numbers."""
    return np.sign(profile.values.astype(np.int64) * profile.size - profile.total).astype(np.int32)
