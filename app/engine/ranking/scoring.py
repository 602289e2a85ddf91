"""From a profile to its shortlist's features: the steps that serving and tuning share."""

from app.domain.arrays import Bools, Floats, Int32s
from app.engine.data.interactions import Singles
from app.engine.data.live import Live
from app.engine.data.profile import Profile
from app.engine.fitted import Fitted
from app.engine.ranking import candidates as signals
from app.engine.ranking import features
from app.engine.rating.factorisation import fold_in

# The blend ranks this many items. Twice as many gained under 1% on validation splits.
SHORTLIST = 128


def person(fitted: Fitted, live: Live, profile: Profile) -> Floats:
    """The user's factors."""
    scale = live.scale
    return fold_in(
        fitted.factors,
        live.tallies,
        live.mean,
        scale.low,
        scale.high,
        profile.items,
        profile.values,
    )


class Scoring:
    """One profile, read against one version of the tables and the live signals."""

    __slots__ = ("context", "fitted", "leanings", "live", "person", "reading")

    def __init__(self, fitted: Fitted, live: Live, profile: Profile) -> None:
        self.fitted, self.live = fitted, live
        timed = fitted.timed and live.journal.length > 0
        self.reading = signals.read(fitted.table, live, profile, timed=timed)
        self.person = person(fitted, live, profile)
        self.context, self.leanings = features.describe_profile(
            self.reading,
            fitted.factors,
            live.tallies,
            live.mean,
            live.journal.now,
            profile.items,
            profile.times,
        )

    def shortlist(self, allowed: Bools) -> tuple[Singles, Int32s]:
        """Each item's sum of signals, above zero where it may be listed, and the best by that."""
        values, units = self.reading[:2]
        return signals.shortlist(
            values, units, signals.SHARES, self.live.tallies, allowed, SHORTLIST
        )

    def signals(self, items: Int32s) -> Singles:
        return signals.gather(self.reading.values, self.reading.units, items)

    def features(self, items: Int32s, scaled: Singles) -> Singles:
        """`scaled` holds the items' signals."""
        factors, tallies, mean = self.fitted.factors, self.live.tallies, self.live.mean
        return features.describe_items(
            scaled,
            signals.SHARES,
            self.person,
            self.context,
            self.leanings,
            factors,
            tallies,
            mean,
            items,
        )
