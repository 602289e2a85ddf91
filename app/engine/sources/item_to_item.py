"""A source made of a table of neighbours: each item of the history votes for its own."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel, unsigned, vectorised, wide
from app.engine.data.history import SESSION, History
from app.engine.data.interactions import Interactions
from app.engine.data.live import Live
from app.engine.data.shape import Shape
from app.engine.hashing import empty_table, place_of
from app.engine.inner_loops import LINE, borrowing, prefetch
from app.engine.scatter import add_at
from app.engine.selection import select_largest
from app.engine.sources.neighbours import NO_SLOT, Links, Neighbours
from app.engine.sources.source import Origin, Reading
from app.engine.text.index import TextIndex

# A long history follows only its items' strongest links, about so many in all. With every source
# at 12,000, validation nDCG on MovieLens was 0.3% higher, and a list a sixth slower.
LINK_BUDGET = 4_000
# Past this many items, each follows as many links as it would at this length.
LONGEST_SHARED = 600
# Votes for the first slots, which take most, go straight into an array that fits the nearest cache.
# The others go through a hash table, so that no array is as long as the catalogue.
DIRECT_SLOTS = 4_104
# While one item votes, the links of the item so many places on are fetched.
_AHEAD = 6


class ItemToItem:
    """`signals` gives each one's share, and the weighing of the history that it uses.

    Those that need times come last.
    """

    origin = Origin.PERSONAL

    def __init__(
        self,
        build: Callable[[Interactions], Links],
        signals: dict[str, tuple[float, int]],
        budget: int = LINK_BUDGET,
        *,
        needs_events: bool = False,
    ) -> None:
        self._needs_events = needs_events
        self.build, self._signals, self.budget = build, signals, budget
        self.weighings = np.array([weighing for _, weighing in signals.values()])

    def signals(self, shape: Shape) -> dict[str, float]:
        return {
            name: share
            for name, (share, weighing) in self._signals.items()
            if (shape.timed or weighing < SESSION) and (shape.events or not self._needs_events)
        }

    def fit(self, interactions: Interactions) -> Neighbours:
        return Neighbours.of(self.build(interactions))

    def read(
        self, table: Neighbours, live: Live, history: History, count: int, texts: TextIndex
    ) -> Reading:
        items, weights = history.items, history.weights
        best, hashed, votes = _vote(table, items, weights, self.weighings, self.budget, count)
        return Reading(best, partial(_look_up, table.slots, hashed, votes))


@borrowing
@vectorised
@kernel
def _links_to_follow(weights: Singles, budget: int) -> int:
    followed = 0
    for entry in range(len(weights)):
        followed += weights[entry] != 0
    return max(budget // min(max(followed, 1), LONGEST_SHARED), 1)


@borrowing
@vectorised
@kernel
def _column(slots: Int32s, hashed: Int32s, item: int) -> int:
    """Of an item's votes. That of NO_SLOT has none, and neither has a free place's."""
    slot = wide(slots[item]) if item < len(slots) else NO_SLOT
    return slot if slot < DIRECT_SLOTS else DIRECT_SLOTS + place_of(hashed, slot)


@borrowing
@vectorised
@kernel
def _fetch(targets: NDArray[np.uint32], strengths: Singles, first: int, end: int) -> None:
    for link in range(first, end + LINE - 1, LINE):
        prefetch(targets, link)
        prefetch(strengths, link)


@vectorised
@kernel
def _vote(
    table: Neighbours, items: Int32s, weights: Singles, weighings: Int64s, budget: int, count: int
) -> tuple[Int32s, Int32s, Singles]:
    """The best by each signal, the hashed slots, and a row of votes for each signal.

    A signal whose weighing the history lacks is left out.
    """
    starts, targets, strengths, slots, keys = table
    signals = 0
    while signals < len(weighings) and weighings[signals] < len(weights):
        signals += 1
    # For each signal: the first and the last link of each entry that votes, and its weight.
    spans = np.zeros((signals, len(items) + _AHEAD, 2), np.int64)
    factors = np.empty((signals, len(items)), np.float32)
    voters, far, longest = np.zeros(signals, np.int64), 0, 0
    for signal in range(signals):
        own, span = weights[weighings[signal]], spans[signal]
        most, voter = _links_to_follow(own, budget), 0
        for entry in range(len(items)):
            if own[entry] != 0 and items[entry] < len(slots):
                first = starts[items[entry]]
                end = min(starts[items[entry] + 1], first + most)
                span[voter, 0], span[voter, 1] = first, end
                factors[signal, voter], longest = own[entry], max(longest, end - first)
                if voter < _AHEAD:
                    _fetch(targets, strengths, first, end)
                voter += 1
        voters[signal] = voter
        for voter in range(voters[signal] if len(keys) > DIRECT_SLOTS else 0):
            _fetch(targets, strengths, span[voter + _AHEAD, 0], span[voter + _AHEAD, 1])
            for link in range(unsigned(span[voter, 0]), unsigned(span[voter, 1])):
                far += targets[link] >= DIRECT_SLOTS
    hashed, columns = empty_table(min(far, len(keys))), np.empty(longest, np.uint32)
    width = len(keys) if len(keys) <= DIRECT_SLOTS else DIRECT_SLOTS + len(hashed)
    votes = np.zeros((signals, width), np.float32)
    for signal in range(signals):
        row, span = votes[signal], spans[signal]
        for voter in range(voters[signal]):
            _fetch(targets, strengths, span[voter + _AHEAD, 0], span[voter + _AHEAD, 1])
            first, end, factor = span[voter, 0], span[voter, 1], factors[signal, voter]
            if far == 0:
                add_at(row, targets, strengths, first, end, factor, np.float32(0))
                continue
            for link in range(end - first):
                slot = columns[link] = targets[first + link]
                if slot >= DIRECT_SLOTS:
                    place = place_of(hashed, wide(slot))
                    hashed[place], columns[link] = slot, DIRECT_SLOTS + place
            add_at(row, columns, strengths[first:], wide(0), end - first, factor, np.float32(0))
    return _best_unseen(slots, keys, hashed, votes, items, count), hashed, votes


@vectorised
@kernel
def _best_unseen(
    slots: Int32s, keys: Int32s, hashed: Int32s, votes: Singles, seen: Int32s, count: int
) -> Int32s:
    best, found = np.empty(len(votes) * count, np.int32), 0
    columns, aside = np.empty(len(seen), np.int32), np.empty(len(seen), np.float32)
    for entry in range(len(seen)):
        columns[entry] = _column(slots, hashed, seen[entry])
    for signal in range(len(votes)):
        row = votes[signal]
        for entry in range(len(seen)):
            aside[entry] = row[columns[entry]]
        for column in columns:
            row[column] = 0
        found += select_largest(row, best[found : found + count])
        for entry in range(len(seen)):
            row[columns[entry]] = aside[entry]
    for at in range(found):
        best[at] = keys[best[at] if best[at] < DIRECT_SLOTS else hashed[best[at] - DIRECT_SLOTS]]
    return best[:found]


@borrowing
@kernel
def _look_up(slots: Int32s, hashed: Int32s, votes: Singles, items: Int32s, scores: Singles) -> None:
    for at in range(len(items)):
        column = _column(slots, hashed, items[at])
        for signal in range(len(scores)):
            scores[signal, at] = votes[signal, column]
