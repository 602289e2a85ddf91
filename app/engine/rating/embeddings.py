"""Item embeddings: a short vector for each item, from who rated it, whatever they thought of it.

They are the leading singular vectors of the matrix of who rated what, found by subspace iteration.
"""

import numpy as np

from app.domain.arrays import Int32s, Singles
from app.engine.compiled import kernel, vectorised
from app.engine.data.sparse_rows import SparseRows

# Two cache lines an item. The discount keeps the hits from taking every direction.
DIMENSIONS = 32
ITEM_DISCOUNT = 0.25
ROUNDS = 4
_SEED = 1


def build(
    by_user: SparseRows, users: Int32s, slots: Int32s, counts: Int32s
) -> tuple[Singles, Singles]:
    """The embedding of each slot, and their sum for each of these users. Slot 0 has none."""
    discounts = (np.maximum(counts, 1) ** -ITEM_DISCOUNT).astype(np.float32)[:, None]
    discounts[0] = 0
    basis = np.random.default_rng(_SEED).standard_normal((len(counts), DIMENSIONS), np.float32)
    sums = np.empty((len(users), DIMENSIONS), np.float32)
    for _ in range(ROUNDS):
        image = np.zeros_like(basis)
        _there_and_back(by_user, users, slots, basis * discounts, sums, image)
        basis = _orthonormal(image * discounts)
    embeddings = basis * discounts
    _there_and_back(by_user, users, slots, embeddings, sums, np.zeros_like(basis))
    return embeddings, sums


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
    by_user: SparseRows,
    users: Int32s,
    slots: Int32s,
    vectors: Singles,
    sums: Singles,
    image: Singles,
) -> None:
    for row in range(len(users)):
        first, size, total = by_user.start[users[row]], by_user.size[users[row]], sums[row]
        for axis in range(len(total)):
            total[axis] = 0
        for at in range(first, first + size):
            vector = vectors[slots[by_user.keys[at]]]
            for axis in range(len(total)):
                total[axis] += vector[axis]
        share = np.float32(1 / max(size, 1))
        for at in range(first, first + size):
            vector = image[slots[by_user.keys[at]]]
            for axis in range(len(total)):
                vector[axis] += share * total[axis]
