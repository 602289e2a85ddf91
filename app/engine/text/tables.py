"""What a refresh builds from the catalogue: each item's vector, and each term's best items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s
from app.domain.items import ItemRecord
from app.engine.compiled import kernel, wide
from app.engine.data.catalogue import Catalogue
from app.engine.hashing import empty_table, place_of
from app.engine.selection import select_largest
from app.engine.text.terms import TAG, WORD, Terms, terms_of

Weights = NDArray[np.uint8]
Fingerprints = NDArray[np.uint32]

# An item keeps its heaviest words and tags. Each kind has the length UNIT by itself.
MOST_WORDS, MOST_TAGS = 32, 16
UNIT = 255
# A term keeps the items in which it weighs most.
MOST_POSTINGS = 512
# A tag that no other item has is an article number or a link, and must not drown the others.
LONE_TAG = 0.2
# Postings are ordered by bands of weights this wide, which takes no memory, as a sort would.
_BAND = 8
# Few enough that other threads get their turn.
_ITEMS_AT_A_TIME = 1_000
_MERGED_EVERY = 2_000_000


class Vectors(NamedTuple):
    """Item i has the entries starts[i] to starts[i + 1]."""

    starts: Int64s
    terms: Int32s
    weights: Weights


class TextTables(NamedTuple):
    """The first three are every item's `Vectors`, and `fingerprints` tell which text they are of.

    `vocabulary` is a hash table of terms. By its places go `counts`, of the items that have the
    term, and `posting_starts`.
    """

    starts: Int64s
    terms: Int32s
    weights: Weights
    fingerprints: Fingerprints
    vocabulary: Int32s
    counts: Int32s
    posting_starts: Int32s
    posting_items: Int32s
    posting_weights: Weights

    @classmethod
    def empty(cls) -> TextTables:
        none, no_weights = np.zeros(0, np.int32), np.zeros(0, np.uint8)
        vectors, prints = (np.zeros(1, np.int64), none, no_weights), np.zeros(0, np.uint32)
        vocabulary = np.full(2, -1, np.int32), np.zeros(2, np.int32), np.zeros(3, np.int32)
        return cls(*vectors, prints, *vocabulary, none, no_weights)


NO_TEXT_TABLES = TextTables.empty()


def build(catalogue: Catalogue, fingerprints: Fingerprints) -> TextTables:
    """It reads the text twice, since keeping every term in between would take more memory."""
    keys = np.flatnonzero(fingerprints)
    if not len(keys):
        return NO_TEXT_TABLES

    def batches() -> Iterator[list[ItemRecord]]:
        for at in range(0, len(keys), _ITEMS_AT_A_TIME):
            yield list(map(catalogue.record, keys[at : at + _ITEMS_AT_A_TIME].tolist()))

    vocabulary, counts = _vocabulary(*_counted(batches()))
    parts = [vectors_of(records, vocabulary, counts, len(keys)) for records in batches()]
    starts = np.zeros(len(fingerprints) + 1, np.int64)
    starts[keys + 1] = np.concatenate([np.diff(part.starts) for part in parts])
    vectors = Vectors(
        starts.cumsum(),
        np.concatenate([part.terms for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )
    del parts
    postings = _postings(vectors, vocabulary)
    return TextTables(*vectors, fingerprints.copy(), vocabulary, counts, *postings)


def vectors_of(
    records: Sequence[ItemRecord], vocabulary: Int32s, counts: Int32s, described: int
) -> Vectors:
    """TF-IDF, where `counts` are among so many `described` items."""
    return Vectors(*_weighed(terms_of(records), vocabulary, counts, described))


def _counted(batches: Iterator[list[ItemRecord]]) -> tuple[Int32s, Int32s]:
    """Each term, and the number of items that have it."""
    parts, waiting = list[tuple[Int32s, Int32s]](), 0
    for records in batches:
        terms, counts = np.unique(terms_of(records).terms, return_counts=True)
        parts.append((terms, counts.astype(np.int32)))
        waiting += len(terms)
        if waiting > max(_MERGED_EVERY, len(parts[0][0])):
            parts, waiting = [_merged(parts)], 0
    return _merged(parts)


def _merged(parts: list[tuple[Int32s, Int32s]]) -> tuple[Int32s, Int32s]:
    terms, counts = map(np.concatenate, zip(*parts, strict=True))
    terms, places = np.unique(terms, return_inverse=True)
    return terms, np.bincount(places, counts).astype(np.int32)


@kernel
def _vocabulary(terms: Int32s, counts: Int32s) -> tuple[Int32s, Int32s]:
    table = empty_table(len(terms))
    by_place = np.zeros(len(table), np.int32)
    for at in range(len(terms)):
        place = place_of(table, wide(terms[at]))
        table[place], by_place[place] = terms[at], counts[at]
    return table, by_place


@kernel
def _weighed(
    read: Terms, vocabulary: Int32s, counts: Int32s, described: int
) -> tuple[Int64s, Int32s, Weights]:
    starts, used = np.zeros(len(read.starts), np.int64), 0
    terms, weights = np.empty(len(read.terms), np.int32), np.empty(len(read.terms), np.uint8)
    chosen = np.empty(MOST_WORDS + MOST_TAGS, np.int32)
    for item in range(len(starts) - 1):
        first, size = read.starts[item], read.starts[item + 1] - read.starts[item]
        values = np.zeros((2, size), np.float32)
        for at in range(size):
            term = read.terms[first + at]
            count = counts[place_of(vocabulary, wide(term))]
            rarity = np.log((described + 2) / max(count, 1))
            rarity *= LONE_TAG if term & 1 == TAG and count < 2 else 1
            values[term & 1, at] = read.weights[first + at] * rarity
        for kind in range(2):
            found = select_largest(
                values[kind], chosen[: MOST_WORDS if kind == WORD else MOST_TAGS]
            )
            square = 0.0
            for at in chosen[:found]:
                square += values[kind, at] ** 2
            for at in chosen[:found]:
                terms[used] = read.terms[first + at]
                weights[used] = np.rint(UNIT * values[kind, at] / np.sqrt(square))
                used += weights[used] > 0
        starts[item + 1] = used
    return starts, terms[:used].copy(), weights[:used].copy()


@kernel
def _postings(vectors: Vectors, vocabulary: Int32s) -> tuple[Int32s, Int32s, Weights]:
    """Heaviest first, and then newest first."""
    sizes, starts = np.zeros(len(vocabulary), np.int32), np.zeros(len(vocabulary) + 1, np.int32)
    for term in vectors.terms:
        sizes[place_of(vocabulary, wide(term))] += 1
    for place in range(len(sizes)):
        starts[place + 1], sizes[place] = starts[place] + min(sizes[place], MOST_POSTINGS), 0
    items, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)
    for band in range(UNIT // _BAND, -1, -1):
        for item in range(len(vectors.starts) - 2, -1, -1):
            for at in range(vectors.starts[item], vectors.starts[item + 1]):
                if vectors.weights[at] // _BAND == band:
                    place = place_of(vocabulary, wide(vectors.terms[at]))
                    to = starts[place] + sizes[place]
                    if to < starts[place + 1]:
                        items[to], weights[to] = item, vectors.weights[at]
                        sizes[place] += 1
    return starts, items, weights
