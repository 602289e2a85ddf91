"""The result of a refresh."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.engine.ranking.ranker import Blend
from app.engine.rating.factorisation import Factors
from app.engine.sources.neighbours import TABLES, Table, stacked

HIT_RATE = "hit rate at 10"
NDCG = "nDCG at 10"
_MEASURES = (HIT_RATE, NDCG)


@dataclass(frozen=True, slots=True)
class Quality:
    """How `auto` scored beside "popular", on ratings of the site's that it was not fitted on."""

    measure: str
    auto: float
    popular: float
    cases: int


@dataclass(frozen=True, eq=False, slots=True)
class Fitted:
    """`timed` says whether lists use the order of ratings."""

    table: Table
    factors: Factors
    blend: Blend
    timed: bool
    quality: Quality | None = None

    @classmethod
    def empty(cls) -> "Fitted":
        return cls(
            stacked([Table.with_room(0, 0)] * TABLES), Factors.empty(), Blend.default(), True
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numbers only, for a snapshot."""
        parts: dict[str, Mapping[str, NDArray[Any]]] = {
            "table": self.table._asdict(),
            "factors": self.factors._asdict(),
            "blend": self.blend._asdict(),
        }
        arrays = {
            f"{name}.{field}": array
            for name, part in parts.items()
            for field, array in part.items()
        }
        figures: list[float] = []
        if quality := self.quality:
            figures = [
                _MEASURES.index(quality.measure),
                quality.auto,
                quality.popular,
                quality.cases,
            ]
        return arrays | {"timed": np.array([self.timed]), "quality": np.array(figures, np.float64)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Fitted":
        def part(name: str, fields: tuple[str, ...]) -> list[NDArray[Any]]:
            # A read-only array is another type to numba, which would compile every kernel again.
            return [
                np.require(arrays[f"{name}.{field}"], requirements=["C", "W"]) for field in fields
            ]

        quality = None
        if figures := arrays["quality"].tolist():
            quality = Quality(_MEASURES[int(figures[0])], figures[1], figures[2], int(figures[3]))
        return cls(
            Table(*part("table", Table._fields)),
            Factors(*part("factors", Factors._fields)),
            Blend(*part("blend", Blend._fields)),
            bool(arrays["timed"][0]),
            quality,
        )
