"""Comparing a few items with others by their text, and finding the others that are worth it."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Singles
from app.engine.compiled import kernel, unsigned, vectorised, wide
from app.engine.hashing import FREE, empty_table, first_place, holds, place_of
from app.engine.inner_loops import borrowing
from app.engine.selection import select_largest
from app.engine.text.index import NO_ENTRY, TextIndex
from app.engine.text.tables import MOST_POSTINGS, UNIT, Weights
from app.engine.text.terms import TAG

# The share of tags in a likeness of both kinds. Words tell an item from the others of its kind.
TAG_SHARE = 0.15
# A search follows at most so many terms, and each for at least so many items.
MOST_TERMS, FEWEST_POSTINGS = 64, 8


class Probe(NamedTuple):
    """A few items' vectors, turned over: `matrix` has a row for a term and a column for an item.

    `table` is a hash table of the terms, and `rows` goes by its places. Row 0 is no term's.
    """

    table: Int32s
    rows: Int32s
    terms: Int32s
    matrix: Singles


@borrowing
@kernel
def span_of(index: TextIndex, item: int) -> tuple[bool, int, int]:
    """Whether the item's vector is in the log, and its entries. It has none without text."""
    if item < len(index.ends) and index.ends[item] != NO_ENTRY:
        return True, wide(index.firsts[item]), wide(index.ends[item])
    starts = index.tables.starts
    return (False, starts[item], starts[item + 1]) if item + 1 < len(starts) else (False, 0, 0)


@kernel
def probe_of(index: TextIndex, items: Int32s) -> Probe:
    most = 1
    for item in items:
        _, first, end = span_of(index, wide(item))
        most += end - first
    # Most questions to the table miss, and a miss reads on to a free place.
    table, terms, used = empty_table(4 * most), np.empty(most, np.int32), 1
    rows, matrix = np.zeros(len(table), np.int32), np.zeros((most, len(items)), np.float32)
    for column in range(len(items)):
        edited, first, end = span_of(index, wide(items[column]))
        for at in range(first, end):
            term = index.log.terms[at] if edited else index.tables.terms[at]
            weight = index.log.weights[at] if edited else index.tables.weights[at]
            place = place_of(table, wide(term))
            if table[place] == FREE:
                table[place], rows[place], terms[used] = term, used, term
                used += 1
            matrix[rows[place], column] = weight / UNIT**2
    return Probe(table, rows, terms[:used], matrix[:used])


@vectorised
@kernel
def cosines(index: TextIndex, probe: Probe, items: Int32s) -> Singles:
    """By item, by kind of term, and by the probe's column."""
    found = np.zeros((len(items), 2, probe.matrix.shape[1]), np.float32)
    _fill(index, probe, items, found)
    return found


@borrowing
@vectorised
@kernel
def _fill(index: TextIndex, probe: Probe, items: Int32s, found: Singles) -> None:
    for at in range(len(items)):
        edited, first, end = span_of(index, wide(items[at]))
        terms = index.log.terms if edited else index.tables.terms
        weights = index.log.weights if edited else index.tables.weights
        _add(probe, terms[first:end], weights[first:end], found[at])


@borrowing
@vectorised
@kernel
def _add(probe: Probe, terms: Int32s, weights: Weights, sums: Singles) -> None:
    table, rows, _, matrix = probe
    for at in range(len(terms)):
        row = unsigned(rows[unsigned(place_of(table, wide(terms[at])))])
        if row:
            kind, weight = unsigned(terms[at] & 1), np.float32(weights[at])
            for column in range(matrix.shape[1]):
                sums[kind, column] += weight * matrix[row, column]


@kernel
def nearest(
    index: TextIndex, probe: Probe, shares: Singles, skipped: Int32s, count: int, budget: int
) -> Int32s:
    """The items that seem nearest to the sum of the columns, each by its share. Unsorted.

    It reads about `budget` postings, so it can miss an item that only common terms speak for.
    `skipped` is a hash set.
    """
    tables, log = index.tables, index.log
    weights, chosen = np.zeros(len(probe.terms), np.float32), np.empty(MOST_TERMS, np.int32)
    for row in range(1, len(weights)):
        for column in range(len(shares)):
            weights[row] += shares[column] * probe.matrix[row, column]
        weights[row] *= TAG_SHARE if probe.terms[row] & 1 == TAG else 1 - TAG_SHARE
    chosen = chosen[: select_largest(weights, chosen)]
    depths, places = np.empty(len(chosen), np.int64), np.empty(len(chosen), np.int64)
    edited = np.empty(len(chosen) * min(MOST_POSTINGS, index.length - 1), np.int32)
    left, most, ends = 0.0, 1, np.zeros(len(chosen) + 1, np.int64)
    for followed in chosen:
        left += weights[followed]
    # What a rare term cannot use of its share goes to those that come after it.
    for at in range(len(chosen)):
        place = places[at] = place_of(tables.vocabulary, wide(probe.terms[chosen[at]]))
        size = tables.posting_starts[place + 1] - tables.posting_starts[place]
        share = min(weights[chosen[at]] / max(left, 1e-30), 1.0)
        depths[at] = max(int(budget * share), FEWEST_POSTINGS)
        budget, left = budget - min(size, depths[at]), left - weights[chosen[at]]
        in_log = _edited_with(index, wide(probe.terms[chosen[at]]), edited[ends[at] :])
        most, ends[at + 1] = most + min(size, depths[at]) + in_log, ends[at] + in_log
    table, items, used = empty_table(most), np.empty(most, np.int32), 0
    entries, sums = np.empty(len(table), np.int32), np.zeros(most, np.float32)
    for at in range(len(chosen)):
        weight = weights[chosen[at]]
        first, end = tables.posting_starts[places[at]], tables.posting_starts[places[at] + 1]
        for posting in range(first, min(end, first + depths[at])):
            item, vote = tables.posting_items[posting], weight * tables.posting_weights[posting]
            used = _vote(table, entries, items, sums, used, wide(item), vote)
        for entry in edited[ends[at] : ends[at + 1]]:
            item, vote = log.items[entry], weight * log.weights[entry]
            used = _vote(table, entries, items, sums, used, wide(item), vote)
    for at in range(used):
        sums[at] *= not holds(skipped, wide(items[at]))
    best = np.empty(count, np.int32)
    best = best[: select_largest(sums[:used], best)]
    for at in range(len(best)):
        best[at] = items[best[at]]
    return best


@borrowing
@kernel
def _edited_with(index: TextIndex, term: int, found: Int32s) -> int:
    """Fill in the log's entries for a term, the highest item first, and count them.

    Instances differ in the order of their logs. So a term that very many have gives none of them.
    """
    log, count = index.log, 0
    entry = log.heads[first_place(log.heads, term)]
    while entry != NO_ENTRY:
        item = log.items[entry]
        is_here = entry < index.length and log.terms[entry] == term
        if is_here and index.firsts[item] <= entry < index.ends[item]:
            if count == MOST_POSTINGS:
                return 0
            at, count = count, count + 1
            while at and log.items[found[at - 1]] < item:
                found[at], at = found[at - 1], at - 1
            found[at] = entry
        entry = log.earlier[entry]
    return count


@borrowing
@kernel
def _vote(
    table: Int32s, entries: Int32s, items: Int32s, sums: Singles, used: int, item: int, vote: float
) -> int:
    """Gives the number of items that have a vote."""
    place = unsigned(place_of(table, item))
    if table[place] == FREE:
        table[place], entries[place], items[used] = item, used, item
        used += 1
    sums[unsigned(entries[place])] += vote
    return used


def likeness(index: TextIndex, subjects: Int32s, items: Int32s) -> Singles:
    """`cosines` of each item with each of a few subjects."""
    return cosines(index, probe_of(index, subjects), items)
