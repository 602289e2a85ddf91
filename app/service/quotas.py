"""Sparing most writes the count of a user's ratings, by what the model already knows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from app.domain import limits
from app.engine.model import Model
from app.store.quotas import changed_since
from app.store.records.ratings import RATINGS, Rating
from app.store.transaction import Transaction


def near_the_limit(model: Model, transaction: Transaction, ratings: Sequence[Rating]) -> set[str]:
    """At least those users whom these ratings would take past it."""
    room = limits.RATINGS_PER_USER - len(ratings) - _unknown_to(model, transaction)
    if len(model.catalogue) <= room:
        return set()
    return {user for user in {row[0] for row in ratings} if model.profile_size(user) > room}


def items_of(user_ids: set[str], ratings: Iterable[Rating]) -> dict[str, set[str]]:
    by_user: dict[str, set[str]] = defaultdict(set)
    for user_id, item_id, _, _ in ratings:
        if user_id in user_ids:
            by_user[user_id].add(item_id)
    return by_user


def _unknown_to(model: Model, transaction: Transaction) -> int:
    """How many stored ratings the model may lack, from other instances or this transaction."""
    if model.mark == transaction.previous:
        return len(transaction.written[RATINGS])
    if model.mark.position < transaction.previous.position:
        return changed_since(transaction, RATINGS, model.mark.position)
    return limits.RATINGS_PER_USER
