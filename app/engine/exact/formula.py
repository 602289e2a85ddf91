"""What every named algorithm provides."""

from typing import NamedTuple, Protocol

import numpy as np

from app.domain.arrays import Floats
from app.domain.scale import THOUSANDTHS
from app.engine.compiled import kernel
from app.engine.exact.tables import Tables
from app.engine.profile import Profile
from app.engine.ratings import Ratings


class Terms(NamedTuple):
    """One prediction, taken apart: ū plus a share, in thousandths, from each own rating.

    A rating with no bearing on the item has NaN.
    """

    shares: Floats
    support: int

    def value(self, profile: Profile) -> float:
        """In rating units; NaN with no evidence."""
        if not self.support:
            return np.nan
        return float(profile.mean + np.nansum(self.shares)) / THOUSANDTHS


class Formula(Protocol):
    def terms(self, ratings: Ratings, tables: Tables, profile: Profile, item: int) -> Terms:
        """The formula for one item."""

    def scores(self, ratings: Ratings, tables: Tables, profile: Profile) -> Floats:
        """The same for every item at once, in rating units; NaN with no evidence."""


@kernel
def ratio(sums: Floats, counts: Floats) -> Floats:
    """NaN where the count is zero."""
    quotients = np.empty(len(sums))
    for at in range(len(sums)):
        quotients[at] = sums[at] / counts[at] if counts[at] else np.nan
    return quotients
