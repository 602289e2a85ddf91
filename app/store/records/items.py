"""Items, and the catalogue's entries for them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import orjson
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, select

from app.domain import times
from app.domain.changes import Changes
from app.domain.items import ItemRecord, ItemUpdate
from app.store.kind import Kind, record_table
from app.store.names import next_key
from app.store.packing import as_json, is_wanted, paged
from app.store.session import Page
from app.store.transaction import Transaction


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.items = {row[0]: item_record(row) for page in pages for row in page}


ITEMS = Kind(
    "items",
    record_table(
        "slopeone_items",
        Column("key", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, unique=True),
        Column("title", Text),
        Column("categories", Text, nullable=False, default="[]"),
        Column("hidden", Boolean, nullable=False, default=False),
        Column("listed", Boolean, nullable=False, default=False),
        Column("published_at", BigInteger, nullable=False, default=times.now),
        Column("description", Text),
        Column("attributes", Text),
        Column("hidden_by_sync", Boolean, nullable=False, default=False),
    ),
    # An entry at every limit takes 200 KB.
    1_000,
    _learn,
)
_BY_ID = select(*ITEMS.columns).where(is_wanted(ITEMS.table.c.id))


def item_record(row: Sequence[Any]) -> ItemRecord:
    key, item_id, title, categories, hidden, listed, published_at, description, attributes, _ = row
    if not listed:
        return ItemRecord(key, item_id, published_at=published_at if item_id else times.NO_TIME)
    packed = (description or "").encode(), attributes or ""
    return ItemRecord(
        key, item_id, title, _categories(categories), bool(hidden), True, published_at, *packed
    )


def _row(item: ItemRecord, by_sync: bool) -> tuple[object, ...]:
    head = item.key, item.item_id, item.title, as_json(item.categories), item.hidden, item.listed
    return *head, item.published_at, item.description, item.attributes_json or None, by_sync


@lru_cache(maxsize=4_096)
def _categories(stored: str) -> tuple[str, ...]:
    """Most items have the same few, and sharing them saves a hundred bytes an item."""
    return tuple(orjson.loads(stored))


def update_items(
    transaction: Transaction, updates: Sequence[ItemUpdate], *, by_sync: bool = False
) -> int:
    """How many items that changed. If one would pass a limit, none is stored.

    An item counts as hidden by a sync until anything else says whether it is hidden.
    """
    stored = {
        row[1]: (item_record(row), bool(row[-1]))
        for page in paged([update.item_id for update in updates], ITEMS.page_rows)
        for row in transaction.session.page(_BY_ID, wanted=as_json(page))
    }
    current, key, now = dict(stored), next_key(transaction.session, ITEMS), times.now()
    for update in updates:
        if update.item_id not in current:
            current[update.item_id] = ItemRecord(key, update.item_id, published_at=now), False
            key += 1
        item, mark = current[update.item_id]
        current[update.item_id] = item.updated(update), mark if update.hidden is None else by_sync
    changed = [_row(*item) for item_id, item in current.items() if item != stored.get(item_id)]
    transaction.put(ITEMS, changed)
    return len(changed)


def stored_item(transaction: Transaction, item_id: str) -> ItemRecord | None:
    rows = transaction.session.page(_BY_ID, wanted=as_json([item_id]))
    return next(map(item_record, rows), None)


def shown_items(transaction: Transaction) -> Iterator[str]:
    """The ids of those that are not hidden, listed or not."""
    for page in ITEMS.scan(transaction.session, live=False):
        yield from (row[1] for row in page if row[1] is not None and not row[4])


def hidden_by_sync(transaction: Transaction) -> set[str]:
    query = select(ITEMS.table.c.id).where(ITEMS.table.c.hidden_by_sync)
    return set(transaction.session.run(query).scalars())
