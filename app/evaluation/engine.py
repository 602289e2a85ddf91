"""The model and the pipeline that serve, driven by keys instead of ids."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.domain.changes import Changes, LogPosition
from app.domain.events import EventRows
from app.domain.items import ItemRecord
from app.domain.journal import NO_JOURNAL
from app.domain.rows import RatingRows
from app.domain.scale import DEFAULT_SCALE
from app.engine import fitting, pipeline
from app.engine.algorithms import ALGORITHM_TABLE, Cost
from app.engine.data.events import UNBOUNDED, Events
from app.engine.data.profile import NO_PROFILE, Profile
from app.engine.data.ratings import Ratings
from app.engine.data.user_events import UserEvents
from app.engine.model import Model
from app.engine.predictions import AUTO, raw_predictions
from app.engine.query import ListQuery
from app.engine.ranking.gain import TOP
from app.engine.rating.baseline import baseline
from app.engine.rating.tables import Tables
from app.evaluation.measures import NO_ITEM
from app.evaluation.splits import NO_ITEMS, SEED, Items, Split

TABLE_BYTES = 256 * 2**20
_MARK = LogPosition(0, 0)


class Engine:
    """It knows a split's training ratings or events, and whatever it is fed later."""

    def __init__(
        self,
        known: Changes,
        shape: tuple[int, int],
        algorithms: Sequence[str],
        room: int = UNBOUNDED,
    ) -> None:
        """With `room` for only so many events, it reads the others' histories as a service does."""
        # Keys follow the order of the file, which could give away the answer to a tie.
        ids = np.random.default_rng(SEED).permutation(shape[1]).tolist()
        entries = (known.items.get(key) or ItemRecord(key, "") for key in range(shape[1]))
        known.items = {
            entry.key: replace(entry, item_id=f"{name:010}", hidden=False)
            for entry, name in zip(entries, ids, strict=True)
        }
        known.users = {key: str(key) for key in range(shape[0])}
        held = Events.build([known.events], known.event_types, shape, room)
        self.model = Model.without_signals(known, Tables(TABLE_BYTES), held).restarted()
        self._stored = (
            None if room == UNBOUNDED else Events.build([known.events], known.event_types, shape)
        )
        self._recent: dict[int, None] = {}
        self._costs = {ALGORITHM_TABLE[name].cost for name in algorithms}

    @classmethod
    def of(cls, split: Split, algorithms: Sequence[str], n_items: int = 0) -> Engine:
        """It knows at least `n_items` items."""
        known = Changes(_MARK, split.scale, items=dict(split.catalogue), ratings=split.train)
        return cls(known, (split.shape[0], max(split.shape[1], n_items)), algorithms)

    @classmethod
    def of_events(
        cls,
        rows: EventRows,
        type_names: Mapping[int, str],
        shape: tuple[int, int],
        catalogue: Items = NO_ITEMS,
        room: int = UNBOUNDED,
    ) -> Engine:
        known = Changes(_MARK, DEFAULT_SCALE, event_types=dict(type_names), events=rows)
        known.items = dict(catalogue)
        return cls(known, shape, [AUTO], room)

    @property
    def ratings(self) -> Ratings:
        return self.model.ratings

    def refresh(self, *, tune: bool) -> None:
        """Of what the algorithms read. Predictions do not depend on tuning."""
        model = self.model
        if Cost.PROFILE in self._costs:
            self.model = model.refitted(fitting.refresh(model, self._recall, tune=tune))
        if self._costs - {Cost.PROFILE}:
            model.tables.rebuild(model.ratings)

    def _recall(self, users: Sequence[int]) -> dict[int, UserEvents]:
        return {user: self._stored.of_user(user) for user in users} if self._stored else {}

    def feed(self, rows: RatingRows) -> None:
        if len(rows):
            self.model = self.model.after(Changes(_MARK, self.model.scale, ratings=rows))

    def record(self, rows: EventRows) -> None:
        if len(rows):
            changes = Changes(_MARK, self.model.scale, events=rows)
            self.model = self.model.after(changes).within_room(self._recent)
            if self._stored:
                self._stored = self._stored.after(changes, NO_JOURNAL, 0, self.ratings.shape)

    def id_of(self, item: int) -> str:
        return self.model.catalogue.ids[item]

    def recommend(
        self, algorithm: str, profile: Profile = NO_PROFILE, user: int | None = None, **asked: Any
    ) -> Int32s:
        """TOP items, for these ratings and that user's events."""
        if self._stored and user is not None:
            self._recent[user] = self._recent.pop(user, None)
            if self.model.events.lacks(user):
                held = self.model.events.holding(user, self._stored.of_user(user))
                self.model = replace(self.model, events=held)
        query, events = ListQuery(algorithm, k=TOP, **asked), self.model.events.of_user(user)
        items = pipeline.rank(self.model, query, profile, events).items
        return np.array(items + [NO_ITEM] * (TOP - len(items)), np.int32)

    def predict(self, algorithm: str, profile: Profile, items: Int32s) -> Floats:
        """What the service shows: the baseline where there is no evidence, held to the scale."""
        raw, scale = raw_predictions(self.model, algorithm, profile, items)[0], self.model.scale
        if np.isnan(raw.sum()):
            raw = np.where(np.isnan(raw), baseline(self.ratings, scale, profile, items), raw)
        return np.minimum(np.maximum(raw, scale.minimum), scale.maximum)
