"""The items: their ids, titles, categories, attributes and flags."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from rpds import HashTrieMap

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.items import ItemRecord
from app.engine.data.attributes import Attributes
from app.engine.data.categories import NO_KEYS, Members, regrouped
from app.engine.data.columns import Columns
from app.engine.data.id_order import IdOrder
from app.engine.data.vocabulary import Vocabulary


def _no_items() -> Columns:
    kinds = np.bool_, np.bool_, np.bool_, np.int32, np.int64
    return Columns.of(*(np.empty(0, kind) for kind in kinds))


@dataclass(frozen=True, eq=False)
class Catalogue:
    """One version. `ids` keeps the id of a deleted item, which has no ratings and is not listed.

    `entries` has the listed items. It and `members` share their memory with other versions, and
    iterate in no fixed order.
    """

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    ids: list[str] = field(default_factory=list)
    entries: HashTrieMap[int, ItemRecord] = field(default_factory=HashTrieMap)
    members: Members = field(default_factory=HashTrieMap)
    attributes: Attributes = field(default_factory=Attributes)
    _columns: Columns = field(default_factory=_no_items)
    _order: IdOrder = field(default_factory=IdOrder)

    @property
    def listed(self) -> Bools:
        return self._columns.arrays[0]

    @property
    def hidden(self) -> Bools:
        return self._columns.arrays[1]

    @property
    def category_counts(self) -> Int32s:
        return self._columns.arrays[3]

    @property
    def published_at(self) -> Int64s:
        return self._columns.arrays[4]

    @property
    def id_rank(self) -> Int32s:
        return self._order.ranks

    @property
    def by_id(self) -> Int32s:
        return self._order.keys

    def __len__(self) -> int:
        return len(self.listed)

    def key(self, item_id: str) -> int | None:
        key = self.vocabulary.keys.get(item_id)
        return key if key is not None and key < len(self.listed) else None

    def keys(self, item_ids: Iterable[str]) -> Int32s:
        """Of those that are known."""
        return np.array([key for key in map(self.key, item_ids) if key is not None], np.int32)

    def record(self, key: int) -> ItemRecord:
        listed = self.entries.get(key)
        return listed or ItemRecord(key, self.ids[key], published_at=self.published_at.item(key))

    @cached_property
    def title_of(self) -> Callable[[int], str | None]:
        """Lists show the same few items again and again, and a dict is far quicker than a trie."""
        entries = self.entries
        return lru_cache(4_096)(lambda key: entries[key].title if key in entries else None)

    def in_category(self, category: str) -> Int32s:
        return self.members.get(category, NO_KEYS)

    def updated(self, records: Mapping[int, ItemRecord]) -> Catalogue:
        if not records:
            return self
        size = max(len(self), max(records) + 1)
        self.vocabulary.learn({key: record.item_id for key, record in records.items()})
        self.ids[len(self) :] = [item_id or "" for item_id in self.vocabulary.ids[len(self) : size]]
        row_of = self.attributes.row_of
        replaced = [self.record(key) for key in records if key < len(row_of) and row_of[key]]
        attributes = self.attributes.updated(records, replaced, size)
        columns = self._columns.edited(np.fromiter(records, np.int32), size)
        listed, hidden, deleted, category_counts, published_at = columns.arrays
        entries, moves = self.entries, []
        for key, record in records.items():
            deleted[key], old = record.item_id is None, entries.get(key)
            published_at[key] = record.published_at
            if record.listed or old:
                listed[key], hidden[key] = record.listed, record.hidden
                category_counts[key] = len(record.categories)
                entries = entries.insert(key, record) if record.listed else entries.remove(key)
                moves.append((key, old.categories if old else (), record.categories))
        members, order = regrouped(self.members, moves), self._order.extended(self.ids, deleted)
        return Catalogue(self.vocabulary, self.ids, entries, members, attributes, columns, order)
