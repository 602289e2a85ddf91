"""Lists: recommendations, similar items, and the best loved."""

from collections.abc import Callable

import numpy as np

from app.domain.arrays import Floats
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.model import Model
from app.engine.page import Entry, Page
from app.engine.predictions import AUTO
from app.engine.rating import FORMULAS, item_cosine
from app.engine.rules.filters import ListQuery
from app.engine.selection import Source

# In `auto` nearly every rating adds a trace. Below this share of the largest, it is no reason.
LEAST_REASON = 0.2


def recommend(model: Model, query: ListQuery) -> list[Entry]:
    page = Page(model, query)
    ratings, profile = model.ratings, page.profile
    if query.algorithm == AUTO:
        items, scores, sources, predicted = model.auto.rank(
            ratings, profile, page.allowed, model.catalogue.id_rank, query.depth
        )
        page.add(items, scores, sources.tolist())
        page.predicted = predicted.tolist()
        page.fill_with_new()
        return page.entries(_lifts(model, profile) if query.explain else None)
    formula = FORMULAS[query.algorithm]
    page.rank_exactly(lambda keys: formula.scores(ratings, model.tables, profile, keys).values)
    page.append_remaining_candidates()
    page.predicted = page.scores
    return page.entries(
        explain=lambda item: formula.terms(ratings, model.tables, profile, item).shares,
    )


def similar(model: Model, query: ListQuery, item_id: str) -> list[Entry]:
    """Neighbours; `auto` goes on with items of the same categories, then popular and new ones."""
    page = Page(model, query)
    ratings, item = model.ratings, model.item_key(item_id)
    if item is not None:
        page.allowed[item] = False
    if query.algorithm != AUTO:
        if item is not None:
            page.rank_exactly(lambda keys: item_cosine.neighbours(ratings, item, keys))
        return page.entries()
    if item is not None:
        items, scores = model.auto.similar(
            ratings, item, page.allowed, model.catalogue.id_rank, query.depth
        )
        page.add(items, scores, [Source.PERSONAL] * len(items))
        page.fill(lambda: _category_overlap(model, item), Source.POPULAR)
    page.fill(lambda: _rated_only(ratings, _relative_popularity(model)), Source.POPULAR)
    page.fill_with_new()
    return page.entries()


def best_loved(model: Model, query: ListQuery, source: Source) -> list[Entry]:
    """Of all time for Source.POPULAR, and of late for Source.TRENDING."""
    page = Page(model, query)
    measure = model.auto.trending if source is Source.TRENDING else model.auto.popular
    page.fill(lambda: _rated_only(model.ratings, measure(model.ratings)), source)
    page.fill_with_new()
    return page.entries()


def _lifts(model: Model, profile: Profile) -> Callable[[int], Floats]:
    contributions = model.auto.explainer(profile)

    def lifts(item: int) -> Floats:
        shares = contributions(item)
        return np.where(shares > LEAST_REASON * shares.max(initial=0), shares, np.nan)

    return lifts


def _rated_only(ratings: Ratings, scores: Floats) -> Floats:
    return np.where(ratings.by_item.size, scores, np.nan)


def _relative_popularity(model: Model) -> Floats:
    popular = model.auto.popular(model.ratings)
    return popular / (np.abs(popular).max(initial=0) or 1)


def _category_overlap(model: Model, item: int) -> Floats:
    """The Jaccard index of the categories, with popularity to break its many ties."""
    catalogue = model.catalogue
    categories = catalogue.record(item).categories
    shared = np.zeros(len(catalogue))
    for category in categories:
        shared[catalogue.in_category(category)] += 1
    shared[shared == 0] = np.nan
    overlap = shared / (catalogue.category_counts + len(categories) - shared)
    return overlap + _relative_popularity(model) / 1_000
