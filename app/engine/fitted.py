"""The result of a refresh."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from app.domain.scale import Scale
from app.engine.ranking.next_item import NextItem
from app.engine.ranking.ranker import Ranker
from app.engine.rating.factorisation import Factors
from app.engine.sources import SOURCES
from app.engine.sources.neighbours import NO_NEIGHBOURS, Neighbours
from app.engine.sources.trending import USUAL_TREND

HIT_RATE = "hit rate at 10"
NDCG = "nDCG at 10"


@dataclass(frozen=True, slots=True)
class SingleSource:
    name: str
    score: float


@dataclass(frozen=True, slots=True)
class Quality:
    """How `auto` scored on ratings that it was not fitted on, beside each source alone."""

    measure: str
    auto: float
    best_source: SingleSource
    popular: float
    cases: int


@dataclass(frozen=True, eq=False, slots=True)
class Fitted:
    """`tables` has one for each source, by name. With no `ranker`, the default serves.

    `timed` says whether lists use the order of interactions, and `trend` is the measure that leads
    a newcomer's list if they do. `scale` is the site's at the time, and `scale_in_use` the one that
    gave strengths.
    """

    tables: Mapping[str, Neighbours]
    factors: Factors
    next_item: NextItem
    ranker: Ranker | None = None
    timed: bool = True
    trend: int = USUAL_TREND
    quality: Quality | None = None
    scale: Scale | None = None
    scale_in_use: Scale | None = None

    @classmethod
    def empty(cls) -> "Fitted":
        return cls(dict.fromkeys(SOURCES, NO_NEIGHBOURS), Factors.empty(), NextItem.empty())

    @property
    def n_items(self) -> int:
        return max(len(self.factors.slots), *(len(table.slots) for table in self.tables.values()))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numbers only, for a snapshot."""
        parts: dict[str, Neighbours | Factors | NextItem | Ranker] = dict(self.tables)
        parts["factors"], parts["next_item"] = self.factors, self.next_item
        if self.ranker:
            parts["ranker"] = self.ranker
        arrays = {
            f"{name}.{field}": array
            for name, part in parts.items()
            for field, array in part._asdict().items()
        }
        scales = [scale and (scale.low, scale.high) for scale in (self.scale, self.scale_in_use)]
        facts = [self.timed, self.trend, self.quality and asdict(self.quality), *scales]
        return arrays | {"facts": np.frombuffer(orjson.dumps(facts), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Fitted":
        def part(name: str, fields: tuple[str, ...]) -> list[NDArray[Any]]:
            # A read-only array is another type to numba, which would compile every kernel again.
            return [
                np.require(arrays[f"{name}.{field}"], requirements=["C", "W"]) for field in fields
            ]

        timed, trend, quality, *scales = orjson.loads(arrays["facts"].tobytes())
        if quality:
            quality = Quality(**quality | {"best_source": SingleSource(**quality["best_source"])})
        return cls(
            {name: Neighbours(*part(name, Neighbours._fields)) for name in SOURCES},
            Factors(*part("factors", Factors._fields)),
            NextItem(*part("next_item", NextItem._fields)),
            Ranker(*part("ranker", Ranker._fields)) if "ranker.linear" in arrays else None,
            timed,
            trend,
            quality,
            *(ends and Scale(*ends) for ends in scales),
        )
