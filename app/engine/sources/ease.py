"""EASE (Steck, 2019), which regresses each item on all others, pruned to a sparse table.

With X the users × items matrix of who rated (or liked) what, P = (XᵀX + Λ)⁻¹ and the link from
i to j is −P_ij / P_jj.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Singles
from app.engine.compiled import kernel, vectorised, wide
from app.engine.data.history import EVERYTHING, LIKES, RECENT
from app.engine.data.interactions import LIKED, STRONGEST, Adjacency, Interactions
from app.engine.data.item_statistics import Totals
from app.engine.scatter import add_at
from app.engine.selection import most_rated
from app.engine.sources.item_to_item import ItemToItem
from app.engine.sources.neighbours import Links, keep_strongest

# The inverse takes items² memory and items³ time: 64 MB and about a second at this size.
MOST_ITEMS = 4_096
# Below this the penalty flattens an item's links anyway, and RP3β serves it better.
FEWEST_RATERS = 5
# These four are on a plateau, on validation splits of MovieLens and FilmTrust.
LINKS = 128
PENALTY = 120.0
PENALTY_PER_RATER = 1.0
USER_DISCOUNT = 0.5
# LAPACK inverts blocks of this size; matrix products, which release the GIL, do the rest.
_BLOCK = 64
_NO_SLOT = -1
# Users are taken about so many interactions at a time, so that their lists stay in the cache.
_AT_ONCE = 2**19


def build(interactions: Interactions, weakest: int) -> Links:
    """From the interactions of at least this strength. If all are likes, one table serves both."""
    if weakest == LIKED:
        counts, _, likes = Totals.of(interactions.by_item).sums.T
        weakest = -STRONGEST if (counts == likes).all() else LIKED
    if (key := (build, weakest)) not in interactions.built:
        interactions.built[key] = _build(interactions, weakest)
    table: Links = interactions.built[key]
    return table


def _build(interactions: Interactions, weakest: int) -> Links:
    counts = interactions.by_item.size
    core = most_rated(counts, MOST_ITEMS, FEWEST_RATERS)
    table = Links.with_room(len(counts), len(core) * LINKS)
    if not len(core):
        return table
    slots = np.full(len(counts), _NO_SLOT, np.int32)
    slots[core] = np.arange(len(core))
    gram = np.zeros((len(core), len(core)), np.float32)
    _fill_gram(gram, interactions.by_user, slots, weakest, _AT_ONCE)
    np.fill_diagonal(gram, gram.diagonal() * (1 + PENALTY_PER_RATER) + PENALTY)
    invert(gram)
    work = np.empty((2, len(core)), np.float32)
    _prune(table, gram, gram.diagonal().copy(), core, slots, work, np.empty(LINKS, np.int32))
    return table


ON_EVERYTHING = ItemToItem(
    partial(build, weakest=-STRONGEST), {"EASE": (0.7, EVERYTHING), "EASE, recent": (0.5, RECENT)}
)
ON_LIKES = ItemToItem(partial(build, weakest=LIKED), {"EASE on likes": (1.0, LIKES)}, budget=6_000)


def invert(matrix: Singles) -> None:
    """Invert a symmetric positive definite matrix in place, by Schur complements."""
    if len(matrix) <= _BLOCK:
        matrix[:] = np.linalg.inv(matrix)
        return
    half = len(matrix) // 2
    first, corner, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, half:]
    invert(first)
    solved = first @ corner
    second -= corner.T @ solved
    invert(second)
    product = solved @ second
    first += product @ solved.T
    np.negative(product, out=corner)
    np.negative(product.T, out=matrix[half:, :half])


@kernel
def _fill_gram(
    gram: Singles, by_user: Adjacency, slots: Int32s, weakest: int, at_once: int
) -> None:
    """XᵀX, in which a long profile counts for less a pair, and the mean rating still counts 1."""
    room = at_once + len(gram)
    own, firsts = np.empty(room, np.uint16), np.empty(room, np.int32)
    weights, work = np.empty(room, np.float32), np.empty((2, room), np.int32)
    ratings = weighted = 0.0
    end = 0
    for user in range(len(by_user.size)):
        first = end
        for at in range(by_user.start[user], by_user.start[user] + by_user.size[user]):
            slot = slots[by_user.keys[at]]
            if slot != _NO_SLOT and by_user.strengths[at] >= weakest:
                own[end], firsts[end] = slot, first
                end += 1
        size = end - first
        weight = weights[first] = np.float32(max(size, 1) ** -USER_DISCOUNT)
        ratings, weighted = ratings + size, weighted + size * float(weight)
        if end >= at_once or user == len(by_user.size) - 1:
            _add_pairs(gram, own, firsts[:end], weights, work[0], work[1])
            end = 0
    unit = ratings / weighted if weighted else 1.0
    for i in range(len(gram)):
        for j in range(i + 1):
            gram[i, j] = gram[j, i] = gram[i, j] * unit


@kernel
def _add_pairs(
    gram: Singles,
    own: NDArray[np.uint16],
    firsts: Int32s,
    weights: Singles,
    by_slot: Int32s,
    ends: Int32s,
) -> None:
    """Up to the diagonal. An entry has its slot in `own`, and its user's first entry in `firsts`.

    Going by item keeps one row in the nearest cache, which is several times as fast as going by
    user. `own` is written anew on the way, so that it has each user's slots so far.
    """
    cursors, ones = np.zeros(len(gram) + 1, np.int64), np.ones(len(gram), np.float32)
    for entry in range(len(firsts)):
        cursors[own[entry] + 1] += 1
        ends[entry] = entry
    for slot in range(len(gram)):
        cursors[slot + 1] += cursors[slot]
    for entry in range(len(firsts)):
        by_slot[cursors[own[entry]]] = firsts[entry]
        cursors[own[entry]] += 1
    for slot in range(len(gram)):
        row = gram[slot]
        for at in range(cursors[slot - 1] if slot else 0, cursors[slot]):
            first = by_slot[at]
            own[ends[first]] = slot
            ends[first] += 1
            size = wide(ends[first] - first)
            add_at(row, own[first:], ones, wide(0), size, weights[first], np.float32(0))


@vectorised
@kernel
def _prune(
    table: Links,
    inverse: Singles,
    diagonal: Singles,
    core: Int32s,
    slots: Int32s,
    work: Singles,
    chosen: Int32s,
) -> None:
    weights, strengths = work[0], work[1]
    for item in range(len(slots)):
        slot = slots[item]
        table.starts[item + 1] = table.starts[item]
        if slot != _NO_SLOT:
            for other in range(len(core)):
                weights[other] = -inverse[slot, other] / diagonal[other]
                strengths[other] = abs(weights[other])
            strengths[slot] = 0
            keep_strongest(table, item, core, weights, strengths, chosen)
