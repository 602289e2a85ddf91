"""Rankers that need no fit: the default, and each signal alone."""

from functools import cache

from app.engine.ranking.features import layout
from app.engine.ranking.features.predicted_rating import PREDICTED
from app.engine.ranking.features.signals import SUM
from app.engine.ranking.ranker import Ranker
from app.engine.sources.trending import POPULAR

# Untuned, a list goes by the sum of the signals and leans towards what the user would rate well.
# A stronger lean lost nDCG on validation splits.
DEFAULT_WEIGHTS = {SUM: 2.0, PREDICTED: 3.0}
# Enough for popularity to order the items on which a signal is silent.
_TIE_BREAK = 1e-4


@cache
def default_ranker(timed: bool) -> Ranker:
    return _by_name(DEFAULT_WEIGHTS, timed)


def signal_alone(signal: str, timed: bool) -> Ranker:
    return _by_name(dict.fromkeys(POPULAR.shares, _TIE_BREAK) | {signal: 1.0}, timed)


def _by_name(weights: dict[str, float], timed: bool) -> Ranker:
    return Ranker.of([weights.get(name, 0.0) for name in layout(timed).features])
