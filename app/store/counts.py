"""How many ratings a write would leave a user with."""

from collections.abc import Collection

from app.store.schema import ITEMS, RATINGS, USERS
from app.store.session import as_json
from app.store.transaction import Transaction


def count_items(transaction: Transaction, user_id: str, item_ids: Collection[str]) -> int:
    """Those that the user has rated, together with these."""
    session, count = transaction.session, len(item_ids)
    for user in transaction.find(USERS, [user_id]).values():
        count += session.run(
            f"SELECT COUNT(thousandths) FROM {RATINGS} WHERE user_key = :user AND item_key NOT IN"
            f" (SELECT CAST(value AS integer) FROM {session.WANTED} AS wanted)",
            user=user,
            wanted=as_json(list(transaction.find(ITEMS, item_ids).values())),
        ).scalar_one()
    return count
