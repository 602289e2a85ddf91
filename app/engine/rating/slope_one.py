"""Slope One (Lemire and Maclachlan, 2005): ū + the mean of dev_ji over the rated i ≠ j."""

import numpy as np

from app.domain.arrays import Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.rating import dense, hops, pairs
from app.engine.rating.formula import Scores, Terms, ratio
from app.engine.rating.tables import Tables


def terms(ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
    differences, counts = pairs.differences(ratings, tables, item, profile.items)
    deviations = ratio(differences, counts)
    relevant = int(np.count_nonzero(counts))
    return Terms(deviations / max(relevant, 1), relevant)


def scores(ratings: Ratings, tables: Tables, profile: Profile, items: Int32s) -> Scores:
    deviations, relevant = pairs.totals(ratings, tables, profile, items, dense.plain, hops.plain)
    return Scores((profile.mean + ratio(deviations, relevant)) / THOUSANDTHS, lambda: relevant)
