"""Traits: a short vector for each item, from who rated it, whatever they thought of it.

They are the leading singular vectors of the matrix of who rated what, found by subspace iteration.
"""

import numpy as np

from app.domain.arrays import Int32s
from app.engine.compiled import kernel, vectorised
from app.engine.data.interactions import Singles
from app.engine.data.sparse_rows import SparseRows

# Two cache lines an item. The discount keeps the hits from taking every direction.
TRAITS = 32
ITEM_DISCOUNT = 0.25
ROUNDS = 4
_SEED = 1


def build(by_user: SparseRows, slots: Int32s, counts: Int32s) -> tuple[Singles, Singles]:
    """The traits of each slot, and their sum for each user. Slot 0 has none."""
    discounts = (np.maximum(counts, 1) ** -ITEM_DISCOUNT).astype(np.float32)[:, None]
    discounts[0] = 0
    basis = np.random.default_rng(_SEED).standard_normal((len(counts), TRAITS), np.float32)
    sums = np.empty((len(by_user.size), TRAITS), np.float32)
    for _ in range(ROUNDS):
        image = np.zeros_like(basis)
        _there_and_back(by_user, slots, basis * discounts, sums, image)
        basis = _orthonormal(image * discounts)
    traits = basis * discounts
    _there_and_back(by_user, slots, traits, sums, np.zeros_like(basis))
    return traits, sums


def unit_rows(vectors: Singles) -> Singles:
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def _orthonormal(vectors: Singles) -> Singles:
    """Strongest direction first. Directions that the data does not have become zero."""
    precise = vectors.astype(np.float64)
    squares, axes = np.linalg.eigh(precise.T @ precise)
    real = squares > max(squares[-1] * 1e-10, 1e-30)
    axes *= real / np.sqrt(np.where(real, squares, 1))
    return np.asarray(precise @ np.ascontiguousarray(axes[:, ::-1]), np.float32)


@vectorised
@kernel
def _there_and_back(
    by_user: SparseRows, slots: Int32s, vectors: Singles, sums: Singles, image: Singles
) -> None:
    for user in range(len(by_user.size)):
        first, size, total = by_user.start[user], by_user.size[user], sums[user]
        for trait in range(len(total)):
            total[trait] = 0
        for at in range(first, first + size):
            vector = vectors[slots[by_user.keys[at]]]
            for trait in range(len(total)):
                total[trait] += vector[trait]
        share = np.float32(1 / max(size, 1))
        for at in range(first, first + size):
            vector = image[slots[by_user.keys[at]]]
            for trait in range(len(total)):
                vector[trait] += share * total[trait]
