"""The items: their ids, titles, categories and flags."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from app.domain.arrays import Bools, Int32s
from app.domain.items import ItemRecord
from app.engine.data.sparse_rows import padded
from app.engine.data.vocabulary import Vocabulary

_NO_KEYS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """One version. `ids` keeps the id of a deleted item, which has no ratings and is not listed."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    ids: list[str] = field(default_factory=list)
    entries: Mapping[int, ItemRecord] = field(default_factory=dict)
    members: Mapping[str, Int32s] = field(default_factory=dict)
    listed: Bools = field(default_factory=lambda: np.empty(0, np.bool_))
    hidden: Bools = field(default_factory=lambda: np.empty(0, np.bool_))
    category_counts: Int32s = field(default_factory=_NO_KEYS.copy)
    by_id: Int32s = field(default_factory=_NO_KEYS.copy)
    id_rank: Int32s = field(default_factory=_NO_KEYS.copy)

    def __len__(self) -> int:
        return len(self.listed)

    def key(self, item_id: str) -> int | None:
        key = self.vocabulary.keys.get(item_id)
        return key if key is not None and key < len(self.listed) else None

    def keys(self, item_ids: Iterable[str]) -> Int32s:
        """Of those that are known."""
        return np.array([key for key in map(self.key, item_ids) if key is not None], np.int32)

    def record(self, key: int) -> ItemRecord:
        return self.entries.get(key) or ItemRecord(key, self.ids[key])

    def in_category(self, category: str) -> Int32s:
        return self.members.get(category, _NO_KEYS)

    @cached_property
    def search_texts(self) -> list[str]:
        texts = [item_id.casefold() for item_id in self.ids[: len(self)]]
        for key, record in self.entries.items():
            texts[key] += f" {record.title or ''}".casefold()
        return texts

    def updated(self, records: Mapping[int, ItemRecord]) -> "Catalogue":
        if not records:
            return self
        size = max(len(self), max(records) + 1)
        self.vocabulary.learn({key: record.item_id for key, record in records.items()})
        self.ids[len(self) :] = [item_id or "" for item_id in self.vocabulary.ids[len(self) : size]]
        listed, hidden = padded(self.listed, size), padded(self.hidden, size)
        category_counts = padded(self.category_counts, size)
        edited = {k: record for k, record in records.items() if record.listed or k in self.entries}
        for key, record in edited.items():
            listed[key], hidden[key] = record.listed, record.hidden
            category_counts[key] = len(record.categories)
        entries, members = self.entries, self.members
        if edited:
            entries, members = {**entries, **edited}, self._regrouped(edited)
        order = self._ordered(size)
        return Catalogue(
            self.vocabulary, self.ids, entries, members, listed, hidden, category_counts, *order
        )

    def _regrouped(self, edited: Mapping[int, ItemRecord]) -> dict[str, Int32s]:
        joining: dict[str, list[int]] = defaultdict(list)
        leaving: dict[str, list[int]] = defaultdict(list)
        for key, record in edited.items():
            for category in record.categories:
                joining[category].append(key)
            for category in self.record(key).categories:
                leaving[category].append(key)
        members = dict(self.members)
        for category in {*joining, *leaving}:
            keys = members.pop(category, _NO_KEYS)
            if leaving[category]:
                keys = keys[~np.isin(keys, leaving[category])]
            if len(keys) or joining[category]:
                members[category] = np.append(keys, np.array(joining[category], np.int32))
        return members

    def _ordered(self, size: int) -> tuple[Int32s, Int32s]:
        if size == len(self):
            return self.by_id, self.id_rank
        id_of = self.ids.__getitem__
        new = sorted(range(len(self), size), key=id_of)
        known = self.by_id.data
        by_id = np.insert(self.by_id, [bisect_left(known, id_of(k), key=id_of) for k in new], new)
        id_rank = np.empty(size, np.int32)
        id_rank[by_id] = np.arange(size)
        return by_id, id_rank
