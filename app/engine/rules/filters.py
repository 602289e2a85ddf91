"""What a list is asked for, and which items that lets in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.domain import times
from app.domain.arrays import Bools, Int32s
from app.engine.data.profile import Profile
from app.engine.model import Model


@dataclass(slots=True)
class ListQuery:
    algorithm: str = "auto"
    user_id: str | None = None
    k: int = 10
    offset: int = 0
    category: Sequence[str] = ()
    require_category: Sequence[str] = ()
    exclude: Sequence[str] = ()
    explain: bool = False
    include_rated: bool = False
    min_ratings: int | None = None
    candidates: Sequence[str] | None = None
    # Ratings that count for this list alone: item id to thousandths, oldest first.
    ratings: Mapping[str, int] | None = None

    @property
    def depth(self) -> int:
        return self.offset + self.k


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


def allowed_items(model: Model, query: ListQuery, profile: Profile) -> Bools:
    catalogue = model.catalogue
    allowed = model.visible.copy()

    def keep_only(*groups: Int32s) -> None:
        inside = np.zeros(len(allowed), np.bool_)
        for keys in groups:
            inside[keys] = True
        np.logical_and(allowed, inside, out=allowed)

    if query.candidates is not None:
        keep_only(catalogue.keys(query.candidates))
    if query.category:
        keep_only(*map(catalogue.in_category, set(query.category)))
    for category in set(query.require_category):
        keep_only(catalogue.in_category(category))
    if query.exclude:
        allowed[catalogue.keys(query.exclude)] = False
    if dismissed := model.dismissed_by(query.user_id):
        allowed[list(dismissed)] = False
    if not query.include_rated:
        allowed.put(profile.items, False)
    return allowed


def unknown_candidates(model: Model, query: ListQuery) -> set[str]:
    """The candidates that do not exist here and that no filter rules out."""
    if query.candidates is None or query.category or query.require_category:
        return set()
    unknown = {item_id for item_id in query.candidates if model.item_key(item_id) is None}
    dismissed = (model.catalogue.vocabulary.ids[key] for key in model.dismissed_by(query.user_id))
    rated = () if query.include_rated else query.ratings or ()
    return unknown.difference(query.exclude, dismissed, rated)
