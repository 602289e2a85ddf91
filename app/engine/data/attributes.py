"""What filters read, as columns: the attributes, the categories and the date.

Every change of an item gives it a new **row**, and appends its values to their columns. Nothing
is overwritten, so whether a row passes a filter is settled once, for all versions, and a version
is little more than each item's row. When half of the log is out of date, a new one is made from
the rest. A column takes memory only for the items that have it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from rpds import HashTrieMap

from app.domain.arrays import Bools, Int32s
from app.domain.attributes import CATEGORY, PUBLISHED_AT, Value
from app.domain.items import ItemRecord
from app.domain.times import NO_TIME
from app.engine.data.columns import Array, Columns, holding
from app.engine.data.derived import Derived

# A name and its type: float, bool or str. A list is text, with an entry for each of its values.
Heading = tuple[str, type]

_ARRAY_TYPES = {float: np.float64, bool: np.bool_, str: np.int32}
_TYPES = {int: float, float: float, bool: bool, str: str, list: str}
# Weights are roughly bytes. Below the least, tidying would cost more than it frees.
_ROW_WEIGHT, _LEAST_WEIGHT = 16, 2**16
_RECORDS_AT_A_TIME = 20_000


class GrowingArrays:
    """Of one length. One thread appends, and `arrays` is always a whole state."""

    __slots__ = ("_memory", "arrays")

    def __init__(self, *arrays: Array) -> None:
        self._memory = self.arrays = arrays

    def append(self, *columns: Sequence[Any] | Array) -> None:
        start = len(self.arrays[0])
        end = start + len(columns[0])
        self._memory = tuple(holding(array, end) for array in self._memory)
        for array, column in zip(self._memory, columns, strict=True):
            array[start:end] = column
        self.arrays = tuple(array[:end] for array in self._memory)


class Column:
    """Rows in order, and their values. Text is a place in `texts`; 0 stands for an empty list."""

    __slots__ = ("codes", "entries", "texts")

    def __init__(self, rows: Array, values: Array, texts: Sequence[str] = ()) -> None:
        self.entries = GrowingArrays(rows, values)
        self.texts = ["", *texts]
        self.codes = {text: code for code, text in enumerate(texts, 1)}

    def between(self, first: int, end: int) -> tuple[Int32s, Array]:
        rows, values = self.entries.arrays
        start, stop = rows.searchsorted(np.array((first, end), np.int32)).tolist()
        return rows[start:stop], values[start:stop]

    def append(self, rows: list[int], values: list[Any]) -> None:
        if self.entries.arrays[1].dtype == np.int32:
            for text in dict.fromkeys(values):
                if text is not None and text not in self.codes:
                    self.texts.append(text)
                    self.codes[text] = len(self.texts) - 1
            values = [self.codes.get(text, 0) for text in values]
        self.entries.append(rows, values)

    def only(self, live: Bools, renumbered: Int32s) -> Column:
        rows, values = self.between(0, len(live))
        rows, values = renumbered[rows[live[rows]]], values[live[rows]]
        if values.dtype != np.int32:
            return Column(rows, values)
        used = np.zeros(len(self.texts), np.bool_)
        used[values], used[0] = True, False
        texts = [self.texts[code] for code in np.flatnonzero(used).tolist()]
        return Column(rows, used.cumsum(dtype=np.int32)[values], texts)


@dataclass(eq=False)
class Log:
    """Shared by versions. For each row, its item and that item's row before. Row 0 is nobody's."""

    rows: GrowingArrays = field(
        default_factory=lambda: GrowingArrays(np.zeros(1, np.int32), np.zeros(1, np.int32))
    )
    columns: dict[Heading, Column] = field(default_factory=dict)
    weight: int = 0
    # What readers have worked out: by a filter's text, and the few indexes by their type.
    filters: Derived = field(default_factory=Derived)
    indexes: dict[type, Any] = field(default_factory=dict)

    def append(self, records: Sequence[ItemRecord], previous: Int32s) -> Counter[Heading]:
        """Gives how many entries each column gained."""
        entries = _entries(records, len(self.rows.arrays[0]))
        for heading, (rows, values) in entries.items():
            if heading not in self.columns:
                kind = _ARRAY_TYPES[heading[1]]
                self.columns[heading] = Column(np.empty(0, np.int32), np.empty(0, kind))
            self.columns[heading].append(rows, values)
        self.rows.append([record.key for record in records], previous)
        return Counter({heading: len(rows) for heading, (rows, _) in entries.items()})


@dataclass(frozen=True, eq=False)
class Attributes:
    """One version: the log's first `length` rows. `counts` has each column's current entries."""

    log: Log = field(default_factory=Log)
    length: int = 1
    counts: HashTrieMap[Heading, int] = field(default_factory=HashTrieMap)
    _weight: int = 0
    _rows: Columns = field(default_factory=lambda: Columns.of(np.empty(0, np.int32)))

    @property
    def row_of(self) -> Int32s:
        return self._rows.arrays[0]

    def types_of(self, name: str) -> list[type]:
        return [kind for kind in _ARRAY_TYPES if (name, kind) in self.counts]

    def changed_since(self, length: int) -> Int32s:
        """The items, with repeats, that differ in an earlier or a later version of this log."""
        return self.log.rows.arrays[0][min(length, self.length) : max(length, self.length)]

    def updated(
        self, records: Mapping[int, ItemRecord], replaced: Sequence[ItemRecord], size: int
    ) -> Attributes:
        """`replaced` are the earlier records of those that had one."""
        has_successor = self.length < len(self.log.rows.arrays[0])
        if has_successor or self.log.weight > 2 * self._weight + _LEAST_WEIGHT:
            return self._tidied().updated(records, replaced, size)
        keys = np.fromiter(records, np.int32, len(records))
        rows = self._rows.edited(keys, size)
        row_of, gains, waiting = rows.arrays[0], Counter[Heading](), iter(records.values())
        for at in range(0, len(keys), _RECORDS_AT_A_TIME):
            previous = row_of[keys[at : at + _RECORDS_AT_A_TIME]]
            gains.update(self.log.append(list(islice(waiting, len(previous))), previous))
        row_of[keys] = np.arange(self.length, self.length + len(keys))
        for at in range(0, len(replaced), _RECORDS_AT_A_TIME):
            for heading, (lost, _) in _entries(replaced[at : at + _RECORDS_AT_A_TIME], 0).items():
                gains[heading] -= len(lost)
        counts = self.counts
        for heading, gain in gains.items():
            if gain:
                count = counts.get(heading, 0) + gain
                counts = counts.insert(heading, count) if count else counts.remove(heading)
        added = sum(map(_weight, records.values()))
        self.log.weight += added
        weight = self._weight + added - sum(map(_weight, replaced))
        return Attributes(self.log, self.length + len(keys), counts, weight, rows)

    def _tidied(self) -> Attributes:
        live = np.zeros(self.length, np.bool_)
        live[self.row_of] = live[0] = True
        renumbered = live.cumsum(dtype=np.int32) - np.int32(1)
        items = self.log.rows.arrays[0][: self.length][live]
        columns = {one: self.log.columns[one].only(live, renumbered) for one in self.counts}
        log = Log(GrowingArrays(items, np.zeros_like(items)), columns, self._weight)
        rows = Columns.of(renumbered[self.row_of])
        return Attributes(log, len(items), self.counts, self._weight, rows)


def named_values(record: ItemRecord) -> dict[str, Value]:
    """By the names that filters and rules use."""
    values = record.attributes
    if record.categories:
        values[CATEGORY] = list(record.categories)
    if record.published_at != NO_TIME:
        values[PUBLISHED_AT] = record.published_at
    return values


def _entries(
    records: Sequence[ItemRecord], first_row: int
) -> dict[Heading, tuple[list[int], list[Any]]]:
    entries: dict[Heading, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for row, record in enumerate(records, first_row):
        for name, value in named_values(record).items():
            rows, values = entries[name, _TYPES[type(value)]]
            if type(value) is list:
                rows += [row] * (len(value) or 1)
                values += value or [None]
            else:
                rows.append(row)
                values.append(value)
    return entries


def _weight(record: ItemRecord) -> int:
    return _ROW_WEIGHT + len(record.attributes_json) + sum(map(len, record.categories))
