"""Writes to the catalogue."""

from collections.abc import Sequence

from app.domain.errors import Conflict
from app.domain.items import ItemRecord, ItemUpdate
from app.store.feed import ITEM_COLUMNS, item_record
from app.store.schema import ITEMS, RATINGS
from app.store.session import as_json
from app.store.transaction import Transaction


def update_items(transaction: Transaction, updates: Sequence[ItemUpdate]) -> int:
    """How many items that changed."""
    session = transaction.session
    rows = session.select(
        ITEM_COLUMNS,
        f"{ITEMS} WHERE id IN (SELECT value FROM {session.WANTED} AS wanted)",
        wanted=as_json([update.item_id for update in updates]),
    )
    stored = {record.item_id: record for record in map(item_record, rows)}
    current, next_key = dict(stored), transaction.next_key(ITEMS)
    for update in updates:
        if update.item_id not in current:
            current[update.item_id] = ItemRecord(next_key, update.item_id)
            next_key += 1
        current[update.item_id] = current[update.item_id].updated(update)
    changed = [record for item_id, record in current.items() if record != stored.get(item_id)]
    transaction.put_items(changed)
    return len(changed)


def delete_item(transaction: Transaction, item_id: str, *, with_ratings: bool) -> None:
    for item in transaction.find(ITEMS, [item_id]).values():
        rated = (
            f"SELECT 1 FROM {RATINGS} WHERE item_key = :item AND thousandths IS NOT NULL LIMIT 1"
        )
        if not with_ratings and transaction.session.run(rated, item=item).scalar():
            raise Conflict(
                'the item has ratings; set "hidden": true to keep it out of lists, or add '
                "delete_ratings=true to delete them with it"
            )
        transaction.remove_rows_of(ITEMS, item)
        transaction.put_items([ItemRecord(item, None)])
