"""Posting and reading ratings, and the rules that hold for every route."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import eventually

NOON = "2026-05-01T12:00:00Z"


def rating(**changes):
    return {"user_id": "a", "item_id": "X", "rating": 4} | changes


def refusal(answer):
    assert answer.status_code == 422, answer.text
    return answer.json()["detail"][0]


def test_a_write_answers_with_its_counts_and_a_growing_position(api):
    assert api.rate(rating(timestamp=NOON)) == {"accepted": 1, "stale": 0, "position": 1}
    older = rating(rating=1, timestamp="2026-05-01T13:59:59+02:00")
    assert api.rate([older, rating(item_id="Y")]) == {"accepted": 1, "stale": 1, "position": 2}
    assert api.ratings_of("a") == {"X": 4, "Y": 4}


def test_every_spelling_of_a_time_is_answered_in_utc(sqlite_api):
    spellings = [
        NOON,
        "2026-05-01t14:00:00+02:00",
        1777636800,
        1777636800000,
        "1777636800",
        1777636800.0,
    ]
    sqlite_api.rate([rating(item_id=n, timestamp=moment) for n, moment in enumerate(spellings)])
    assert [row["timestamp"] for row in sqlite_api.ok("GET", "/users/a/ratings")["items"]] == [
        NOON
    ] * 6


def test_a_rating_is_kept_to_three_decimals(sqlite_api):
    sqlite_api.rate(rating(rating=3.14159))
    assert sqlite_api.ratings_of("a") == {"X": 3.142}


def test_bad_fields_are_refused_by_row_and_name(sqlite_api):
    bad = {
        "timestamp": [time.time() + 400, "2026-05-01T12:00:00", "yesterday", True, -5, 10**400, []],
        "user_id": ["", "x" * 256, "a\n", "\x00", "\x85", 4.5, True, None, 10**255],
        "ratting": [4],
    }
    for field, values in bad.items():
        for value in values:
            problem = refusal(
                sqlite_api.post("/ratings", json=[rating(), rating(**{field: value})])
            )
            assert problem["loc"] == ["body", 1, field], value
    assert sqlite_api.stats()["ratings"] == 0


def test_a_body_that_is_no_json_is_refused(sqlite_api):
    for body in (b"", b"{", b"\xff", b'{"user_id": "\\ud800", "item_id": "X", "rating": 4}', b"7"):
        assert refusal(sqlite_api.post("/ratings", content=body))["loc"][0] == "body"


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("/users/a/recommendations?algoritm=auto", ["query", "algoritm"]),
        ("/users/a/recommendations?algorithm=svd", ["query", "algorithm"]),
        ("/users/a/recommendations?k=3&k=4", ["query", "k"]),
        ("/users/a/recommendations?k=2&offset=999", ["query"]),
        ("/users/a/recommendations?category=%ff", ["query"]),
        ("/users/a/ratings?cursor=zz", ["query", "cursor"]),
        ("/users/%ff/ratings", ["path", "user_id"]),
        ("/users/%00/ratings", ["path", "user_id"]),
        ("/health?verbose=1", ["query", "verbose"]),
    ],
)
def test_a_slip_in_the_address_is_refused_not_ignored(sqlite_api, url, place):
    assert refusal(sqlite_api.get(url))["loc"] == place


def test_wrong_paths_and_methods_have_the_usual_error_shape(sqlite_api):
    assert "percent-encoded" in sqlite_api.get("/users/org/7/ratings").json()["detail"]
    answer = sqlite_api.get("/ratings")
    assert (answer.status_code, answer.headers["allow"]) == (405, "POST")


def test_pages_of_ratings_hold_each_once_even_if_some_change_in_between(sqlite_api):
    sqlite_api.rate([rating(item_id=n) for n in range(25)])
    seen, cursor = [], {}
    while True:
        page = sqlite_api.ok("GET", "/users/a/ratings", limit=5, **cursor)
        seen += [row["item_id"] for row in page["items"]]
        sqlite_api.rate([rating(item_id=n, rating=1) for n in (0, 9)])
        if page["next_cursor"] is None:
            break
        cursor = {"cursor": page["next_cursor"]}
    assert seen == sorted(map(str, range(25)))


def test_a_retried_deletion_undoes_nothing_newer(api):
    api.rate(rating(timestamp=100))
    api.ok("DELETE", "/users/a/ratings/X", timestamp=200)
    assert api.ratings_of("a") == {}
    api.rate(rating(timestamp=300))
    api.ok("DELETE", "/users/a/ratings/X", timestamp=200)
    assert api.ratings_of("a") == {"X": 4}


def test_concurrent_writes_share_commits_and_a_refused_one_fails_alone(api):
    api.rate(rating())

    def send(number):
        if number % 10 == 0:
            return api.delete("/items/X").status_code
        return api.post("/ratings", json=rating(user_id=number)).status_code

    with ThreadPoolExecutor(20) as pool:
        with api.service.database.write() as blocker:
            blocker.command("UPDATE slopeone_watermark SET position = position")
            statuses = pool.map(send, range(20))
            eventually(lambda: api.service.writer.queued_rows == 20)
        assert list(statuses) == [409 if number % 10 == 0 else 200 for number in range(20)]
    assert api.stats()["ratings"] == 19
    assert api.stats()["position"] <= 3


def test_another_instance_has_a_write_once_asked_for_its_position(serve, database_url):
    with serve(database_url) as first, serve(database_url) as second:
        for value in range(1, 6):
            position = first.rate(rating(rating=value))["position"]
            assert second.ratings_of("a", min_position=position) == {"X": value}
        assert second.stats(min_position=10**12)["position"] == position


def test_predictions_keep_the_order_of_their_pairs(sqlite_api):
    sqlite_api.rate("a: X3 Y4; b: X2")
    pairs = [("b", "Y"), ("nobody", "Y"), ("a", "Y"), ("b", "nothing"), ("b", "Y")]
    body = {"pairs": [{"user_id": u, "item_id": i} for u, i in pairs], "algorithm": "slope_one"}
    answers = sqlite_api.ok("POST", "/predictions", body)["items"]
    assert answers == [sqlite_api.predict(*pair, "slope_one") for pair in pairs]
    assert [(a["raw"], a["own_rating"]) for a in answers[:3]] == [(3, None), (None, None), (4.5, 4)]


def test_the_default_algorithm_is_a_setting(serve, sqlite_url):
    with serve(sqlite_url, algorithm="slope_one") as api:
        for url in ("/users/a/recommendations", "/users/a/predictions/X"):
            assert api.ok("GET", url)["algorithm"] == "slope_one"
        assert api.ok("GET", "/items/X/similar")["algorithm"] == "auto"


def test_the_docs_page_loads_nothing_from_outside(sqlite_api):
    page = sqlite_api.get("/docs").text
    assert "swagger-ui-bundle.js" in page
    assert "http" not in page
    assert sqlite_api.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200
