"""Placements. A deleted one stays as a row with no document."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Column, Integer, Text, func, select

from app.domain import limits
from app.domain.changes import Changes
from app.domain.errors import InvalidInput
from app.domain.list_ids import FIRST_PLACEMENT
from app.domain.placements import Placement
from app.store.kind import Kind, record_table
from app.store.names import ensure, find
from app.store.packing import as_json
from app.store.records.experiments import set_experiment
from app.store.session import Page
from app.store.transaction import Transaction

_table = record_table(
    "slopeone_placements",
    Column("key", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("document", Text),
)


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.placements = {
        name: Placement(key, name, document) if document else None
        for page in pages
        for key, name, document in page
    }


PLACEMENTS = Kind("placements", _table, 500, _learn, live=_table.c.document.is_not(None))


def put_placement(transaction: Transaction, name: str, fields: Mapping[str, Any]) -> None:
    others = select(func.count()).where(PLACEMENTS.live, _table.c.id != name)
    if transaction.session.run(others).scalar_one() >= limits.PLACEMENTS:
        raise InvalidInput(f"a site may have at most {limits.PLACEMENTS:,} placements; delete some")
    key = ensure(transaction, PLACEMENTS, [name])[name]
    if number := set_experiment(transaction, FIRST_PLACEMENT + key, fields):
        fields = {**fields, "experiment": number}
    transaction.put(PLACEMENTS, [(key, name, as_json(fields))])


def stored_document(transaction: Transaction, name: str) -> str | None:
    return transaction.session.run(select(_table.c.document).where(_table.c.id == name)).scalar()


def delete_placement(transaction: Transaction, name: str) -> bool:
    """Whether there was one."""
    if stored_document(transaction, name) is None:
        return False
    key = find(transaction, PLACEMENTS, [name])[name]
    set_experiment(transaction, FIRST_PLACEMENT + key, {})
    transaction.put(PLACEMENTS, [(key, name, None)])
    return True
