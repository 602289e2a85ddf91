"""Writes that concern a whole user: dismissals, erasure and merging."""

from app.store.ratings import Keyed, settle
from app.store.schema import DISMISSALS, ITEMS, RATINGS, USERS, WATERMARK
from app.store.transaction import Transaction


def dismiss(transaction: Transaction, user_id: str, item_id: str, *, active: bool) -> None:
    keys = transaction.ensure if active else transaction.find
    users, items = keys(USERS, [user_id]), keys(ITEMS, [item_id])
    if users and items:
        transaction.put_dismissals({(users[user_id], items[item_id]): active})


def erase(transaction: Transaction, user_id: str) -> None:
    """The id must soon be out of the files too, also where a merge has removed it already."""
    transaction.session.run(f"UPDATE {WATERMARK} SET demanded_at = position")
    for user in transaction.find(USERS, [user_id]).values():
        _remove(transaction, user)


def merge(transaction: Transaction, source_id: str, target_id: str) -> None:
    """The source's deletions stay behind: undoing a guest's click must not cost a real rating."""
    session = transaction.session
    for source in transaction.find(USERS, [source_id]).values():
        own = "WHERE user_key = :user AND"
        ratings = session.select(
            "item_key, thousandths, microseconds",
            f"{RATINGS} {own} thousandths IS NOT NULL",
            user=source,
        )
        dismissed = session.select("item_key", f"{DISMISSALS} {own} active", user=source)
        if ratings or dismissed:
            target = transaction.ensure(USERS, [target_id])[target_id]
            moved: list[Keyed] = [(target, item, value, time) for item, value, time in ratings]
            settle(transaction, [moved])
            transaction.put_dismissals({(target, item): True for (item,) in dismissed})
        _remove(transaction, source)


def _remove(transaction: Transaction, user: int) -> None:
    transaction.remove_rows_of(USERS, user)
    transaction.put_users({user: None})
