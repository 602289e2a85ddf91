"""Dismissals: the items that a user is not interested in."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Integer, bindparam, func, select

from app.domain import limits
from app.domain.changes import Changes
from app.store.kind import ITEM, USER, Kind, record_table
from app.store.names import ensure_each, find_each
from app.store.quotas import check_additions
from app.store.records.items import ITEMS
from app.store.records.users import USERS
from app.store.session import Page
from app.store.transaction import Transaction

_table = record_table(
    "slopeone_dismissals",
    Column(USER, Integer, primary_key=True),
    Column(ITEM, Integer, primary_key=True),
    Column("active", Boolean, nullable=False),
    rowid=False,
)
_is_users = _table.c[USER] == bindparam("user")
_COUNT = select(func.count()).where(_is_users, _table.c.active)
_IS_ACTIVE = select(_table.c.active).where(_is_users, _table.c[ITEM] == bindparam("item"))


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.dismissals = {(user, item): bool(on) for page in pages for user, item, on in page}


def _merge(transaction: Transaction, rows: Page) -> None:
    transaction.put(DISMISSALS, rows)


DISMISSALS = Kind("dismissals", _table, 100_000, _learn, _merge, _table.c.active, limited=True)


def dismiss(transaction: Transaction, user_id: str, item_id: str) -> None:
    users, items = ensure_each(transaction, {USERS: [user_id], ITEMS: [item_id]})
    user, item = users[user_id], items[item_id]
    if transaction.session.run(_COUNT, user=user).scalar_one() >= limits.RATINGS_PER_USER:
        check_additions(transaction, DISMISSALS, {user_id: [item_id]})
    transaction.put(DISMISSALS, [(user, item, True)])


def undo_dismissal(transaction: Transaction, user_id: str, item_id: str) -> bool:
    """Whether there was one."""
    users, items = find_each(transaction, {USERS: [user_id], ITEMS: [item_id]})
    user, item = users.get(user_id), items.get(item_id)
    active = bool(transaction.session.run(_IS_ACTIVE, user=user, item=item).scalar())
    if active:
        transaction.put(DISMISSALS, [(user, item, False)])
    return active
