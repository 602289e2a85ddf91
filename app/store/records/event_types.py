"""The names of a site's types of event. There are few keys, so one with no events is reused."""

from collections.abc import Iterable

from sqlalchemy import Column, Integer, Text, select

from app.domain import limits
from app.domain.changes import Changes
from app.domain.events import check_room_for_types
from app.store.kind import Kind, record_table
from app.store.records.events import types_in_use
from app.store.session import Page
from app.store.transaction import Transaction


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.event_types = {key: name for page in pages for key, name in page}


EVENT_TYPES = Kind(
    "event_types",
    record_table(
        "slopeone_event_types",
        Column("key", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, nullable=False, unique=True),
        rowid=False,
    ),
    limits.EVENT_TYPES,
    _learn,
)
_ALL = select(EVENT_TYPES.table.c.id, EVENT_TYPES.table.c.key)


def admit_types(transaction: Transaction, names: Iterable[str], keys: dict[str, int]) -> None:
    """Gives all these names a key in `keys`, or none of them. Those in it already stay in use."""
    missing = [name for name in dict.fromkeys(names) if name not in keys]
    if not missing:
        return
    stored: dict[str, int] = dict(transaction.session.page(_ALL))
    new = [name for name in missing if name not in stored]
    free = list(range(len(stored), limits.EVENT_TYPES))
    if len(new) > len(free):
        used = types_in_use(transaction.session)
        kept = [name for name, key in stored.items() if key in used or name in (*keys, *missing)]
        check_room_for_types(kept, new)
        free += sorted(key for name, key in stored.items() if name not in kept)
        # A replay would read the key's earlier entries as the new type's, so the journal starts
        # afresh. That makes the published fit unusable, and the fitter replaces it.
        transaction.set_site(journal_from=transaction.previous.position)
    given = dict(zip(new, free, strict=False))
    transaction.put(EVENT_TYPES, [(key, name) for name, key in given.items()])
    keys.update({name: stored[name] for name in missing if name in stored}, **given)
