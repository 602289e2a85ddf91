"""Between outside ids and keys, for users, items, placements and the types of event.

Their tables start with the columns `key` and `id`. The key of a user or an item is never reused:
an erased user and a deleted item keep their row, with no id.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import count, zip_longest

import orjson
from sqlalchemy import func, select

from app.store.kind import Kind
from app.store.packing import IDS_PER_PAGE, JsonRows, Lookup, Query, as_json, paged, values_of
from app.store.session import Session
from app.store.transaction import Transaction


def find(transaction: Transaction, kind: Kind, ids: Iterable[str]) -> dict[str, int]:
    """The keys of those that exist."""
    return find_each(transaction, {kind: ids})[0]


def ensure(transaction: Transaction, kind: Kind, ids: Iterable[str]) -> dict[str, int]:
    """The keys, creating those that are missing."""
    return ensure_each(transaction, {kind: ids})[0]


def find_each(transaction: Transaction, ids: Mapping[Kind, Iterable[str]]) -> list[dict[str, int]]:
    """`find` for several kinds in one statement, since round trips are most of a small write."""
    found: list[dict[str, int]] = [{} for _ in ids]
    names = [kind.name for kind in ids]
    pages = (paged(list(dict.fromkeys(wanted)), IDS_PER_PAGE) for wanted in ids.values())
    for wanted in zip_longest(*pages, fillvalue=()):
        parameters = dict(zip(names, map(as_json, wanted), strict=True))
        answers = transaction.session.run(_by_id(*ids), **parameters).one()
        for keys, rows in zip(found, answers, strict=True):
            keys.update(orjson.loads(rows or "[]"))
    return found


def ensure_each(
    transaction: Transaction, ids: Mapping[Kind, Iterable[str]]
) -> list[dict[str, int]]:
    wanted = {kind: dict.fromkeys(given) for kind, given in ids.items()}
    found = find_each(transaction, wanted)
    for (kind, names), keys in zip(wanted.items(), found, strict=True):
        if len(keys) < len(names):
            complete(transaction, kind, names, keys)
    return found


def complete(
    transaction: Transaction, kind: Kind, ids: Iterable[str], keys: dict[str, int]
) -> None:
    """Creates the ids that `find` did not find, and adds them to its answer."""
    if missing := list(dict.fromkeys(name for name in ids if name not in keys)):
        first, rest = next_key(transaction.session, kind), _defaults(kind)
        transaction.put(kind, [(*row, *rest) for row in enumerate(missing, first)], new=True)
        keys.update(zip(missing, count(first)))


def forget(transaction: Transaction, kind: Kind, key: int) -> None:
    transaction.put(kind, [(key, None, *_defaults(kind))])
    transaction.has_removed_ids = True
    transaction.set_site(erased_at=transaction.position)


def next_key(session: Session, kind: Kind) -> int:
    highest: int | None = session.run(_highest_key(kind)).scalar()
    return 0 if highest is None else highest + 1


def _defaults(kind: Kind) -> list[object]:
    defaults = (getattr(column.default, "arg", None) for column in kind.columns[2:])
    return [default(None) if callable(default) else default for default in defaults]


@cache
def _by_id(*kinds: Kind) -> Query:
    answers = []
    for kind in kinds:
        table, wanted = kind.table, values_of(kind.name)
        found = Lookup(wanted, table, table.c.id == wanted.c.value)
        answers.append(select(JsonRows(table.c.id, table.c.key)).select_from(found))
    return select(*(answer.scalar_subquery() for answer in answers))


@cache
def _highest_key(kind: Kind) -> Query:
    return select(func.max(kind.table.c.key))
