"""Reasons: the user's own items that led to a listed one."""

from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.domain.scale import THOUSANDTHS
from app.engine.compiled import kernel, wide
from app.engine.data.event_types import priors
from app.engine.data.interactions import LIKED, Strengths
from app.engine.hashing import empty_table, place_of
from app.engine.page import Page
from app.engine.rating.formula import Formula
from app.engine.selection import top_places
from app.engine.sources.similar import similarities
from app.engine.text.search import likeness

REASONS = 3
# A reason must be among this many of the listed item's similar items: about a page of them.
NEAR_NEIGHBOURS = 20


class Reason(TypedDict):
    item_id: str
    rating: NotRequired[float]
    type: NotRequired[str]


class Shares(NamedTuple):
    """How much each of these items counts as a reason. NaN is not at all."""

    items: Int32s
    values: Floats


def liked_neighbours(page: Page, item: int) -> Shares:
    """The user's liked items among the item's own near neighbours, by their similarity.

    An item that the user is coming back to is its own first reason.
    """
    model, history = page.model, page.request.history
    others, scores, _ = similarities(model.fitted, model.live, model.texts, item)
    near = top_places(scores, others, model.catalogue.id_rank, NEAR_NEIGHBOURS)
    own = history.items, history.strengths, page.events.items
    return Shares(*_liked(item, others, scores, near, *own))


@kernel
def _liked(
    item: int,
    others: Int32s,
    scores: Floats,
    near: Int32s,
    own: Int32s,
    strengths: Strengths,
    with_events: Int32s,
) -> tuple[Int32s, Floats]:
    """The fields of `Shares`. `near` are places in `others`."""
    table = empty_table(4 * len(near) + 1)
    merits, items, values = np.zeros(len(table)), np.empty(len(own), np.int32), np.empty(len(own))
    for at in near:
        place = place_of(table, wide(others[at]))
        table[place], merits[place] = others[at], scores[at]
    returns, found = False, 0
    for other in with_events:
        returns |= other == item
    for entry in range(len(own)):
        merit = 2.0 if returns and own[entry] == item else merits[place_of(table, wide(own[entry]))]
        items[found], values[found] = own[entry], merit
        found += merit > 0 and strengths[entry] >= LIKED
    return items[:found], values[:found]


def in_cart(page: Page, item: int) -> Shares:
    """The cart's items, by their link to this one, or else by their text."""
    fitted, items = page.model.fitted, np.unique(page.model.catalogue.keys(page.query.cart))
    table = fitted.tables["baskets" if fitted.shape.events else "rp3beta"]
    links = [weights[others == item].sum() for others, weights in map(table.of_item, items)]
    alike = likeness(page.model.texts.index, np.array([item], np.int32), items).sum(axis=(1, 2))
    merits = np.array(links if any(links) else alike, np.float64)
    return Shares(items, np.where(merits, merits, np.nan))


def terms_of(formula: Formula, page: Page, item: int) -> Shares:
    model, profile = page.model, page.profile
    return Shares(profile.items, formula.terms(model.ratings, model.tables, profile, item).shares)


def named(page: Page, shares: Shares) -> list[Reason]:
    """The best few. A hidden item is never named."""
    catalogue, items = page.model.catalogue, shares.items
    if not len(items):
        return []
    values = np.where(catalogue.hidden[items], np.nan, shares.values)
    return [
        _reason(page, item)
        for item in items[top_places(values, items, catalogue.id_rank, REASONS)].tolist()
    ]


def _reason(page: Page, item: int) -> Reason:
    item_id, profile, events = page.model.catalogue.ids[item], page.profile, page.events
    if item_id in page.query.cart:
        return {"item_id": item_id, "type": "cart"}
    if len(ratings := profile.values[profile.items == item]):
        return {"item_id": item_id, "rating": int(ratings[0]) / THOUSANDTHS}
    types = events.types[events.items == item]
    strongest = types[priors(events.type_names).worths[types].argmax()]
    return {"item_id": item_id, "type": events.type_names[strongest]}
