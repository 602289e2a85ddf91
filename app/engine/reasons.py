"""Reasons: for a listed item, a share for each entry of the profile, or NaN where it is none."""

import numpy as np

from app.domain.arrays import Floats
from app.engine.data.interactions import are_liked
from app.engine.page import Page
from app.engine.rating.formula import Formula
from app.engine.selection import top_places
from app.engine.sources.similar import similarities

# A reason must be among this many of the listed item's similar items: about a page of them.
NEAR_NEIGHBOURS = 20


def liked_neighbours(page: Page, item: int) -> Floats:
    """The user's liked items among the item's own near neighbours, by their similarity."""
    model, profile = page.model, page.profile
    others, scores = similarities(model.fitted, model.live, item)
    near = top_places(scores, others, model.catalogue.id_rank, NEAR_NEIGHBOURS)
    _, own, found = np.intersect1d(profile.items, others[near], True, return_indices=True)
    shares = np.full(len(profile.items), np.nan)
    shares[own] = np.where(are_liked(profile.values[own], model.scale), scores[near][found], np.nan)
    return shares


def terms_of(formula: Formula, page: Page, item: int) -> Floats:
    return formula.terms(page.model.ratings, page.model.tables, page.profile, item).shares
