"""implicit's ALS, with the user's factors worked out afresh from the live profile."""

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse

from benchmarks.quality.peers.stream import Scores, Stream

# Factors, regularisation and confidence.
SETTINGS = ((32, 10, 1), (64, 30, 3), (64, 100, 10))


def scores(stream: Stream) -> Scores:
    for kind, counted in stream.kinds.items():
        for matrix, cases in stream.matrices(counted):
            for factors, regularisation, alpha in SETTINGS:
                name = f"ALS on {kind}, {factors} factors, λ {regularisation}, α {alpha}"
                model = AlternatingLeastSquares(
                    factors, regularisation, alpha, random_state=1, num_threads=1, use_gpu=False
                )
                model.fit(matrix, show_progress=False)
                for case in cases:
                    own = stream.profile(case, counted)
                    row = sparse.csr_matrix(
                        (np.ones(len(own), np.float32), own, [0, len(own)]), (1, matrix.shape[1])
                    )
                    yield name, case, model.item_factors @ model.recalculate_user(0, row).ravel()
