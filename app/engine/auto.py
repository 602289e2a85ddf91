"""`auto` as the service uses it: fitted tables, plus live signals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Floats, Int32s, Int64s
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.engine import reasons as explaining
from app.engine.compiled import kernel
from app.engine.data import item_statistics as tallies
from app.engine.data.interaction_log import WINDOW, newest
from app.engine.data.interactions import Singles
from app.engine.data.live import Live
from app.engine.data.profile import Profile
from app.engine.data.ratings import Edit, Ratings
from app.engine.fitted import Fitted
from app.engine.ranking import candidates as signals
from app.engine.ranking.ranker import logits
from app.engine.ranking.scoring import Scoring, person
from app.engine.rating.factorisation import predict_between
from app.engine.selection import Source, best, select_best
from app.engine.sources.similar import similarities

Sources = NDArray[np.int8]
# In `trending`, all-time popularity is worth at most this many fresh likes. It orders the rest.
POPULAR_IN_TRENDING = 0.1
_PERSONAL, _TRENDING, _POPULAR = int(Source.PERSONAL), int(Source.TRENDING), int(Source.POPULAR)


class Ranking(NamedTuple):
    """`predicted` is in rating units, and NaN for a user with no ratings."""

    items: Int32s
    scores: Floats
    sources: Sources
    predicted: Floats


@dataclass(frozen=True, eq=False)
class Auto:
    """Immutable. Each method takes the version of the ratings that this object was made for."""

    fitted: Fitted
    live: Live

    @classmethod
    def start(cls, ratings: Ratings, scale: Scale, fitted: Fitted) -> "Auto":
        if fitted.table.starts.shape[1] - 1 > ratings.n_items:
            # Tables from other data would send the kernels past the ends of their arrays.
            fitted = Fitted.empty()
        return cls(
            fitted, Live.start(ratings.by_item, ratings.total, newest(ratings, WINDOW), scale)
        )

    def after(self, edit: Edit) -> "Auto":
        rows = edit.rows
        if not len(rows) and edit.after.n_items == edit.before.n_items:
            return self
        replaced = RatingRows(rows.users, rows.items, edit.old_values, edit.old_times)
        return Auto(self.fitted, self.live.after(rows, replaced, edit.after.n_items))

    def refitted(self, fitted: Fitted, ratings: Ratings) -> "Auto":
        """The live signals start afresh too, which drops every trace of deleted ratings."""
        return Auto.start(ratings, self.live.scale, fitted)

    def rank(
        self, ratings: Ratings, profile: Profile, allowed: Bools, id_rank: Int32s, count: int
    ) -> Ranking:
        """The best allowed items that have ratings.

        A score is the item's chance, among the shortlist, of being the one that the user likes
        next. Past the shortlist, scores are negative and only give the order.
        """
        if not len(profile.items):
            return self._rank_for_stranger(ratings, allowed, id_rank, count)
        scoring = Scoring(self.fitted, self.live, profile)
        sums, items = scoring.shortlist(allowed)
        features = scoring.features(items, scoring.signals(items))
        listed, scores = _likeliest(
            logits(self.fitted.blend, features, scoring.context), items, id_rank, count
        )
        if count > len(items):
            sums[items] = 0
            later = -1 / np.maximum(sums, 1, dtype=np.float64)
            rest = best(later, sums > 0, id_rank, count - len(items))
            listed, scores = np.append(listed, rest), np.append(scores, later[rest])
        sources = _sources(scoring.reading.values, listed)
        return Ranking(listed, scores, sources, self._ratings(scoring.person, listed))

    def predict(self, ratings: Ratings, profile: Profile, items: Int32s) -> tuple[Floats, Int64s]:
        """Ratings, and how many ratings of the item each rests on."""
        support = ratings.by_item.size[items].astype(np.int64)
        if not len(profile.items):
            return np.full(len(items), np.nan), support * 0
        values = self._ratings(person(self.fitted, self.live, profile), items)
        if not support.all():
            values[support == 0] = np.nan
        return values, support

    def explainer(self, profile: Profile) -> Callable[[int], Floats]:
        """For an item and each own rating: how far its log-odds fall without the rating's links."""
        return partial(explaining.contributions, Scoring(self.fitted, self.live, profile), profile)

    def similar(
        self, ratings: Ratings, item: int, allowed: Bools, id_rank: Int32s, count: int
    ) -> tuple[Int32s, Floats]:
        others, scores = similarities(self.fitted, item)
        usable = allowed[others] & (ratings.by_item.size[others] > 0)
        top = best(scores, usable, id_rank[others], count)
        return others[top], scores[top]

    def popular(self, ratings: Ratings) -> Floats:
        """Each item's likes, plus its damped mean level, which orders equals."""
        return self._popular

    def trending(self, ratings: Ratings) -> Floats:
        """Each item's likes, fading by half with every 1,500 newer ratings."""
        return self._trending

    @cached_property
    def _popular(self) -> Floats:
        return tallies.popularity(self.live.tallies, self.live.mean)

    @cached_property
    def _trending(self) -> Floats:
        trend, popular = self.live.tallies[tallies.TREND + 1], self._popular
        if not trend.any():
            return popular
        return np.asarray(trend + popular * (POPULAR_IN_TRENDING / popular.max()), np.float64)

    def _ratings(self, vector: Floats, items: Int32s) -> Floats:
        live, scale = self.live, self.live.scale
        bounds = scale.minimum, scale.maximum
        return predict_between(self.fitted.factors, live.tallies, live.mean, vector, items, *bounds)

    def _rank_for_stranger(
        self, ratings: Ratings, allowed: Bools, id_rank: Int32s, count: int
    ) -> Ranking:
        """Trends lead only where they do not rest on a few ratings among many without order."""
        scores = self._trending if self.fitted.timed else self._popular
        items = best(scores, allowed & (ratings.by_item.size > 0), id_rank, count)
        source = _POPULAR if scores is self._popular else _TRENDING
        sources = np.full(len(items), source, np.int8)
        return Ranking(items, scores[items], sources, np.full(len(items), np.nan))


@kernel
def _likeliest(
    scores: Singles, items: Int32s, id_rank: Int32s, count: int
) -> tuple[Int32s, Floats]:
    """The items with the highest scores, and their chances by softmax."""
    size, top, total = len(items), -np.inf, 0.0
    chances, ranks, allowed = np.empty(size), np.empty(size, np.int32), np.ones(size, np.bool_)
    for at in range(size):
        top, ranks[at] = max(top, scores[at]), id_rank[items[at]]
    for at in range(size):
        chances[at] = np.exp(scores[at] - top)
        total += chances[at]
    for at in range(size):
        chances[at] /= total
    chosen, theirs = np.empty(min(count, size), np.int32), np.empty(min(count, size))
    found = select_best(chances, allowed, ranks, chosen, theirs)
    for place in range(found):
        theirs[place], chosen[place] = chances[chosen[place]], items[chosen[place]]
    return chosen[:found], theirs[:found]


@kernel
def _sources(values: Singles, items: Int32s) -> Sources:
    sources = np.empty(len(items), np.int8)
    for at in range(len(items)):
        sources[at] = _POPULAR
        for signal in range(len(values) - 1, signals.POPULAR, -1):
            if values[signal, items[at]] > 0:
                sources[at] = _TRENDING if signal >= signals.TRENDS else _PERSONAL
    return sources
