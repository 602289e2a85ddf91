"""Taste: EASE (Steck, 2019), which regresses each item on all others, pruned to a sparse table.

With X the users × items matrix of who rated (or liked) what, P = (XᵀX + Λ)⁻¹ and the link from
i to j is −P_ij / P_jj.
"""

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s
from app.domain.scale import Scale
from app.engine.compiled import kernel, vectorised, wide
from app.engine.data.interactions import Singles, level, most_rated
from app.engine.data.sparse_rows import SparseRows
from app.engine.scatter import add_at
from app.engine.sources.neighbours import Table, keep_strongest

# The inverse takes items² memory and items³ time: 64 MB and about a second at this size.
MOST_ITEMS = 4_096
# Below this the penalty flattens an item's links anyway, and the walk table serves it better.
FEWEST_RATERS = 5
# These four are on a plateau, on validation splits of MovieLens and FilmTrust.
LINKS = 128
PENALTY = 120.0
PENALTY_PER_RATER = 1.0
USER_DISCOUNT = 0.5
# LAPACK inverts blocks of this size; matrix products, which release the GIL, do the rest.
_BLOCK = 64
_NO_SLOT = -1


def build(by_user: SparseRows, counts: Int32s, scale: Scale, lowest_level: float) -> Table:
    """From the ratings at `lowest_level` or above. `counts` says how many each item has."""
    core = most_rated(counts, MOST_ITEMS, FEWEST_RATERS)
    table = Table.with_room(len(counts), len(core) * LINKS)
    if not len(core):
        return table
    slots = np.full(len(counts), _NO_SLOT, np.int32)
    slots[core] = np.arange(len(core))
    gram = np.zeros((len(core), len(core)), np.float32)
    own = np.empty(len(core), np.uint32)
    _fill_gram(gram, by_user, slots, scale.low, scale.high, lowest_level, own)
    np.fill_diagonal(gram, gram.diagonal() * (1 + PENALTY_PER_RATER) + PENALTY)
    invert(gram)
    work = np.empty((2, len(core)), np.float32)
    _prune(table, gram, gram.diagonal().copy(), core, slots, work, np.empty(LINKS, np.int32))
    return table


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
    gram: Singles,
    by_user: SparseRows,
    slots: Int32s,
    low: int,
    high: int,
    lowest_level: float,
    own: NDArray[np.uint32],
) -> None:
    """XᵀX, in which a long profile counts for less a pair, and the mean rating still counts 1."""
    ratings = weighted = 0.0
    ones = np.ones(len(own), np.float32)
    for user in range(len(by_user.size)):
        size = 0
        for at in range(by_user.start[user], by_user.start[user] + by_user.size[user]):
            slot = slots[by_user.keys[at]]
            if slot != _NO_SLOT and level(by_user.values[at], low, high) >= lowest_level:
                own[size] = slot
                size += 1
        weight = np.float32(max(size, 1) ** -USER_DISCOUNT)
        ratings, weighted = ratings + size, weighted + size * float(weight)
        # Each pair is counted on one side of the diagonal only, and mirrored below.
        for first in range(size):
            add_at(gram[own[first]], own, ones, wide(0), first + 1, weight, np.float32(0))
    unit = ratings / weighted if weighted else 1.0
    for i in range(len(gram)):
        gram[i, i] *= unit
        for j in range(i):
            gram[i, j] = gram[j, i] = (gram[i, j] + gram[j, i]) * unit


@vectorised
@kernel
def _prune(
    table: Table,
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
