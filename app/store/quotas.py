"""The limit on one user's rows of a kind. Only inside the write's transaction is a count exact."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from sqlalchemy import bindparam, func, select

from app.domain import limits
from app.domain.errors import InvalidInput
from app.store.kind import ITEM, USER, Kind
from app.store.names import find
from app.store.packing import IDS_PER_PAGE, Query, as_json, is_wanted, paged
from app.store.records.items import ITEMS
from app.store.records.users import USERS
from app.store.transaction import Transaction


def check_additions(
    transaction: Transaction, kind: Kind, additions: Mapping[str, Collection[str]]
) -> None:
    """Refuses rows for these items, by user id, if they would take a user past the limit."""
    users, rows = find(transaction, USERS, additions), kind.table.c
    held = counts(transaction, kind, list(users.values()))
    for user_id, item_ids in additions.items():
        user = users.get(user_id, -1)
        before = held.get(user, 0)
        if before + len(item_ids) > limits.RATINGS_PER_USER:
            items = list(find(transaction, ITEMS, item_ids).values())
            same = select(func.count()).where(kind.live, rows[USER] == user, is_wanted(rows[ITEM]))
            replaced = transaction.session.run(same, wanted=as_json(items)).scalar_one()
            _check(kind, before, before + len(item_ids) - replaced)


def check_merge(transaction: Transaction, kind: Kind, source: int, target: int) -> None:
    each = counts(transaction, kind, [source, target])
    if sum(each.values()) > limits.RATINGS_PER_USER:
        rows = kind.table.c
        items = select(func.count(rows[ITEM].distinct()))
        both = items.where(rows[USER].in_([source, target]), kind.live)
        _check(kind, each.get(target, 0), transaction.session.run(both).scalar_one())


def counts(transaction: Transaction, kind: Kind, users: Sequence[int]) -> dict[int, int]:
    """Of the live rows of those users who have any."""
    found = dict[int, int]()
    for page in paged(users, IDS_PER_PAGE):
        found.update(transaction.session.page(_counts(kind), wanted=as_json(page)))
    return found


def changed_since(transaction: Transaction, kind: Kind, position: int) -> int:
    """How many rows, counted no further than the limit."""
    return int(transaction.session.run(_changed(kind), after=position).scalar_one())


@cache
def _counts(kind: Kind) -> Query:
    user = kind.table.c[USER]
    return select(user, func.count()).where(is_wanted(user), kind.live).group_by(user)


@cache
def _changed(kind: Kind) -> Query:
    position = kind.table.c.position
    rows = select(position).where(position > bindparam("after")).limit(limits.RATINGS_PER_USER)
    return select(func.count()).select_from(rows.subquery())


def _check(kind: Kind, before: int, after: int) -> None:
    """A user whom an earlier release let past the limit may still change what they have."""
    if after > max(before, limits.RATINGS_PER_USER):
        raise InvalidInput(
            f"user_id: a user may have at most {limits.RATINGS_PER_USER:,} {kind.name}; delete some"
        )
