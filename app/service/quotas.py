"""The limit on one user's ratings and dismissals, checked against the model before a write."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from app.domain import limits
from app.domain.errors import InvalidInput
from app.engine.model import Model
from app.store.ratings import Rating


def check_ratings(model: Model, ratings: Sequence[Rating]) -> None:
    if len(model.catalogue) + len(ratings) <= limits.RATINGS_PER_USER:
        return
    by_user: dict[str, set[str]] = defaultdict(set)
    for user_id, item_id, _, _ in ratings:
        by_user[user_id].add(item_id)
    for user_id, item_ids in by_user.items():
        profile = model.profile(user_id)
        if profile.size + len(item_ids) > limits.RATINGS_PER_USER:
            changed = np.isin(model.catalogue.keys(item_ids), profile.items).sum()
            _check(profile.size + len(item_ids) - int(changed), "ratings")


def check_merge(model: Model, source_id: str, target_id: str) -> None:
    _check(
        len(np.union1d(model.profile(source_id).items, model.profile(target_id).items)), "ratings"
    )
    _check(len(model.dismissed_by(source_id) | model.dismissed_by(target_id)), "dismissals")


def check_dismissal(model: Model, user_id: str, item_id: str) -> None:
    dismissed = model.dismissed_by(user_id)
    _check(len(dismissed) + (model.catalogue.key(item_id) not in dismissed), "dismissals")


def _check(count: int, what: str) -> None:
    if count > limits.RATINGS_PER_USER:
        raise InvalidInput(
            f"user_id: a user may have at most {limits.RATINGS_PER_USER:,} {what}; delete some"
        )
