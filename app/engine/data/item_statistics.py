"""Live figures for each item: its ratings, its likes, and its likes of late.

Trends fade with each newer rating, not with the clock, so they suit a site of any pace.
"""

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.compiled import kernel, vectorised
from app.engine.data.interaction_log import Journal
from app.engine.data.interactions import LIKED, Singles, level
from app.engine.data.sparse_rows import SparseRows
from app.engine.rating.baseline import ITEM_DAMPING

# In ratings, a decade apart, so that one of them fits the site.
HALF_LIVES = (150.0, 1_500.0, 15_000.0)
# The rows of a table of tallies, which has a column for each item. TREND is the first of three.
COUNT, LEVELS, LIKES, TREND = range(4)
ROWS = TREND + len(HALF_LIVES)
# A trend below this is dropped, before it becomes a denormal and slows every sum.
_FADED = 1e-9


def start(by_item: SparseRows, journal: Journal, history: RatingRows, scale: Scale) -> Singles:
    """`history` holds the rows that `journal` was made from."""
    tallies = np.zeros((ROWS, len(by_item.size)), np.float32)
    _count_all(tallies, by_item, scale.low, scale.high)
    clock = journal.events.clock[: journal.length]
    _record(tallies, clock, *history.columns[1:], scale.low, scale.high, 0, 1)
    return tallies


def after(
    tallies: Singles,
    n_items: int,
    journals: tuple[Journal, Journal],
    added: RatingRows,
    removed: RatingRows,
    scale: Scale,
) -> Singles:
    """A new table, given the journals from before and after the change."""
    before, journal = journals
    clock = journal.events.clock[: journal.length]
    fresh = np.empty((ROWS, n_items), np.float32)
    _fade(tallies, fresh, clock, before.now)
    _record(fresh, clock, *removed.columns[1:], scale.low, scale.high, -1, -1)
    _record(fresh, clock, *added.columns[1:], scale.low, scale.high, 1, 1)
    return fresh


def popularity(tallies: Singles, mean: float) -> Floats:
    """Each item's likes, plus its damped mean level, which orders equals."""
    count, levels, likes = tallies[:TREND].astype(np.float64)
    return np.asarray(likes + (levels + ITEM_DAMPING * mean) / (count + ITEM_DAMPING))


@kernel
def item_bias(tallies: Singles, item: int, mean: float) -> float:
    """How far the item's damped mean level is above the site's."""
    count = tallies[COUNT, item]
    return float((tallies[LEVELS, item] - count * mean) / (count + ITEM_DAMPING))


@kernel
def _count_all(tallies: Singles, by_item: SparseRows, low: int, high: int) -> None:
    for item in range(len(by_item.size)):
        levels, likes = 0.0, 0
        for at in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            place = level(by_item.values[at], low, high)
            levels += place
            likes += place >= LIKED
        tallies[COUNT, item] = by_item.size[item]
        tallies[LEVELS, item], tallies[LIKES, item] = levels, likes


@kernel
def _newer(clock: Int64s, moment: int) -> int:
    first, last = 0, len(clock)
    while first < last:
        middle = (first + last) // 2
        if clock[middle] > moment:
            last = middle
        else:
            first = middle + 1
    return len(clock) - first


@vectorised
@kernel
def _fade(tallies: Singles, fresh: Singles, clock: Int64s, since: int) -> None:
    steps, known = _newer(clock, since), tallies.shape[1]
    for row in range(ROWS):
        kept = np.float32(1 if row < TREND else 0.5 ** (steps / HALF_LIVES[row - TREND]))
        for item in range(known):
            value = tallies[row, item] * kept
            fresh[row, item] = value if value > np.float32(_FADED) else np.float32(0)
        for item in range(known, fresh.shape[1]):
            fresh[row, item] = 0


@kernel
def _record(
    tallies: Singles,
    clock: Int64s,
    items: Int32s,
    values: Int32s,
    times: Int64s,
    low: int,
    high: int,
    to_counts: int,
    to_trends: int,
) -> None:
    for row in range(len(items)):
        if values[row] == ABSENT:
            continue
        item, place = items[row], level(values[row], low, high)
        tallies[COUNT, item] += to_counts
        tallies[LEVELS, item] += to_counts * place
        if place < LIKED:
            continue
        tallies[LIKES, item] += to_counts
        if times[row] != NO_TIME:
            age = _newer(clock, times[row])
            for trend in range(len(HALF_LIVES)):
                value = tallies[TREND + trend, item] + to_trends * 0.5 ** (age / HALF_LIVES[trend])
                tallies[TREND + trend, item] = value if value > _FADED else 0.0
