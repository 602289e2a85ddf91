"""A list in the making: filled from the top, then cut to the page that was asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.engine.data.profile import Profile
from app.engine.data.user_events import UserEvents
from app.engine.model import Model
from app.engine.query import ListQuery
from app.engine.ranking.request import Request
from app.engine.rules.boost import Boosts
from app.engine.rules.filters import Filter
from app.engine.rules.seen import by_history
from app.engine.selection import top_places
from app.engine.sources.source import Origin

# Keeps a fallback's scores below those before it by more than a tie.
_STEP_DOWN = 1e-6

Stage = Callable[["Page"], None]


class Choice(NamedTuple):
    """One item of a list. A `stranger` is the id of a candidate that has no key."""

    key: int
    score: float
    origin: Origin
    stranger: str | None = None

    @property
    def identity(self) -> int | str:
        return self.stranger or self.key


class Page:
    """`depth` is how many items it is to be filled with. A score of NaN is none."""

    items: list[int]
    scores: list[float]
    origins: list[Origin]
    # It also stops the first `_filtered` of the items.
    _filter: Filter
    _filtered: int

    def __init__(
        self, model: Model, query: ListQuery, profile: Profile, events: UserEvents
    ) -> None:
        self.model, self.query, self.profile, self.events = model, query, profile, events
        self._request: Request | None = None
        barred, only = by_history(query, profile, events, lambda: self.request.history)
        self._first_filter = Filter.of(model, query, barred, only)
        self.boosts = Boosts(model.catalogue, query.boosts) if query.boosts else None
        # Where the page that was asked for starts, and the depth that each start has.
        self.first, self._aim = query.offset, query.depth
        self.start_again()

    @property
    def missing(self) -> int:
        return self.depth - len(self.items)

    @property
    def filter(self) -> Filter:
        """Of what may still be added."""
        if self._filtered < len(self.items):
            added = np.array(self.items[self._filtered :], np.int32)
            self._filter, self._filtered = self._filter.without(added), len(self.items)
        return self._filter

    @property
    def request(self) -> Request:
        if self._request is None:
            model = self.model
            self._request = Request(
                model.fitted, model.signals, model.means, self.profile, self.events, model.texts
            )
        return self._request

    @property
    def subject(self) -> int | None:
        """The item whose neighbours are asked for, if it exists."""
        item_id = self.query.similar_to
        return None if item_id is None else self.model.item_key(item_id)

    @property
    def goal(self) -> int | None:
        """The goal's key, if it has live signals of its own."""
        key = self.query.goal and self.model.events.type_key(self.query.goal)
        return key if isinstance(key, int) and key in self.model.signals.by_type else None

    def start_again(self, depth: int | None = None) -> None:
        self._aim = depth or self._aim
        self.depth, self.items, self.scores, self.origins = self._aim, [], [], []
        self._filter, self._filtered = self._first_filter, 0
        # The ids of candidates that have no key, by their place.
        self.strangers: dict[int, str] = {}

    def another(self, rules: Filter, depth: int) -> Page:
        """An empty one for the same request."""
        other = copy(self)
        other._first_filter = rules
        other.start_again(depth)
        return other

    def choices(self, start: int) -> Iterator[Choice]:
        for place in range(start, len(self.items)):
            stranger = self.strangers.get(place) if self.items[place] < 0 else None
            yield Choice(self.items[place], self.scores[place], self.origins[place], stranger)

    def show(self, choices: Sequence[Choice]) -> None:
        """Make them all that it holds, and the page that was asked for."""
        self.start_again()
        self.first = 0
        for place, (key, score, origin, stranger) in enumerate(choices):
            self.items.append(key)
            self.scores.append(score)
            self.origins.append(origin)
            if stranger is not None:
                self.strangers[place] = stranger

    def fill(self, stages: Sequence[Stage]) -> None:
        for stage in stages:
            if not self.missing:
                break
            stage(self)

    def best_of(self, items: Int32s, scores: Floats) -> Int32s:
        """The places of as many as are missing, best first."""
        return top_places(scores, items, self.model.catalogue.id_rank, self.missing)

    def add(self, items: Int32s, scores: Floats, origins: Iterable[Origin]) -> None:
        self.items += items.tolist()
        self.scores += scores.tolist()
        self.origins += origins

    def add_best(
        self, items: Int32s, scores: Floats, origin: Origin, *, only: bool = False
    ) -> None:
        """Of allowed items, with their own scores. Boosted ones join them, unless `only`."""
        if self.boosts:
            self.add(*self._boosted(self.boosts, items, scores, origin, only))
            return
        chosen = self.best_of(items, scores)
        self.add(items[chosen], scores[chosen], [origin] * len(chosen))

    def add_below(self, items: Int32s, scores: Floats, origin: Origin) -> None:
        """The same, with scores that only continue the order. An item nobody has met is `new`."""
        if self.boosts:
            items, scores, origins = self._boosted(self.boosts, items, scores, origin, False)
        else:
            chosen = self.best_of(items, scores)
            items, scores, origins = items[chosen], scores[chosen], [origin] * len(chosen)
        if self.scores and len(items):
            scores += min(0.0, self.scores[-1] - _STEP_DOWN - scores[0])
        met = zip(origins, self.model.interactions_with(items).tolist(), strict=True)
        self.add(items, scores, [origin if count else Origin.NEW for origin, count in met])

    def _boosted(
        self, boosts: Boosts, items: Int32s, scores: Floats, origin: Origin, only: bool
    ) -> tuple[Int32s, Floats, list[Origin]]:
        own = len(items)
        if only:
            scores = boosts.applied(items, scores)
        else:
            items, scores = boosts.joined(items, scores, self.filter)
        chosen = self.best_of(items, scores)
        origins = [origin if at < own else Origin.BOOSTED for at in chosen.tolist()]
        return items[chosen], scores[chosen], origins
