"""Figures that are known for MovieLens."""

import math

import pytest

from tests.support.client import ids
from tests.support.data import DATA, needs_data, ratings_file

pytestmark = needs_data

COSINE_TOP = {
    "2899": 4.42608, "2048": 4.42509, "2033": 4.42276, "1804": 4.42236, "157": 4.42173,
    "1226": 4.42106, "2654": 4.41799, "1024": 4.41686, "2090": 4.41226, "2993": 4.41144,
}  # fmt: skip
RMSE = {
    "slope_one": 0.945,
    "weighted_slope_one": 0.940,
    "bipolar_slope_one": 0.973,
    "item_cosine": 1.040,
}


def test_the_cosine_list_of_the_first_movielens_user(sqlite_api):
    api = sqlite_api
    api.post("/imports", content=ratings_file("ml-latest-small").read_bytes()).raise_for_status()
    catalogue = (DATA / "ml-latest-small" / "movies.csv").read_bytes()
    api.post("/imports?items=true", content=catalogue).raise_for_status()
    listed = api.recommend(1, algorithm="item_cosine", include_rated=True, min_ratings=1)
    assert ids(listed) == list(COSINE_TOP)
    assert [entry["score"] for entry in listed] == pytest.approx(
        list(COSINE_TOP.values()), abs=1e-5
    )
    assert listed[0]["title"] == "Gulliver's Travels (1939)"
    assert set(api.top(1, algorithm="item_cosine", min_ratings=1)).isdisjoint(COSINE_TOP)


def test_errors_over_the_five_standard_folds(serve, tmp_path):
    lines = ratings_file("ml-100k").read_text().splitlines()
    errors = dict.fromkeys(RMSE, 0.0)
    for fold in range(5):
        first, end = 20_000 * fold, 20_000 * (fold + 1)
        tested = sorted(line.split() for line in lines[first:end])
        with serve(f"sqlite:///{tmp_path}/{fold}.db", rating_min=1) as api:
            api.post("/imports", content="\n".join(lines[:first] + lines[end:])).raise_for_status()
            pairs = [{"user_id": user, "item_id": item} for user, item, *_ in tested]
            for algorithm in RMSE:
                answers = [
                    answer["predicted_rating"]
                    for part in (pairs[:10_000], pairs[10_000:])
                    for answer in api.ok(
                        "POST", "/predictions", {"pairs": part, "algorithm": algorithm}
                    )["items"]
                ]
                truths = [float(row[2]) for row in tested]
                errors[algorithm] += math.dist(answers, truths) / math.sqrt(len(truths)) / 5
    assert errors == pytest.approx(RMSE, abs=0.004)
