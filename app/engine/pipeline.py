"""Every list: profile → sources → candidates → ranker → rules → page.

`rank` runs an algorithm's stages on a page, for serving and for `evaluate` alike. The filter goes
with the page, so every stage applies it before its cut.
"""

from typing import NotRequired, TypedDict

import numpy as np

from app.domain import times
from app.domain.attributes import Value
from app.engine import reasons
from app.engine.algorithms import ALGORITHM_TABLE, Predictor, by_factors
from app.engine.data.profile import Profile
from app.engine.data.user_events import NO_USER_EVENTS, UserEvents
from app.engine.item_fields import fields_of
from app.engine.model import Model
from app.engine.page import Page
from app.engine.predictions import held_to_scale, shown
from app.engine.query import ListQuery
from app.engine.rating.baseline import UNKNOWN_ITEM
from app.engine.rules.arrangement import arrange
from app.engine.sources.source import Origin


class Entry(TypedDict):
    item_id: str
    score: float | None
    predicted_rating: float
    source: str
    title: str | None
    attributes: NotRequired[dict[str, Value]]
    because: NotRequired[list[reasons.Reason]]


def recommend(model: Model, query: ListQuery) -> list[Entry]:
    return entries(rank(model, query, profile_for(model, query), events_for(model, query)))


def profile_for(model: Model, query: ListQuery) -> Profile:
    stored = model.profile(query.user_id)
    if not query.ratings:
        return stored
    keys = map(model.catalogue.key, query.ratings)
    known = [pair for pair in zip(keys, query.ratings.values(), strict=True) if pair[0] is not None]
    items, values = np.array(known, np.int32).reshape(-1, 2).T.copy()
    # They are the newest ratings there are, as if posted one after the other just now.
    moments = max(times.now(), model.ratings.latest) + np.arange(1, len(items) + 1)
    given = Profile(items, values, moments, len(query.ratings), sum(query.ratings.values()))
    return stored.overlaid(given)


def events_for(model: Model, query: ListQuery) -> UserEvents:
    stored = model.events_of(query.user_id) if model.events.count else NO_USER_EVENTS
    keys = (model.catalogue.key(item_id) for item_id, _ in query.events)
    known = [
        (key, kind) for key, (_, kind) in zip(keys, query.events, strict=True) if key is not None
    ]
    if not known:
        return stored
    items, types = zip(*known, strict=True)
    return stored.followed_by(items, types, max(times.now(), model.live.log.now) + 1)


def rank(
    model: Model, query: ListQuery, profile: Profile, events: UserEvents = NO_USER_EVENTS
) -> Page:
    page = Page(model, query, profile, events)
    algorithm = ALGORITHM_TABLE[query.algorithm]
    if query.has_rules:
        arrange(page, algorithm.stages(query), personal=algorithm.is_personal)
    else:
        page.fill(algorithm.stages(query))
    return page


def entries(page: Page) -> list[Entry]:
    model, query, first = page.model, page.query, page.first
    algorithm, for_user = ALGORITHM_TABLE[query.algorithm], query.similar_to is None
    keys, scores = page.items[first:], shown(page.scores[first:])
    if not (for_user and algorithm.scores_are_ratings):
        raw = shown(_predicted(page, keys))
    else:  # A rule may have changed a score, or have placed an item without one.
        raw = shown(_predicted(page, keys, algorithm.predict)) if query.has_rules else scores
    ids, title_of = model.catalogue.ids, model.catalogue.title_of
    listed: list[Entry] = [
        {
            "item_id": page.strangers[place] if key == UNKNOWN_ITEM else ids[key],
            "score": score,
            "predicted_rating": rating,
            "source": origin,
            "title": title_of(key),
        }
        for place, key, score, rating, origin in zip(
            range(first, first + len(keys)),
            keys,
            scores,
            held_to_scale(model, page.profile, keys, raw),
            page.origins[first:],
            strict=True,
        )
    ]
    if query.explain:
        explainers = {Origin.PERSONAL.value: algorithm.explain, Origin.TOGETHER: reasons.in_cart}
        for entry, key in zip(listed, keys, strict=True):
            explain = explainers.get(entry["source"])
            entry["because"] = reasons.named(page, explain(page, key)) if explain else []
    if query.fields:
        for entry, key in zip(listed, keys, strict=True):
            known = key != UNKNOWN_ITEM
            entry["attributes"] = (
                fields_of(model.catalogue.record(key), query.fields) if known else {}
            )
    return listed


def _predicted(page: Page, keys: list[int], predict: Predictor | None = None) -> list[float]:
    items = np.array(keys, np.int32)
    if not page.strangers and predict is None:
        raw = by_factors(page.request, items)
    else:
        raw, known = np.full(len(items), np.nan), items != UNKNOWN_ITEM
        if predict is None:
            raw[known] = by_factors(page.request, items[known])
        elif known.any():
            raw[known] = predict(page.model, page.profile, items[known])[0]
    values: list[float] = raw.tolist()
    return values
