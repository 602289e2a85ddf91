"""A list in the making: ranked from the top, then cut to the page that was asked for."""

import math
from collections.abc import Callable
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from app.domain.arrays import Bools, Floats, Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.data.ratings import Ratings
from app.engine.model import Model
from app.engine.predictions import held_to_scale, shown
from app.engine.rating.baseline import UNKNOWN_ITEM
from app.engine.rules.filters import ListQuery, allowed_items, profile_for, unknown_candidates
from app.engine.selection import Source, best

REASONS = 3
# By default an item needs one rater for every 50 users, and at most 20, to rank among the first.
USERS_PER_RATER = 50
MOST_RATERS_NEEDED = 20
# Keeps a fallback's scores below those before it by more than a tie.
_STEP_DOWN = 1e-6
_SOURCE_NAMES = [source.name.lower() for source in Source]


class Reason(TypedDict):
    item_id: str
    rating: float


class Entry(TypedDict):
    item_id: str
    score: float | None
    predicted_rating: float
    source: str
    title: str | None
    because: NotRequired[list[Reason]]


def default_min_ratings(ratings: Ratings) -> int:
    return min(math.ceil(ratings.active_users / USERS_PER_RATER), MOST_RATERS_NEEDED)


def rank_by_formula(
    ratings: Ratings,
    score: Callable[[Int32s], Floats],
    allowed: Bools,
    id_rank: Int32s,
    count: int,
    min_ratings: int | None = None,
) -> tuple[Int32s, Floats]:
    """Items with fewer than `min_ratings` raters come last, and are scored only if need be."""
    needed = default_min_ratings(ratings) if min_ratings is None else min_ratings
    keys = ratings.rated[allowed.take(ratings.rated)]
    proven = ratings.by_item.size.take(keys) >= needed

    def top(items: Int32s, count: int) -> tuple[Int32s, Floats]:
        scores = score(items)
        chosen = best(scores, np.ones(len(items), np.bool_), id_rank.take(items), count)
        return items[chosen], scores[chosen]

    items, scores = top(keys[proven], count)
    if len(items) == count or proven.all():
        return items, scores
    rest, later = top(keys[~proven], count - len(items))
    return np.append(items, rest), np.append(scores, later)


class Page:
    def __init__(self, model: Model, query: ListQuery) -> None:
        self.model, self.query = model, query
        self.profile = profile_for(model, query)
        self.allowed = allowed_items(model, query, self.profile)
        self.items: list[int] = []
        self.scores: list[float] = []
        self.sources: list[int] = []
        # Ratings for the first items, where ranking has already worked them out.
        self.predicted: list[float] = []
        self.strangers: dict[int, str] = {}

    @property
    def missing(self) -> int:
        return self.query.depth - len(self.items)

    def add(self, items: Int32s, scores: Floats, sources: list[int]) -> None:
        self.items += items.tolist()
        self.scores += scores.tolist()
        self.sources += sources
        if self.missing:
            self.allowed[items] = False

    def rank_exactly(self, score: Callable[[Int32s], Floats]) -> None:
        model, query = self.model, self.query
        items, scores = rank_by_formula(
            model.ratings,
            score,
            self.allowed,
            model.catalogue.id_rank,
            query.depth,
            query.min_ratings,
        )
        self.add(items, scores, [Source.PERSONAL] * len(items))

    def fill(self, measure: Callable[[], Floats], source: Source) -> None:
        if not self.missing:
            return
        all_scores = measure()
        items = best(all_scores, self.allowed, self.model.catalogue.id_rank, self.missing)
        scores = all_scores[items]
        if self.scores and len(items):
            scores += min(0.0, self.scores[-1] - _STEP_DOWN - scores[0])
        rated = self.model.ratings.by_item.size[items].tolist()
        self.add(items, scores, [source if count else Source.NEW for count in rated])

    def fill_with_new(self) -> None:
        if self.query.candidates is None:
            self.fill(lambda: np.zeros(len(self.allowed)), Source.NEW)
        else:
            self.append_remaining_candidates()

    def append_remaining_candidates(self) -> None:
        """Those with no evidence, and unknown ones, come last: by id, and with no score."""
        if self.query.candidates is None or not self.missing:
            return
        ids, counts = self.model.catalogue.ids, self.model.ratings.by_item.size
        remaining = [(ids[key], key) for key in np.flatnonzero(self.allowed).tolist()]
        remaining += [(name, UNKNOWN_ITEM) for name in unknown_candidates(self.model, self.query)]
        for item_id, key in sorted(remaining)[: self.missing]:
            self.strangers[len(self.items)] = item_id
            self.items.append(key)
            self.scores.append(math.nan)
            self.sources.append(Source.POPULAR if key >= 0 and counts[key] else Source.NEW)

    def entries(self, explain: Callable[[int], Floats] | None = None) -> list[Entry]:
        model, first = self.model, self.query.offset
        keys, raw = self.items[first:], self.predicted[first:]
        if len(raw) < len(keys):
            raw += self._predict(np.array(keys[len(raw) :], np.int32)).tolist()
        ids, records = model.catalogue.ids, model.catalogue.entries
        entries: list[Entry] = [
            {
                "item_id": self.strangers[place] if key == UNKNOWN_ITEM else ids[key],
                "score": score,
                "predicted_rating": rating,
                "source": _SOURCE_NAMES[self.sources[place]],
                "title": records[key].title if key in records else None,
            }
            for place, key, score, rating in zip(
                range(first, first + len(keys)),
                keys,
                shown(self.scores[first:]),
                held_to_scale(model, self.profile, keys, shown(raw)),
                strict=True,
            )
        ]
        if self.query.explain:
            for entry, key in zip(entries, keys, strict=True):
                explained = explain is not None and entry["score"] is not None
                entry["because"] = self._reasons(explain(key)) if explain and explained else []
        return entries

    def _predict(self, items: Int32s) -> Floats:
        model = self.model
        if not self.strangers:
            return model.auto.predict(model.ratings, self.profile, items)[0]
        raw, known = np.full(len(items), np.nan), items != UNKNOWN_ITEM
        raw[known] = model.auto.predict(model.ratings, self.profile, items[known])[0]
        return raw

    def _reasons(self, shares: Floats) -> list[Reason]:
        """A hidden item is never named."""
        catalogue, (items, values, *_) = self.model.catalogue, self.profile
        chosen = best(shares, ~catalogue.hidden[items], catalogue.id_rank[items], REASONS)
        return [
            {"item_id": catalogue.ids[items[at]], "rating": int(values[at]) / THOUSANDTHS}
            for at in chosen
        ]
