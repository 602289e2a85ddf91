"""Between outside ids and keys, for users and for items.

Their tables start with the columns `key` and `id`. Keys are never reused: an erased user and a
deleted item keep their row, with no id.
"""

from collections.abc import Iterable
from functools import cache

from sqlalchemy import func, select

from app.store.kind import Kind
from app.store.packing import IDS_PER_PAGE, Query, as_json, is_wanted, paged
from app.store.transaction import Transaction


def find(transaction: Transaction, kind: Kind, ids: Iterable[str]) -> dict[str, int]:
    """The keys of those that exist."""
    found = dict[str, int]()
    for page in paged(list(ids), IDS_PER_PAGE):
        found.update(transaction.session.page(_by_id(kind), wanted=as_json(page)))
    return found


def ensure(transaction: Transaction, kind: Kind, ids: Iterable[str]) -> dict[str, int]:
    """The keys, creating those that are missing."""
    wanted = dict.fromkeys(ids)
    keys = find(transaction, kind, wanted)
    if len(keys) < len(wanted):
        missing, first = [name for name in wanted if name not in keys], next_key(transaction, kind)
        rest = _defaults(kind)
        transaction.put(kind, [(*row, *rest) for row in enumerate(missing, first)], new=True)
        keys.update(zip(missing, range(first, first + len(missing)), strict=True))
    return keys


def forget(transaction: Transaction, kind: Kind, key: int) -> None:
    transaction.put(kind, [(key, None, *_defaults(kind))])
    transaction.set_site(erased_at=transaction.position)


def next_key(transaction: Transaction, kind: Kind) -> int:
    highest: int | None = transaction.session.run(_highest_key(kind)).scalar()
    return 0 if highest is None else highest + 1


def _defaults(kind: Kind) -> list[object]:
    return [getattr(column.default, "arg", None) for column in kind.columns[2:]]


@cache
def _by_id(kind: Kind) -> Query:
    return select(kind.table.c.id, kind.table.c.key).where(is_wanted(kind.table.c.id))


@cache
def _highest_key(kind: Kind) -> Query:
    return select(func.max(kind.table.c.key))
