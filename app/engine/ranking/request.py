"""One person against one version of the tables and the live signals."""

from functools import lru_cache

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.engine.data.event_types import priors
from app.engine.data.history import History
from app.engine.data.live_signals import LiveSignals
from app.engine.data.own_record import Weighing
from app.engine.data.profile import Profile
from app.engine.data.user_events import NO_USER_EVENTS, UserEvents
from app.engine.fitted import Fitted
from app.engine.ranking.lineup import lineup
from app.engine.rating.factorisation import ItemMeans, fold_in, predict_between
from app.engine.sources import text
from app.engine.sources.source import Reading
from app.engine.text.index import NO_TEXTS, Texts


class Request:
    """What sources and features read, in serving and in tuning alike."""

    __slots__ = (
        "_user",
        "fitted",
        "history",
        "lineup",
        "live",
        "means",
        "profile",
        "signals",
        "texts",
    )

    def __init__(
        self,
        fitted: Fitted,
        signals: LiveSignals,
        means: ItemMeans,
        profile: Profile,
        events: UserEvents = NO_USER_EVENTS,
        texts: Texts = NO_TEXTS,
    ) -> None:
        self.texts, profile = texts.index, profile.in_order()
        self.fitted, self.signals, self.means, self.profile = fitted, signals, means, profile
        self.live, self.lineup = signals.overall, lineup(fitted.shape)
        scale, timed = self.live.scale, fitted.timed
        if len(events.items):
            learned = fitted.event_ranking
            weighing = _weighing(events.type_names, fitted.types, learned.worths if learned else ())
            self.history = History.with_events(profile, events, weighing, scale, timed=timed)
        else:
            self.history = History.of(profile, scale, timed=timed)
        self._user: Floats | None = None

    @classmethod
    def for_cart(
        cls, fitted: Fitted, signals: LiveSignals, means: ItemMeans, items: Int32s, texts: Texts
    ) -> Request:
        """A newcomer who has just taken these items, on a site that has nothing but its orders."""
        tables, live = fitted.event_tables, signals.overall
        now = np.full(len(items), live.log.now + 1)
        profile = Profile.of(items, np.full(len(items), live.scale.high, np.int32), now)
        request = cls(fitted, signals, means, profile, texts=texts)
        if tables is not None:
            request.live = signals.by_type.get(int(tables.order_type[0]), live)
        return request

    def read_text(self) -> Reading:
        """To score given items by the text source alone."""
        table = self.fitted.tables[text.followers_table(self.fitted.shape)]
        return text.SOURCE.read(table, self.live, self.history, 0, self.texts)

    def predict(self, items: Int32s, bottom: float, top: float) -> Floats:
        """Ratings on a scale from `bottom` to `top`, but not held to it."""
        factors, profile = self.fitted.factors, self.profile
        if self._user is None:
            self._user = fold_in(factors, self.means, profile.items, profile.values)
        return predict_between(
            factors.slots, factors.vectors, self.means, self._user, items, bottom, top
        )


@lru_cache(16)
def _weighing(
    type_names: tuple[str, ...], tracked: tuple[int, ...], learned: tuple[float, ...]
) -> Weighing:
    """`learned` has zero for a type that nothing is known of."""
    worths, strengths = priors(type_names)
    if learned:
        worths = np.where(learned, learned, worths).astype(np.float32)
    slots = np.full(len(type_names), -1, np.int32)
    slots[list(tracked)] = np.arange(len(tracked))
    return Weighing(strengths, worths, slots, len(tracked))
