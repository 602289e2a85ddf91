"""EASE (Steck, 2019), unpruned, on the whole profile and on its last five items."""

import numpy as np
from scipy import linalg, sparse

from benchmarks.quality.peers.stream import Array, Scores, Stream

MOST_ITEMS = 6_000
PENALTIES = {"rated": (100, 300, 1_000), "liked": (70, 200, 600)}
LAST = 5


def scores(stream: Stream) -> Scores:
    for kind, counted in stream.kinds.items():
        for matrix, cases in stream.matrices(counted):
            counts = np.asarray(matrix.sum(axis=0)).ravel()
            core = np.argsort(-counts, kind="stable")[: min(MOST_ITEMS, np.count_nonzero(counts))]
            slots = np.full(len(counts), -1)
            slots[core] = np.arange(len(core))
            for penalty in PENALTIES[kind]:
                weights = _weights(matrix[:, core], penalty)
                for case in cases:
                    own = slots[stream.profile(case, counted)]
                    for name, part in ((kind, own), (f"the last five {kind}", own[:LAST])):
                        # Popularity breaks ties, so a profile outside the model gets a fair list.
                        found = counts * 1e-12
                        found[core] += weights[part[part >= 0]].sum(axis=0)
                        yield f"EASE on {name}, λ {penalty}", case, found


def _weights(matrix: sparse.csr_matrix, penalty: int) -> Array:
    users, items = matrix.shape
    if 2 * users < items:
        # Woodbury's identity gives the same inverse, times the penalty, from the smaller side.
        dense = matrix.toarray()
        inverse = np.eye(items, dtype=np.float32) - dense.T @ (_inverse(matrix.T, penalty) @ dense)
    else:
        inverse = _inverse(matrix, penalty)
    return np.ascontiguousarray(inverse / -inverse.diagonal())


def _inverse(matrix: sparse.spmatrix, penalty: int) -> Array:
    gram = (matrix.T @ matrix).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    return linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
