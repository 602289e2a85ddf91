"""Erasing and merging users, and deleting items: writes that reach every kind of record."""

from sqlalchemy import select

from app.domain import times
from app.domain.errors import Conflict
from app.store.kind import ITEM, USER, Kind
from app.store.names import ensure, find, forget
from app.store.quotas import check_merge
from app.store.records.erasures import remember_erasure
from app.store.records.items import ITEMS
from app.store.records.ratings import RATINGS, latest_time
from app.store.records.users import USERS
from app.store.registry import KINDS
from app.store.session import Page
from app.store.transaction import Transaction


def erase_user(transaction: Transaction, user_id: str) -> bool:
    """Whether there was such a user. If not, an import could still bring them, so it counts."""
    user, moment = find(transaction, USERS, [user_id]).get(user_id), times.now()
    if user is not None:
        # A caller's clock may be ahead of ours.
        moment = max(moment, latest_time(transaction, user))
        _remove(transaction, USERS, USER, user)
    remember_erasure(transaction, user_id, moment)
    # The id must soon be out of the files too, also where a merge has removed it already.
    transaction.set_site(demanded_at=transaction.position)
    return user is not None


def merge_users(transaction: Transaction, source_id: str, target_id: str) -> None:
    """The source's deletions stay behind: undoing a guest's click must not cost a real rating."""
    users = find(transaction, USERS, [source_id, target_id])
    if source_id not in users:
        return
    source, kinds = users[source_id], _having(USER)
    for kind in kinds:
        if kind.limited and target_id in users:
            check_merge(transaction, kind, source, users[target_id])
    for kind in kinds:
        for rows in kind.live_rows_of(transaction.session, source):
            if target_id not in users:
                users |= ensure(transaction, USERS, [target_id])
            if kind.merge:
                kind.merge(transaction, _given_to(users[target_id], kind, rows))
    _remove(transaction, USERS, USER, source)


def delete_item(transaction: Transaction, item_id: str, *, with_ratings: bool) -> bool:
    """Whether the item existed: it was in the catalogue or had a rating."""
    item = find(transaction, ITEMS, [item_id]).get(item_id)
    if item is None:
        return False
    ratings = select(RATINGS.table).where(RATINGS.table.c[ITEM] == item, RATINGS.live)
    state = select(ITEMS.table.c.listed, ratings.exists()).where(ITEMS.table.c.key == item)
    listed, rated = transaction.session.run(state).one()
    if rated and not with_ratings:
        raise Conflict(
            'the item has ratings; set "hidden": true to keep it out of lists, or add '
            "delete_ratings=true to delete them with it"
        )
    _remove(transaction, ITEMS, ITEM, item)
    return bool(listed or rated)


def _having(column: str) -> list[Kind]:
    return [kind for kind in KINDS if column in kind.table.c]


def _remove(transaction: Transaction, owners: Kind, column: str, key: int) -> None:
    for kind in _having(column):
        transaction.remove(kind, column, key)
    forget(transaction, owners, key)


def _given_to(user: int, kind: Kind, rows: Page) -> Page:
    place = kind.table.c.keys().index(USER)
    for row in rows:
        row[place] = user
    return rows
