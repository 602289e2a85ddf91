"""Figures that are known for MovieLens."""

import pytest

from tests.support.client import ids
from tests.support.data import DATA, needs_data, ratings_file

pytestmark = needs_data

COSINE_TOP = {
    "2899": 4.42608, "2048": 4.42509, "2033": 4.42276, "1804": 4.42236, "157": 4.42173,
    "1226": 4.42106, "2654": 4.41799, "1024": 4.41686, "2090": 4.41226, "2993": 4.41144,
}  # fmt: skip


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
