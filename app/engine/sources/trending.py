"""Popular and trending: the most liked items of all time and of late, the same for everyone."""

from dataclasses import dataclass
from functools import partial

from app.engine.data.history import History
from app.engine.data.interactions import Interactions
from app.engine.data.item_statistics import HALF_LIVES, MEASURES
from app.engine.data.live import Live
from app.engine.sources.neighbours import NO_NEIGHBOURS, Neighbours
from app.engine.sources.source import Origin, Reading


@dataclass(frozen=True, eq=False)
class MostLiked:
    """A signal for each of some measures of the item statistics, read from their running tops."""

    shares: dict[str, float]
    measures: range
    origin: Origin
    needs_time: bool

    def signals(self, *, timed: bool) -> dict[str, float]:
        return self.shares if timed or not self.needs_time else {}

    def fit(self, interactions: Interactions) -> Neighbours:
        return NO_NEIGHBOURS

    def read(self, table: Neighbours, live: Live, history: History, count: int) -> Reading:
        statistics = live.statistics
        best = statistics.leaders(self.measures, count, history.seen, ties=False)
        return Reading(best, partial(statistics.measure, self.measures.start, live.log.step))


_NAMES = [f"trending, half-life {half_life:,.0f}" for half_life in HALF_LIVES]
POPULAR = MostLiked({"popular": 0.15}, range(1), Origin.POPULAR, needs_time=False)
TRENDING = MostLiked(
    dict(zip(_NAMES, (0.15, 0.2, 0.65, 0.3), strict=True)),
    range(1, MEASURES),
    Origin.TRENDING,
    needs_time=True,
)
# The measure that `GET /trending` lists by.
USUAL_TREND = 1 + HALF_LIVES.index(1_500)
