"""One profile against one version of the tables and the live signals."""

from app.domain.arrays import Floats, Int32s
from app.engine.data.history import History
from app.engine.data.live import Live
from app.engine.data.profile import Profile
from app.engine.fitted import Fitted
from app.engine.ranking.lineup import lineup
from app.engine.rating.factorisation import ItemMeans, fold_in, predict_between


class Request:
    """What sources and features read, in serving and in tuning alike."""

    __slots__ = ("_user", "fitted", "history", "lineup", "live", "means", "profile")

    def __init__(self, fitted: Fitted, live: Live, means: ItemMeans, profile: Profile) -> None:
        self.fitted, self.live, self.means, self.profile = fitted, live, means, profile
        self.lineup = lineup(fitted.timed)
        self.history = History.of(profile, live.scale, timed=fitted.timed)
        self._user: Floats | None = None

    def predict(self, items: Int32s, bottom: float, top: float) -> Floats:
        """Ratings on a scale from `bottom` to `top`, but not held to it."""
        factors, profile = self.fitted.factors, self.profile
        if self._user is None:
            self._user = fold_in(factors, self.means, profile.items, profile.values)
        return predict_between(
            factors.slots, factors.vectors, self.means, self._user, items, bottom, top
        )
