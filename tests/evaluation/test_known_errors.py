"""Errors that are known for MovieLens."""

import numpy as np
import pytest

from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.evaluation import errors
from app.evaluation.splits import Split
from tests.support.data import needs_data, ratings_file

RMSE = {
    "slope_one": 0.945,
    "weighted_slope_one": 0.940,
    "bipolar_slope_one": 0.973,
    "item_cosine": 1.040,
}


@needs_data
def test_errors_over_the_five_standard_folds():
    rows = RatingRows.from_table(np.loadtxt(ratings_file("ml-100k"), np.int64) * [1, 1, 1_000, 1])
    found = dict.fromkeys(RMSE, 0.0)
    for fold in range(5):
        tested = np.arange(len(rows)) // 20_000 == fold
        split = Split(rows[~tested], rows[tested], Scale.between(1, 5))
        for name, missed in errors.misses(split, [*RMSE], len(rows), lambda _: None).errors.items():
            found[name] += np.sqrt(np.mean(missed**2)) / 5
    assert found == pytest.approx(RMSE, abs=0.004)
