"""Writes of ratings, and the rule for which of two stands."""

from collections.abc import Sequence
from typing import NamedTuple

from app.domain import times
from app.domain.errors import Conflict
from app.domain.rows import ABSENT
from app.domain.scale import THOUSANDTHS, Scale
from app.store.schema import ITEMS, RATINGS, USERS, WATERMARK
from app.store.transaction import Pair, Timed, Transaction

# User id, item id, thousandths, and a time or None for "on arrival".
Rating = tuple[str, str, int, int | None]
Keyed = tuple[int, int, int, int | None]


class Outcome(NamedTuple):
    accepted: int
    stale: int


def check_scale(transaction: Transaction, ratings: Sequence[Rating]) -> None:
    """Another process may have changed the scale since the request was let in."""
    scale = transaction.changes.scale
    for _, _, value, _ in ratings:
        if not scale.low <= value <= scale.high:
            scale.thousandths(value / THOUSANDTHS)


def rate(transaction: Transaction, batches: Sequence[Sequence[Rating]]) -> list[Outcome]:
    """Several requests in one go, as if one after the other."""
    users = transaction.ensure(USERS, [row[0] for batch in batches for row in batch])
    items = transaction.ensure(ITEMS, [row[1] for batch in batches for row in batch])
    keyed = [[(users[u], items[i], value, time) for u, i, value, time in b] for b in batches]
    return settle(transaction, keyed)


def delete_rating(transaction: Transaction, user_id: str, item_id: str, time: int | None) -> None:
    if users := transaction.find(USERS, [user_id]):
        item = transaction.ensure(ITEMS, [item_id])[item_id]
        settle(transaction, [[(users[user_id], item, ABSENT, time)]])


def settle(transaction: Transaction, batches: Sequence[Sequence[Keyed]]) -> list[Outcome]:
    """A timed write loses to a later one. One with no time is stamped so that it wins."""
    stored = transaction.stored_ratings([row[0] << 32 | row[1] for b in batches for row in b])
    standing = dict(zip(stored.pairs().tolist(), stored.times.tolist(), strict=True))
    winners: dict[Pair, Timed] = {}
    outcomes, arrival = [], times.now()
    for batch in batches:
        stale, arrival = 0, arrival + 1
        for user, item, value, time in batch:
            pair = user << 32 | item
            latest = standing.get(pair, times.NO_TIME)
            if time is None:
                time = max(arrival, latest)
            if time < latest:
                stale += 1
            else:
                standing[pair], winners[user, item] = time, (value, time)
        outcomes.append(Outcome(len(batch) - stale, stale))
    transaction.put_ratings(winners)
    return outcomes


def set_scale(transaction: Transaction, scale: Scale) -> bool:
    """Whether that changed it."""
    old = transaction.changes.scale
    if scale == old:
        return False
    if scale.low > old.low or scale.high < old.high:
        low, high = transaction.session.run(
            f"SELECT MIN(thousandths), MAX(thousandths) FROM {RATINGS}"
        ).one()
        if low is not None and (low < scale.low or high > scale.high):
            raise Conflict(
                f"the scale {scale} would strand stored ratings, which run from "
                f"{low / THOUSANDTHS:g} to {high / THOUSANDTHS:g}; choose a scale that holds them"
            )
    transaction.session.run(
        f"UPDATE {WATERMARK} SET scale_low = :low, scale_high = :high",
        low=scale.low,
        high=scale.high,
    )
    transaction.changes.scale = scale
    return True
