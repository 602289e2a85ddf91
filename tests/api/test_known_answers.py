"""Worked examples, and the kinds of fault that other recommenders are known for."""

import pytest

from tests.support.client import eventually, ids, path

FIVE_USERS = (
    "u0: A4 B5 C2 D4 F5; u1: A2 C3 D4 E3; u2: A1 B4 D5 E3 F4; u3: B5 E2 F4; u4: B3 C1 D3 F3"
)


@pytest.mark.parametrize("algorithm", ["slope_one", "weighted_slope_one"])
def test_the_two_user_example_predicts_five(api, algorithm):
    api.rate("u1: A3 B4; u2: A4")
    assert api.predict("u2", "B", algorithm) == {
        "user_id": "u2",
        "item_id": "B",
        "algorithm": algorithm,
        "predicted_rating": 5,
        "raw": 5,
        "basis": "model",
        "support": 1,
        "own_rating": None,
    }


@pytest.mark.parametrize(
    ("algorithm", "expected"),
    [
        ("slope_one", {"D": 4.166667, "C": 2.0, "A": 1.833333}),
        ("weighted_slope_one", {"D": 4.25, "C": 2.0, "A": 1.833333}),
        ("bipolar_slope_one", {"D": 5.0, "A": 0.0}),
    ],
)
def test_the_five_user_example_gives_its_known_list(sqlite_api, algorithm, expected):
    sqlite_api.rate(FIVE_USERS)
    listed = sqlite_api.recommend("u3", algorithm=algorithm)
    assert ids(listed) == list(expected)
    assert [entry["score"] for entry in listed] == pytest.approx(list(expected.values()), abs=1e-6)
    assert [entry["score"] for entry in listed] == [
        sqlite_api.predict("u3", i, algorithm)["raw"] for i in expected
    ]


def test_no_evidence_falls_back_to_the_baseline_and_says_so(sqlite_api):
    sqlite_api.rate(FIVE_USERS)
    answer = sqlite_api.predict("u3", "C", "bipolar_slope_one")
    assert (answer["raw"], answer["basis"], answer["support"]) == (None, "baseline", 0)
    assert answer["predicted_rating"] < sqlite_api.predict("u3", "unknown")["predicted_rating"]


def test_changed_rating_replaces_the_old_one(api):
    for ratings in ("a: X3 Y1", "a: Y5", "b: X3"):
        api.rate(ratings)
    assert api.predict("b", "Y")["raw"] == 5
    assert api.ok("GET", "/items/Y/deviations/X") == {"deviation": 2, "count": 1}
    assert api.ok("GET", "/items/X/deviations/Y") == {"deviation": -2, "count": 1}
    assert api.ok("GET", "/items/X/deviations/Z") == {"deviation": None, "count": 0}


def test_a_repeat_inside_one_batch_is_one_rating(api):
    api.rate("a: X2 X4")
    assert api.ratings_of("a") == {"X": 4}
    assert api.stats()["ratings"] == 1


def test_zero_is_a_rating(serve, database_url):
    with serve(database_url, rating_min=0) as api:
        api.rate("a: X0 Y1; b: X0")
        assert api.predict("b", "Y")["raw"] == 1
    with serve(database_url) as api:
        assert api.predict("b", "X")["own_rating"] == 0


@pytest.mark.parametrize("rating", [6, 0.499, -1e308, 10**30])
def test_a_rating_off_the_scale_refuses_its_whole_batch(sqlite_api, rating):
    rows = [{"user_id": "a", "item_id": item, "rating": r} for item, r in (("X", 3), ("Y", rating))]
    answer = sqlite_api.post("/ratings", json=rows)
    (problem,) = answer.json()["detail"]
    assert (answer.status_code, problem["loc"]) == (422, ["body", 1, "rating"])
    assert "0.5 to 5" in problem["msg"]
    assert "SLOPEONE_RATING_MAX" in problem["msg"]
    assert sqlite_api.stats()["ratings"] == 0


def test_values_that_are_not_numbers_are_refused(sqlite_api):
    for value in ("NaN", "Infinity", "-Infinity", "1e999", "true", "null", '"4"', "[4]"):
        answer = sqlite_api.post(
            "/ratings", content=f'{{"user_id":"a","item_id":"X","rating":{value}}}'
        )
        assert answer.status_code == 422, value
        assert answer.json()["detail"][0]["loc"] == ["body", "rating"], value


def test_a_number_and_its_text_are_one_id(api):
    api.rate(
        [{"user_id": 42, "item_id": 7, "rating": 1}, {"user_id": "42", "item_id": "7", "rating": 2}]
    )
    assert api.ratings_of(42) == {"7": 2}
    assert api.stats()["users"] == 1


def test_leading_zeros_make_another_id(api):
    api.rate([{"user_id": "a", "item_id": item, "rating": 1} for item in ("007", "7")])
    assert api.post("/imports", content="user,item,rating\nb,007,2\nb,7,3\n").status_code == 200
    assert api.ratings_of("b") == {"007": 2, "7": 3}
    assert api.stats()["items"] == 2


def test_any_id_works_in_every_path(api):
    awkward = [
        "org/7",
        "a b",
        "é",
        "50%",
        "x?y",
        "%2F",
        "..",
        "a#b",
        "'\"\\",
        "null",
        " ",
        "😀" * 255,
    ]
    for name in awkward:
        api.rate(
            [
                {"user_id": u, "item_id": i, "rating": 4}
                for u, i in ((name, name), (name, "X"), ("b", "X"))
            ]
        )
        assert api.ratings_of(name) == {name: 4, "X": 4}
        assert api.predict("b", name)["raw"] == 4
        assert api.ok("GET", path("users", name, "recommendations"))["user_id"] == name
        assert api.ok("GET", path("items", name, "deviations", "X"))["count"] == 1
        assert ids(api.ok("GET", path("items", name, "similar"))["items"]) == ["X"]
        api.ok("PUT", path("items", name), {"title": name})
        assert api.ok("GET", path("items", name))["title"] == name
        api.ok("PUT", path("users", name, "dismissed", name))
        assert ids(api.ok("GET", path("users", name, "dismissed"))["items"]) == [name]
        api.ok("DELETE", path("users", name, "dismissed", name))
        api.ok("DELETE", path("users", name, "ratings", name))
        api.ok("POST", path("users", "b", "merge"), {"from": name})
        api.ok("DELETE", path("items", name))
        api.ok("DELETE", path("users", name))
        assert (api.stats()["users"], api.stats()["items"]) == (1, 1)


def test_order_survives_clamping(sqlite_api):
    sqlite_api.rate("a: X1 P3 Q5; b: X4")
    listed = sqlite_api.recommend("b", algorithm="weighted_slope_one")
    assert [(e["item_id"], e["predicted_rating"]) for e in listed] == [("Q", 5), ("P", 5)]


@pytest.mark.parametrize("algorithm", ["weighted_slope_one", "auto"])
def test_one_enthusiast_does_not_beat_a_crowd(sqlite_api, algorithm):
    sqlite_api.rate("".join(f"u{n}: X3 GOOD4.5;" for n in range(50)) + "fan: X1 RARE5; b: X3")
    assert sqlite_api.top("b", algorithm=algorithm) == ["GOOD", "RARE"]
    assert sqlite_api.top("b", algorithm="weighted_slope_one", min_ratings=1) == ["RARE", "GOOD"]


@pytest.mark.parametrize("algorithm", ["weighted_slope_one", "auto"])
def test_a_rated_item_leaves_the_list_at_once_until_none_is_left(api, algorithm):
    api.rate(FIVE_USERS)
    for left in (3, 2, 1):
        listed = api.top("u3", algorithm=algorithm)
        assert len(listed) == left
        api.rate(f"u3: {listed[0]}4")
        assert listed[0] not in api.top("u3", algorithm=algorithm)
    assert api.top("u3", algorithm=algorithm) == []


def test_a_wide_catalogue_stays_within_the_table_budget(serve, sqlite_url):
    lines = (
        f"u{(item + other) % 6_500},i{item},{1 + item % 5}\n"
        for item in range(65_000)
        for other in (0, 1)
    )
    with serve(sqlite_url, table_memory_mb=4) as api:
        api.post("/imports", content="user,item,rating\n" + "".join(lines)).raise_for_status()
        eventually(lambda: api.stats()["worker"]["table_items"] > 100, 60)
        assert api.stats()["items"] == 65_000
        assert 0 < api.stats()["worker"]["table_bytes"] <= 4 * 2**20
        for algorithm in ("auto", "slope_one", "weighted_slope_one", "item_cosine"):
            assert len(api.top("u7", algorithm=algorithm)) == 10


def test_a_newcomer_who_loves_red_is_offered_red(sqlite_api):
    red, blue = "RA{0} RB{0} RC{0}", "BA{0} BB{0} BC{0}"
    for n in range(30):
        sqlite_api.rate(
            f"r{n}: {red.format(5)} {blue.format(1)}; b{n}: {red.format(1)} {blue.format(5)}"
        )
    sqlite_api.rate("new: RA5")
    assert sorted(sqlite_api.top("new")[:2]) == ["RB", "RC"]
    sqlite_api.refresh()
    assert sorted(sqlite_api.top("new")[:2]) == ["RB", "RC"]
