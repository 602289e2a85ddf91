"""Tuning that cannot lose: a fitted ranker serves only if it beats every source alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Floats
from app.engine.data.item_statistics import MEASURES
from app.engine.data.shape import Shape
from app.engine.fitted import EventRanking, Fitted, Quality, SingleSource
from app.engine.ranking.gain import TOP
from app.engine.ranking.lineup import lineup
from app.engine.ranking.ranker import Ranker, logits
from app.engine.ranking.training import FEWEST_CASES, PASSES, Cases, train
from app.engine.ranking.untuned import default_ranker, signal_alone
from app.engine.sources.trending import POPULAR, TRENDING, USUAL_TREND


class Tuned(NamedTuple):
    ranker: Ranker | None
    trend: int
    quality: Quality | None
    event_ranking: EventRanking | None = None
    new_item_ranker: Ranker | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> Tuned:
        return cls(
            fitted.ranker,
            fitted.trend,
            fitted.quality,
            fitted.event_ranking,
            fitted.new_item_ranker,
        )


UNTUNED = Tuned(None, USUAL_TREND, None)


class Judged(NamedTuple):
    """A case kept from the fit: which of its candidates are right, and how many items are.

    `case` is its place among the cases, if it has one.
    """

    case: int | None
    right: Bools
    answers: int


@dataclass(frozen=True)
class Task:
    """Cases to fit a ranker on, and others to judge it by `gain`. A fit adds to `start`.

    A new ranker must lead the previous one by `loyalty` standard errors.
    """

    cases: Cases
    judged: list[Judged]
    gain: Callable[[Bools, int], float]
    loyalty: float = 0
    passes: int = PASSES
    start: Ranker | None = None

    def contest(self, shape: Shape, previous: Ranker | None, measure: str) -> Tuned | None:
        """Between a new ranker, the previous one, the default and each signal alone."""
        if not self.judged:
            return None
        signals = lineup(shape).signals
        rankers = [*self._fitted(self.fit(), previous), default_ranker(shape)]
        rankers += [signal_alone(signal, shape) for signal in signals]
        scores = self.gains(rankers).mean(axis=1).tolist()
        singles = dict(zip(signals, scores[-len(signals) :], strict=True))
        winner, best = rankers[int(np.argmax(scores))], max(singles, key=singles.__getitem__)

        (popular,) = POPULAR.shares
        trends = dict(zip(range(1, MEASURES), TRENDING.shares, strict=True))
        trend = max(trends, key=lambda at: (singles.get(trends[at], 0), at == USUAL_TREND))
        rival = SingleSource(best, singles[best])
        quality = Quality(measure, max(scores), rival, singles[popular], len(self.judged))
        return Tuned(winner, trend, quality)

    def winner(self, previous: Ranker | None, rivals: Sequence[Ranker | None]) -> Ranker | None:
        """None if there are too few cases to fit one."""
        if (new := self.fit()) is None or not self.judged:
            return None
        rankers = [*self._fitted(new, previous), *filter(None, rivals)]
        return rankers[int(self.gains(rankers).mean(axis=1).argmax())]

    def fit(self) -> Ranker | None:
        kept_out = [one.case for one in self.judged if one.case is not None]
        usable = np.setdiff1d(np.flatnonzero(self.cases.wanted.any(axis=1)), kept_out)
        enough = len(usable) >= FEWEST_CASES
        return train(self.cases, usable, self.start, self.passes) if enough else None

    def _fitted(self, new: Ranker | None, previous: Ranker | None) -> list[Ranker]:
        if self.loyalty and new and previous and previous.trained:
            lead = np.subtract(*self.gains([new, previous]))
            if lead.mean() <= self.loyalty * lead.std() / np.sqrt(len(lead)):
                return [previous]
        return list(filter(None, (new, previous)))

    def gains(self, rankers: list[Ranker]) -> Floats:
        """A row for each ranker, and a column for each judged case."""
        cases, gains = self.cases, np.zeros((len(rankers), len(self.judged)))
        for column, (case, right, answers) in enumerate(self.judged):
            if case is not None and right.any():
                places = np.flatnonzero(cases.listed[case])
                features = cases.features[case].take(places, axis=1).astype(np.float32)
                for row, ranker in enumerate(rankers):
                    scores = logits(ranker, features, cases.contexts[case])
                    hits = right[places[np.argsort(-scores, kind="stable")[:TOP]]]
                    gains[row, column] = self.gain(hits, answers)
        return gains
