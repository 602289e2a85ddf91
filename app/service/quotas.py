"""The limit on one user's ratings and dismissals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from app.domain import limits
from app.domain.errors import InvalidInput
from app.engine.model import Model
from app.store.counts import count_items
from app.store.ratings import Outcome, Rating, check_scale, rate
from app.store.transaction import Transaction


def near_the_limit(model: Model, ratings: Sequence[Rating], queued: int) -> dict[str, set[str]]:
    """The items by user, of those users whom these and the writes under way could take past it."""
    # One batch more, for what another instance may be storing.
    room = limits.RATINGS_PER_USER - queued - limits.BATCH_ROWS
    by_user: dict[str, set[str]] = defaultdict(set)
    if len(model.catalogue) + len(ratings) > room:
        for user_id, item_id, _, _ in ratings:
            by_user[user_id].add(item_id)
    return {
        user_id: item_ids
        for user_id, item_ids in by_user.items()
        if model.profile_size(user_id) + len(item_ids) > room
    }


def rate_counting(
    transaction: Transaction, ratings: Sequence[Rating], near: dict[str, set[str]]
) -> Outcome:
    """Only inside the transaction is the count exact."""
    for user_id, item_ids in near.items():
        _check(count_items(transaction, user_id, item_ids), "ratings")
    check_scale(transaction, ratings)
    return rate(transaction, [ratings])[0]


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
