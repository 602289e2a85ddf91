"""implicit's ALS, with the user's factors recalculated from their live profile."""

import json
import sys

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

from benchmarks.speed.report import mean_milliseconds


def fit(path):
    data = np.load(path)
    matrix = csr_matrix((data["ratings"].astype(np.float32), (data["users"], data["items"])))
    # For one user at a time, more threads only add their start-up.
    model = AlternatingLeastSquares(factors=64, random_state=0, num_threads=1)
    model.fit(matrix, show_progress=False)
    return model, [matrix[user] for user in range(matrix.shape[0])]


if __name__ == "__main__":
    model, profiles = fit(sys.argv[1])
    users = json.loads(sys.argv[2])
    print(
        mean_milliseconds(
            lambda u: model.recommend(u, profiles[u], N=10, recalculate_user=True), users
        )
    )
