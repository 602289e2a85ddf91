"""Next-item embeddings: a factorised Markov chain, which generalises where counts are too few.

The log-odds that j comes next, over its popularity, are v_j · Σ FADE^g u_(item g steps back). They
are fitted by sampled softmax with AdaGrad, against items drawn as often as they are met.
"""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel, vectorised
from app.engine.data.history import FADES
from app.engine.data.interactions import InteractionRows
from app.engine.grouping import stable_order
from app.engine.inner_loops import borrowing, prefetch
from app.engine.selection import most_rated

# It bounds the embeddings at 16 MB.
MOST_ITEMS = 32_768
FEWEST_RATERS = 3
# On validation splits of MovieLens, half the width lost 6% of the model's own hits. The rate and
# the penalty, which is spread over an item's interactions, are in the middle of a plateau.
WIDTH = 64
STEP = 0.5
PENALTY = 5.0
LOOK_BACK = 8
FADE = FADES[1]
NEGATIVES = 10
# So many draws for each interaction, and so many in all: about seven seconds. With a million
# ratings, three million draws gave the model 4% fewer validation hits.
PASSES = 10
MOST_DRAWS = 7_000_000
_SEED = 1
_BATCH = 65_536
_LIMIT = np.float32(30)


class NextItem(NamedTuple):
    """`slots` maps an item to its row of u (`before`) and v (`after`). Row 0 is all zeros."""

    slots: Int32s
    before: Singles
    after: Singles

    @classmethod
    def empty(cls) -> NextItem:
        return cls(np.zeros(0, np.int32), *np.zeros((2, 1, WIDTH), np.float32))


def build(rows: InteractionRows, n_items: int) -> NextItem:
    """From rows that are oldest first."""
    counts = np.bincount(rows.items, minlength=n_items).astype(np.int32)
    core = most_rated(counts, MOST_ITEMS, FEWEST_RATERS)
    slots = np.zeros(n_items, np.int32)
    slots[core] = 1 + np.arange(len(core))
    kept = np.flatnonzero(slots[rows.items])
    kept = kept[stable_order(rows.users[kept])]
    users, sequence = rows.users[kept], slots[rows.items[kept]]
    earlier = np.minimum(np.arange(len(users)) - np.searchsorted(users, users), LOOK_BACK)
    targets = np.flatnonzero(earlier)
    if not len(targets):
        return NextItem.empty()
    random = np.random.default_rng(_SEED)
    vectors = random.standard_normal((2, len(core) + 1, WIDTH), np.float32) * np.float32(0.03)
    vectors[:, 0] = 0
    energies = np.full((2, len(core) + 1), 0.01, np.float32)
    penalties = np.minimum(PENALTY / np.append(1, counts[core] + 1), 0.25).astype(np.float32)
    work = np.empty((3, WIDTH), np.float32)
    draws = min(PASSES * len(targets), MOST_DRAWS)
    for done in range(0, draws, _BATCH):
        places = random.choice(targets, min(_BATCH, draws - done))
        # Each draw takes a run of these, which spares drawing ten times as many.
        negatives = sequence[random.integers(len(sequence), size=len(places) + NEGATIVES)]
        _descend(vectors, energies, penalties, sequence, places, earlier[places], negatives, work)
    return NextItem(slots, vectors[0], vectors[1])


@borrowing
@vectorised
@kernel
def _descend(
    vectors: Singles,
    energies: Singles,
    penalties: Singles,
    sequence: Int32s,
    places: Int64s,
    depths: Int64s,
    negatives: Int32s,
    work: Singles,
) -> None:
    """A step for each place of the sequence, from as many before it as its depth."""
    before, after, query, slope, odds = vectors[0], vectors[1], work[0], work[1], work[2]
    one = np.float32(1)
    for draw in range(len(places)):
        if draw + 1 < len(places):
            prefetch(sequence, places[draw + 1] - 1)
        place, weight = places[draw], one
        for axis in range(WIDTH):
            query[axis] = slope[axis] = 0
        for back in range(depths[draw]):
            vector = before[sequence[place - 1 - back]]
            for axis in range(WIDTH):
                query[axis] += weight * vector[axis]
            weight *= np.float32(FADE)
        total = np.float32(0)
        for rival in range(NEGATIVES + 1):
            row = negatives[draw + rival] if rival else sequence[place]
            odds[rival] = np.exp(min(max(dot(query, after[row]), -_LIMIT), _LIMIT))
            total += odds[rival]
        square = dot(query, query)
        for rival in range(NEGATIVES + 1):
            row = negatives[draw + rival] if rival else sequence[place]
            error, vector = np.float32(rival == 0) - odds[rival] / total, after[row]
            energies[1, row] += error * error * square
            rate = np.float32(STEP) / np.sqrt(energies[1, row])
            kept = one if rival else max(one - rate * penalties[row], np.float32(0))
            for axis in range(WIDTH):
                slope[axis] += error * vector[axis]
                vector[axis] = kept * vector[axis] + rate * error * query[axis]
        square, weight = dot(slope, slope), one
        for back in range(depths[draw]):
            row = sequence[place - 1 - back]
            energies[0, row] += weight * weight * square
            rate, vector = weight * np.float32(STEP) / np.sqrt(energies[0, row]), before[row]
            kept = max(one - rate * penalties[row], np.float32(0))
            for axis in range(WIDTH):
                vector[axis] = kept * vector[axis] + rate * slope[axis]
            weight *= np.float32(FADE)


@borrowing
@vectorised
@kernel
def dot(first: Singles, second: Singles) -> np.float32:
    total = np.float32(0)
    for axis in range(WIDTH):
        total += first[axis] * second[axis]
    return total
