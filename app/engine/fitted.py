"""`auto`'s tables and rankers."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Singles
from app.domain.scale import Scale
from app.engine.data.derived import Derived
from app.engine.data.shape import Shape
from app.engine.ranking.next_item import NextItem
from app.engine.ranking.ranker import Ranker
from app.engine.rating.factorisation import Factors
from app.engine.sources import SOURCES
from app.engine.sources.neighbours import NO_NEIGHBOURS, Neighbours
from app.engine.sources.trending import USUAL_TREND
from app.engine.text.tables import NO_TEXT_TABLES, TextTables

HIT_RATE = "hit rate at 10"
NDCG = "nDCG at 10"
# The rankers for lists with the user's own items, and for carts. A goal's goes by its type's key.
RETURNING, CART = "returning", "cart"
# In words, and in tags.
FULL_TRUST = 1.0, 1.0


@dataclass(frozen=True, slots=True)
class SingleSource:
    name: str
    score: float


@dataclass(frozen=True, slots=True)
class Quality:
    """How `auto` scored on interactions that it was not fitted on, beside each source alone."""

    measure: str
    auto: float
    best_source: SingleSource
    popular: float
    cases: int


class EventTables(NamedTuple):
    """The embeddings are of all interactions. `order_type` holds the type that fills baskets.

    For each item: the share of its people who came back to it, and its chance beside any item.
    """

    slots: Int32s
    embeddings: Singles
    order_type: Int32s
    repeat_rates: Singles
    usual_chances: Singles


@dataclass(frozen=True, slots=True)
class EventRanking:
    """What tuning has learned from events: `types` have features, and `worths` go by key."""

    types: tuple[int, ...] = ()
    worths: tuple[float, ...] = ()
    rankers: Mapping[str, Ranker] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Fitted:
    """`tables` has one for each source, by name. With no `ranker`, the default serves.

    `timed` says whether lists use the order of interactions, and `trend` is the measure that leads
    a newcomer's list if they do. `scale` is the site's at the time. With no `event_ranking`, the
    ranker is tuned on ratings alone. With no `new_item_ranker`, it also ranks unmet items.
    """

    tables: Mapping[str, Neighbours]
    factors: Factors
    next_item: NextItem
    event_tables: EventTables | None = None
    ranker: Ranker | None = None
    event_ranking: EventRanking | None = None
    timed: bool = True
    trend: int = USUAL_TREND
    quality: Quality | None = None
    scale: Scale | None = None
    text: TextTables = NO_TEXT_TABLES
    text_trust: tuple[float, float] = FULL_TRUST
    new_item_ranker: Ranker | None = None

    @classmethod
    def empty(cls) -> Fitted:
        return cls(dict.fromkeys(SOURCES, NO_NEIGHBOURS), Factors.empty(), NextItem.empty())

    @property
    def n_items(self) -> int:
        by_item = self.factors.slots, self.text.fingerprints
        return max(*map(len, by_item), *(len(table.slots) for table in self.tables.values()))

    @cached_property
    def types(self) -> tuple[int, ...]:
        return self.event_ranking.types if self.event_ranking else ()

    @cached_property
    def shape(self) -> Shape:
        text = len(self.text.fingerprints) > 0
        return Shape(self.timed, self.event_ranking is not None, len(self.types), text)

    @cached_property
    def embeddings(self) -> tuple[Int32s, Singles]:
        """Each item's slot, and each slot's embedding."""
        holder = self.event_tables or self.factors
        return holder.slots, holder.embeddings

    @cached_property
    def derived(self) -> Derived:
        """What readers have worked out from these tables."""
        return Derived()

    def ranker_for(self, task: str) -> Ranker | None:
        return self.event_ranking.rankers.get(task) if self.event_ranking else None

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numbers only, for other instances to load."""
        learned = self.event_ranking
        parts: dict[
            str, Neighbours | Factors | NextItem | EventTables | Ranker | TextTables | None
        ] = {
            **self.tables,
            "factors": self.factors,
            "next_item": self.next_item,
            "event_tables": self.event_tables,
            "ranker": self.ranker,
            "text_tables": self.text,
            "new_item_ranker": self.new_item_ranker,
            **{f"ranker {task}": one for task, one in (learned.rankers if learned else {}).items()},
        }
        arrays = {
            f"{name}.{field}": array
            for name, part in parts.items()
            if part is not None
            for field, array in part._asdict().items()
        }
        facts = [
            self.timed,
            self.trend,
            self.text_trust,
            self.quality and asdict(self.quality),
            self.scale and (self.scale.low, self.scale.high),
            learned and (learned.types, learned.worths, list(learned.rankers)),
        ]
        return arrays | {"facts": np.frombuffer(orjson.dumps(facts), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Fitted:
        def part(name: str, kind: Any) -> Any:
            if f"{name}.{kind._fields[0]}" not in arrays:
                return None
            return kind._make(arrays[f"{name}.{field}"] for field in kind._fields)

        timed, trend, trust, quality, scale, learned = orjson.loads(arrays["facts"].tobytes())
        if quality:
            quality = Quality(**quality | {"best_source": SingleSource(**quality["best_source"])})
        fitted = cls(
            {name: part(name, Neighbours) for name in SOURCES},
            part("factors", Factors),
            part("next_item", NextItem),
            part("event_tables", EventTables),
            part("ranker", Ranker),
            timed=timed,
            trend=trend,
            quality=quality,
            scale=scale and Scale(*scale),
            text=part("text_tables", TextTables),
            text_trust=(trust[0], trust[1]),
            new_item_ranker=part("new_item_ranker", Ranker),
        )
        if learned:
            types, worths, tasks = learned
            rankers = {task: part(f"ranker {task}", Ranker) for task in tasks}
            fitted = replace(
                fitted, event_ranking=EventRanking(tuple(types), tuple(worths), rankers)
            )
        return fitted
