"""Live figures for each item: its interactions, its likes, and its likes of late.

A change appends a record that names the item's record before it, and a version reads none past its
own length. So a write copies nothing as long as the catalogue.

Trends fade with each newer interaction, not with the clock, so they suit a site of any pace.
A trend is stored as log2 Σ 2^(step / half-life) over the item's likes, which is known as forward
decay. No other item's likes change it.
"""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Floats, Int32s, Singles
from app.engine.compiled import kernel, wide
from app.engine.data import running_tops
from app.engine.data.columns import padded, with_room
from app.engine.data.interaction_log import ITEM, NO_STEP, STEP, STRENGTH, InteractionLog
from app.engine.data.interactions import GONE, LIKED, STRONGEST, Adjacency, InteractionRows
from app.engine.data.running_tops import DEPTH, KEY, RunningTops
from app.engine.hashing import holds
from app.engine.inner_loops import borrowing

# In steps, spread so that one of them fits the site: from a day's news to a film's season.
HALF_LIVES = (60.0, 300.0, 1_500.0, 15_000.0)
# The columns of a record. Those from POPULARITY on are the measures, which have running tops.
PREVIOUS, COUNT, STRENGTHS, LIKES, FIRST_STEP, POPULARITY, TREND = range(KEY + 1, KEY + 8)
MEASURES = 1 + len(HALF_LIVES)
# The first step of an item that is older than the log, and of one that the log has never had.
LONG_AGO = -(2.0**18)
UNMET = LONG_AGO - 1
# A move changes one item's record. It has the record's KEY, what it adds to COUNT, STRENGTHS and
# LIKES, and three steps: of a like that is lost, of one that is gained, and its own.
LIKE_LOST, LIKE_GAINED, MOVED_AT = range(LIKES + 1, LIKES + 4)
MOVE_WIDTH = MOVED_AT + 1
# A mean starts from this many imagined interactions, as the baseline prediction's does.
DAMPING = 8
# What is left of a trend after a like is taken away is rounding, below this share.
_ROUNDING = 1e-6
# Measures that differ by less may be equal on a page.
_NEAR_TIE = 1e-5


class Totals(NamedTuple):
    """For some items, by key: a row each of count, strengths and likes, and the first step."""

    items: Int32s
    sums: Floats
    firsts: Floats

    @classmethod
    def of(cls, by_item: Adjacency) -> Totals:
        items = np.flatnonzero(by_item.size).astype(np.int32)
        sums = np.zeros((len(items), LIKES + 1 - COUNT))
        _add_up(by_item, items, sums)
        return cls(items, sums, np.full(len(items), UNMET))

    @classmethod
    def of_rows(cls, rows: InteractionRows) -> Totals:
        terms = None, rows.strengths, rows.strengths >= LIKED
        sums = np.column_stack([np.bincount(rows.items, term) for term in terms])
        items = np.flatnonzero(sums[:, 0]).astype(np.int32)
        return cls(items, sums[items].astype(np.float64), np.full(len(items), UNMET))

    def plus(self, other: Totals, sign: int = 1) -> Totals:
        """With its own first steps."""
        if not len(other.items):
            return self
        items = np.union1d(self.items, other.items)
        sums, firsts = np.zeros((len(items), self.sums.shape[1])), np.full(len(items), UNMET)
        own = items.searchsorted(self.items)
        sums[own], firsts[own] = self.sums, self.firsts
        sums[items.searchsorted(other.items)] += sign * other.sums
        return Totals(items, sums, firsts)

    def dated(self, logged: Int32s) -> Totals:
        """An item is old if these items of the log do not have all of its interactions."""
        counts = np.bincount(self.items.searchsorted(logged), minlength=len(self.items))
        return self._replace(firsts=np.where(counts < self.sums[:, 0], LONG_AGO, UNMET))


class ItemStatistics(NamedTuple):
    """`heads` names each item's newest record. Record 0 is that of an item with no interaction."""

    records: Floats
    heads: Int32s
    length: int
    tops: RunningTops

    @classmethod
    def of(cls, totals: Totals, log: InteractionLog) -> ItemStatistics:
        """The log has no revisions, and none but these items."""
        length = 1 + len(totals.items)
        heads = np.zeros(len(log.entries.heads), np.int32)
        heads[totals.items] = np.arange(1, length)
        records = _with_room(length, log.length)
        filled = records[:length]
        filled[1:, KEY], filled[1:, COUNT : LIKES + 1] = totals.items, totals.sums
        links = log.entries.links[: log.length]
        rows, steps, liked = heads[links[:, ITEM]], links[:, STEP], links[:, STRENGTH] >= LIKED
        firsts = np.append(UNMET, totals.firsts)
        filled[:, FIRST_STEP] = np.where(firsts == UNMET, UNMET, LONG_AGO)
        filled[rows[::-1], FIRST_STEP] = steps[::-1]
        filled[firsts == LONG_AGO, FIRST_STEP] = LONG_AGO
        _set_popularity(records, 0, length)
        for trend, half_life in enumerate(HALF_LIVES):
            faded = np.bincount(rows[liked], np.exp2((steps[liked] - log.step) / half_life), length)
            with np.errstate(divide="ignore"):
                filled[:, TREND + trend] = np.log2(faded) + log.step / half_life
        return cls(records, heads, length, RunningTops.of(filled[:, POPULARITY:]))

    def after(self, moves: Int32s) -> ItemStatistics:
        """For the newest version only."""
        roomy = self.length + len(moves) <= len(self.records)
        records, heads, length, tops = self if roomy else self._compacted(len(moves))
        tops = tops.copy()
        deep = _record(records, heads, length, tops, moves)
        moved = ItemStatistics(records, heads, length + len(moves), tops)
        return moved if deep else moved._compacted(0)

    def widened(self, n_items: int) -> ItemStatistics:
        """For the newest version only."""
        return self._replace(heads=padded(self.heads, with_room(n_items)))

    def totals(self) -> Totals:
        rows = self._newest_rows()
        items = self.records[rows, KEY].astype(np.int32)
        return Totals(items, self.records[rows, COUNT : LIKES + 1], self.records[rows, FIRST_STEP])

    def _compacted(self, moves: int) -> ItemStatistics:
        """Without older records. No figure changes, so it does not matter when this happens."""
        rows = np.append(0, self._newest_rows())
        records, heads = _with_room(len(rows), 4 * moves), np.zeros_like(self.heads)
        filled = self.records.take(rows, axis=0, out=records[: len(rows)], mode="clip")
        heads[filled[1:, KEY].astype(np.int32)] = np.arange(1, len(rows))
        return ItemStatistics(records, heads, len(rows), RunningTops.of(filled[:, POPULARITY:]))

    def _newest_rows(self) -> Int32s:
        rows = self.rows(np.flatnonzero(self.heads).astype(np.int32))
        return rows[rows > 0]

    def rows(self, items: Int32s) -> Int32s:
        """Each item's record in this version."""
        return _rows(self.records, self.heads, self.length, items)

    def counts(self, items: Int32s) -> Floats:
        """Of each item's interactions."""
        return np.asarray(self.records[self.rows(items), COUNT])

    def leaders(self, measures: range, count: int, skipped: Int32s, *, ties: bool) -> Int32s:
        """The best so many by each measure, as far as its top reaches, but for a set of keys."""
        first, end, tops = measures.start, measures.stop, self.tops
        return _leaders(self.records, tops.rows, tops.sizes, first, end, count, skipped, ties)

    def measure(self, first: int, step: int, items: Int32s, values: Singles) -> None:
        """Fill a row for each measure from `first` on: popularity, and then the trends."""
        _measure(self.records, self.heads, self.length, first, step, items, values)


def _with_room(length: int, entries: int) -> Floats:
    """In proportion to the work of a compaction, so that its cost for each move is constant."""
    return np.zeros((length + (length + entries) // 4 + 4_096, POPULARITY + MEASURES))


@borrowing
@kernel
def count_in(move: Int32s, strength: int, sign: int) -> None:
    """Add an interaction to a move, or take one away."""
    if strength != GONE:
        move[COUNT] += sign
        move[STRENGTHS] += sign * strength
        move[LIKES] += sign * (strength >= LIKED)


@borrowing
@kernel
def row_of(records: Floats, heads: Int32s, length: int, item: int) -> int:
    row = wide(heads[item])
    while row >= length:
        row = int(records[row, PREVIOUS])
    return row


@kernel
def _rows(records: Floats, heads: Int32s, length: int, items: Int32s) -> Int32s:
    rows = np.empty(len(items), np.int32)
    for at in range(len(items)):
        rows[at] = row_of(records, heads, length, items[at])
    return rows


@borrowing
@kernel
def _measure(
    records: Floats,
    heads: Int32s,
    length: int,
    first: int,
    step: int,
    items: Int32s,
    values: Singles,
) -> None:
    for at in range(len(items)):
        row = row_of(records, heads, length, items[at])
        for measure in range(first, first + len(values)):
            value = records[row, POPULARITY + measure]
            if measure:
                # The cut keeps denormals, which are slow, out of every later sum.
                power = value - step / HALF_LIVES[measure - 1]
                value = np.exp2(np.float32(power)) if power > -30 else 0.0
            values[measure - first, at] = max(value, 0.0)


@kernel
def _leaders(
    records: Floats,
    tops: Int32s,
    sizes: Int32s,
    first: int,
    end: int,
    count: int,
    skipped: Int32s,
    ties: bool,
) -> Int32s:
    items, found = np.empty((end - first) * tops.shape[1], np.int32), 0
    for measure in range(first, end):
        enough, bar = found + count, np.inf
        for row in tops[measure, : min(sizes[measure], DEPTH)]:
            item, value = int(records[row, KEY]), records[row, POPULARITY + measure]
            if found >= enough and not (ties and value > bar - _NEAR_TIE):
                break
            if not holds(skipped, item):
                items[found], bar = item, value
                found += 1
    return items[:found]


@kernel
def _add_up(by_item: Adjacency, items: Int32s, sums: Floats) -> None:
    for row in range(len(items)):
        first, size, total, likes = by_item.start[items[row]], by_item.size[items[row]], 0, 0
        for strength in by_item.strengths[first : first + size]:
            total, likes = total + strength, likes + (strength >= LIKED)
        sums[row, 0], sums[row, 1], sums[row, 2] = size, total, likes


@borrowing
@kernel
def _set_popularity(records: Floats, first: int, end: int) -> None:
    """Likes, plus a fraction that orders equals: it grows with both mean strength and count."""
    for row in range(first, end):
        count = records[row, COUNT]
        fraction = (records[row, STRENGTHS] / STRONGEST + count) / 2 / (count + DAMPING)
        records[row, POPULARITY] = records[row, LIKES] + fraction if count > 0 else -np.inf


@borrowing
@kernel
def _record(records: Floats, heads: Int32s, length: int, tops: RunningTops, moves: Int32s) -> bool:
    """Tells whether the tops are still deep enough."""
    deep = True
    for at in range(len(moves)):
        item, lost, gained = moves[at, KEY], moves[at, LIKE_LOST], moves[at, LIKE_GAINED]
        previous, row = wide(heads[item]), length + at
        record = records[row]
        for column in range(len(record)):
            record[column] = records[previous, column]
        record[KEY], record[PREVIOUS] = item, previous
        if record[FIRST_STEP] == UNMET and moves[at, MOVED_AT] != NO_STEP:
            record[FIRST_STEP] = moves[at, MOVED_AT]
        for column in range(COUNT, LIKES + 1):
            record[column] += moves[at, column]
        _set_popularity(records, row, row + 1)
        for trend in range(len(HALF_LIVES) if lost != gained else 0):
            value = record[TREND + trend]
            if lost != NO_STEP:
                left = 1 - np.exp2(lost / HALF_LIVES[trend] - value)
                value = value + np.log2(left) if left > _ROUNDING else -np.inf
            if gained != NO_STEP:
                value = np.logaddexp2(value, gained / HALF_LIVES[trend])
            record[TREND + trend] = value
        for measure in range(MEASURES):
            deep &= running_tops.replace(
                tops, measure, records, POPULARITY + measure, previous, row
            )
        heads[item] = row
    return deep
