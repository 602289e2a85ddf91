"""Merging a whole file of ratings, by the rule of `ratings.settle` for rows that carry a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from app.domain import limits
from app.domain.arrays import Int32s
from app.domain.errors import InvalidInput
from app.domain.rows import RatingRows
from app.store.schema import ITEMS, RATINGS, USERS, Table
from app.store.transaction import Transaction


@dataclass
class Merged:
    stored: int = 0
    unchanged: int = 0
    stale: int = 0


def merge_ratings(
    transaction: Transaction,
    user_ids: Sequence[str],
    item_ids: Sequence[str],
    chunks: Iterable[RatingRows],
) -> Merged:
    """The chunks' users and items index the ids, and no pair stands twice in them."""
    first_new_user = transaction.next_key(USERS)
    users, items = _keys(transaction, USERS, user_ids), _keys(transaction, ITEMS, item_ids)
    merged = Merged()
    for chunk in chunks:
        rows = RatingRows(users[chunk.users], items[chunk.items], chunk.values, chunk.times)
        rows = rows[np.argsort(rows.pairs(), kind="stable")]
        pairs = rows.pairs()
        stored = transaction.stored_ratings(pairs[rows.users < first_new_user].tolist())
        at = np.searchsorted(pairs, stored.pairs())
        rivals = rows[at]
        stale = rivals.times < stored.times
        unchanged = (rivals.times == stored.times) & (rivals.values == stored.values)
        replace(transaction, rivals[~stale & ~unchanged])
        new = np.ones(len(rows), np.bool_)
        new[at] = False
        transaction.session.append_ratings(rows[new], transaction.position)
        merged.stale += int(stale.sum())
        merged.unchanged += int(unchanged.sum())
        merged.stored += len(rows) - int((stale | unchanged).sum())
    _check_longest_profile(transaction)
    return merged


def replace(transaction: Transaction, rows: RatingRows) -> None:
    transaction.upsert_ratings(zip(*(column.tolist() for column in rows.columns), strict=True))


def _keys(transaction: Transaction, table: Table, ids: Sequence[str]) -> Int32s:
    return np.fromiter(map(transaction.ensure(table, ids).__getitem__, ids), np.int32, len(ids))


def _check_longest_profile(transaction: Transaction) -> None:
    most = limits.RATINGS_PER_USER
    if transaction.next_key(ITEMS) <= most:
        return
    user_id = transaction.session.run(
        f"SELECT id FROM {USERS} WHERE key IN (SELECT user_key FROM {RATINGS}"
        " GROUP BY user_key HAVING COUNT(thousandths) > :most) LIMIT 1",
        most=most,
    ).scalar()
    if user_id is not None:
        raise InvalidInput(
            f"user {user_id!r} would have more than {most:,} ratings, the most that one user may "
            "have; leave that user out, or check that --columns names user and item rightly"
        )
