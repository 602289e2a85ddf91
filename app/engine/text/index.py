"""The text of every item as it is now: a refresh's tables, and a log of what has changed since.

An edit appends the item's vector to the log, and chains each entry to the one before it with that
term. A version reads no entry past its own length, so an edit copies nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s
from app.domain.items import ItemRecord
from app.engine.compiled import kernel, wide
from app.engine.data.catalogue import Catalogue
from app.engine.data.columns import Columns, padded
from app.engine.hashing import first_place
from app.engine.inner_loops import borrowing
from app.engine.text import tables as text_tables
from app.engine.text.tables import NO_TEXT_TABLES, Fingerprints, TextTables, Weights
from app.engine.text.terms import NO_TEXT, fingerprint

# The log serves as well as the tables do, until this share of the items has changed.
STALE_SHARE = 0.02
# While more differ from the tables, as after an import, all wait for the refresh that is then due.
MOST_EDITS = 20_000
NO_ENTRY = 0


class EditLog(NamedTuple):
    """`heads` has the newest entry for each hash of a term. `used` has the newest length."""

    terms: Int32s
    weights: Weights
    items: Int32s
    earlier: Int32s
    heads: Int32s
    used: Int32s

    @classmethod
    def with_room(cls, entries: int) -> EditLog:
        terms, items, earlier, heads = (np.zeros(entries, np.int32) for _ in range(4))
        return cls(terms, np.zeros(entries, np.uint8), items, earlier, heads, np.ones(1, np.int32))


class TextIndex(NamedTuple):
    """One version, for kernels. An item with an entry in `ends` has its vector in the log."""

    tables: TextTables
    log: EditLog
    length: int
    firsts: Int32s
    ends: Int32s


@dataclass(frozen=True, eq=False)
class Texts:
    """`described` counts the items that had text in the tables, and `edits` those that differ."""

    tables: TextTables
    described: int
    edits: int
    _log: EditLog
    _length: int
    # For each item: its text's fingerprint, and its span of the log.
    _columns: Columns
    # The vectors in the log, also those that a later edit has replaced.
    _logged: int = 0

    @classmethod
    def of(cls, tables: TextTables, catalogue: Catalogue) -> Texts:
        """The tables may be of an earlier or a later catalogue."""
        prints = np.zeros(len(catalogue), np.uint32)
        for key, record in catalogue.entries.items():
            prints[key] = fingerprint(record)
        return cls._over(tables, catalogue, prints)

    @classmethod
    def _over(cls, tables: TextTables, catalogue: Catalogue, prints: Fingerprints) -> Texts:
        known = tables.fingerprints
        prints = padded(prints, max(len(prints), len(known)))
        changed = np.flatnonzero(prints != padded(known, len(prints))).astype(np.int32)
        columns = Columns.of(prints, *(np.zeros(len(prints), np.int32) for _ in range(2)))
        described = int(np.count_nonzero(known))
        texts = cls(tables, described, len(changed), EditLog.with_room(1), 1, columns)
        if not 0 < len(changed) <= MOST_EDITS:
            return texts
        return texts._with(changed, prints[changed], list(map(catalogue.record, changed.tolist())))

    @property
    def fingerprints(self) -> Fingerprints:
        return self._columns.arrays[0]

    @cached_property
    def index(self) -> TextIndex:
        _, firsts, ends = self._columns.arrays
        return TextIndex(self.tables, self._log, self._length, firsts, ends)

    @cached_property
    def version(self) -> object:
        """A key for what is worked out from this text. Unlike the text, it holds no memory."""
        return object()

    @property
    def is_empty(self) -> bool:
        return not (self.described or self.edits)

    @property
    def is_stale(self) -> bool:
        return self.edits > min(STALE_SHARE * self.described, MOST_EDITS // 2)

    def after(self, records: Mapping[int, ItemRecord], catalogue: Catalogue) -> Texts:
        """One thread at a time. A change of price or of stock changes nothing here."""
        known = self.fingerprints
        changed = {
            key: new
            for key, record in records.items()
            if (new := fingerprint(record)) != (known.item(key) if key < len(known) else NO_TEXT)
        }
        if not changed:
            return self
        keys, prints = np.fromiter(changed, np.int32), np.fromiter(changed.values(), np.uint32)
        in_tables = _at(self.tables.fingerprints, keys)
        more = np.count_nonzero(prints != in_tables) - np.count_nonzero(
            _at(known, keys) != in_tables
        )
        edits = self.edits + int(more)
        if max(edits, self.edits) <= MOST_EDITS and self._logged <= 2 * edits + 100:
            return replace(self, edits=edits)._with(keys, prints, [records[key] for key in changed])
        everything = padded(known, max(len(known), int(keys.max()) + 1))
        everything[keys] = prints
        return self._over(self.tables, catalogue, everything)

    def refreshed(self, catalogue: Catalogue) -> Texts:
        """With new tables, if these are stale. That reads the whole catalogue."""
        if not self.is_stale:
            return self
        return self.rebased(text_tables.build(catalogue, self.fingerprints), catalogue)

    def rebased(self, tables: TextTables, catalogue: Catalogue) -> Texts:
        """The same text, over other tables."""
        if tables is self.tables and (self.described or self.fingerprints.any()):
            return self
        return self._over(tables, catalogue, self.fingerprints)

    def _with(self, keys: Int32s, prints: Fingerprints, records: Sequence[ItemRecord]) -> Texts:
        tables, log, start = self.tables, self._log, self._length
        vectors = text_tables.vectors_of(records, tables.vocabulary, tables.counts, self.described)
        end = start + len(vectors.terms)
        if log.used[0] != start or end > len(log.terms):
            old, log = log, EditLog.with_room(1 << (2 * end).bit_length())
            _append(log, old.terms[1:start], old.weights[1:start], old.items[1:start])
        _append(log, vectors.terms, vectors.weights, keys.repeat(np.diff(vectors.starts)))
        columns = self._columns.edited(keys, max(len(self.fingerprints), int(keys.max()) + 1))
        known, firsts, ends = columns.arrays
        known[keys] = prints
        # Text that is back to what the tables have is read there, as after a start.
        differs = prints != _at(tables.fingerprints, keys)
        firsts[keys] = (start + vectors.starts[:-1]) * differs
        ends[keys] = (start + vectors.starts[1:]) * differs
        logged = self._logged + len(keys)
        return replace(self, _log=log, _length=end, _columns=columns, _logged=logged)


def _at(prints: Fingerprints, keys: Int32s) -> Fingerprints:
    found, inside = np.full(len(keys), NO_TEXT, np.uint32), keys < len(prints)
    found[inside] = prints[keys[inside]]
    return found


NO_TEXTS = Texts.of(NO_TEXT_TABLES, Catalogue())


@borrowing
@kernel
def _append(log: EditLog, terms: Int32s, weights: Weights, items: Int32s) -> None:
    for at in range(len(terms)):
        entry, place = log.used[0] + at, first_place(log.heads, wide(terms[at]))
        log.terms[entry], log.weights[entry], log.items[entry] = terms[at], weights[at], items[at]
        log.earlier[entry] = log.heads[place]
        # Last, so that no reader follows a head to an entry that is half written.
        log.heads[place] = entry
    log.used[0] += len(terms)
