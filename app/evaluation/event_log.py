"""A log of events, divided and questioned by the same protocols as ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from app.domain.arrays import Bools
from app.domain.events import AGAINST, NO_ORDER, EventRows
from app.domain.rows import RatingRows
from app.domain.scale import DEFAULT_SCALE
from app.engine.query import Seen
from app.evaluation import protocols, splits
from app.evaluation.replay import Replay
from app.evaluation.splits import Items, Split


class Question(NamedTuple):
    """Requests, and the parameters that each is made with. A replay's `given` is its cart."""

    replay: Replay
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class EventLog:
    """`rows` are those of the split's two parts, in their order.

    In `split`, an event that counts for its item stands as the best rating, and any other as the
    worst.
    """

    rows: EventRows
    type_names: Mapping[int, str]
    split: Split

    @classmethod
    def by_time(cls, rows: EventRows, type_names: Mapping[int, str]) -> EventLog | None:
        numbered = RatingRows.of(rows.users, rows.items, np.arange(len(rows)), rows.times)
        if (split := splits.by_time(numbered, DEFAULT_SCALE)) is None:
            return None
        return cls._of(
            rows[np.append(split.train.values, split.test.values)], type_names, len(split.train)
        )

    @classmethod
    def by_pair(cls, rows: EventRows, type_names: Mapping[int, str]) -> EventLog:
        """With the events of a random fifth of the pairs of a user and an item hidden."""
        pairs, places = np.unique(rows.pairs(), return_inverse=True)
        lots = np.random.default_rng(splits.SEED).permutation(len(pairs))
        hidden = lots[places] % splits.FOLDS == 0
        return cls._of(rows[np.argsort(hidden, kind="stable")], type_names, int((~hidden).sum()))

    def described(self, catalogue: Items) -> EventLog:
        return replace(self, split=replace(self.split, catalogue=catalogue))

    @classmethod
    def _of(cls, rows: EventRows, type_names: Mapping[int, str], loaded: int) -> EventLog:
        against = np.isin(rows.types, [key for key, name in type_names.items() if name in AGAINST])
        values = np.where(against, DEFAULT_SCALE.low, DEFAULT_SCALE.high)
        likes = RatingRows.of(rows.users, rows.items, values, rows.times)
        return cls(rows, type_names, Split(likes[:loaded], likes[loaded:], DEFAULT_SCALE))

    @property
    def train(self) -> EventRows:
        return self.rows[: len(self.split.train)]

    @property
    def test(self) -> EventRows:
        return self.rows[len(self.split.train) :]

    @property
    def counts_for(self) -> Bools:
        return np.append(self.split.train.values, self.split.test.values) > DEFAULT_SCALE.low

    @property
    def in_baskets(self) -> Bools:
        """The lines of orders, or where there are none, all events that count for their item."""
        ordered = self.counts_for & (self.rows.orders != NO_ORDER)
        return ordered if ordered.any() else self.counts_for

    def key_of(self, name: str) -> int:
        return next(key for key, other in self.type_names.items() if other == name)

    def discovery(self, most: int) -> Question:
        return Question(protocols.by_visit(self.split, most), {})

    def returning(self, most: int, goal: str | None = None) -> Question:
        wanted = self.split.liked if goal is None else self.test.types == self.key_of(goal)
        parameters = {"seen": Seen.INCLUDE, "include_rated": True, "goal": goal}
        return Question(protocols.by_visit(self.split, most, wanted), parameters)

    def together(self, most: int) -> Question:
        lines = self.in_baskets[len(self.split.train) :]
        return Question(protocols.rest_of_visit(self.split, lines, most), {})

    def held_out(self) -> Question:
        replay = protocols.hold_out(self.split)
        return Question(replace(replay, answers=list(map(np.unique, replay.answers))), {})
