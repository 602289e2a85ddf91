import time
from collections import Counter
from contextlib import contextmanager

import pytest

from app.domain import limits
from app.domain.errors import Unavailable
from app.service import tally
from tests.support.client import event, eventually
from tests.support.experiments import VARIANTS, flush, results, show, start, total
from tests.support.serving import run_command
from tests.support.shop import open_shop


@pytest.fixture(autouse=True)
def flushing_only_when_asked(monkeypatch):
    monkeypatch.setattr(tally, "FLUSH_SECONDS", 3_600)
    monkeypatch.setattr("app.service.results.FLUSH_WAIT_SECONDS", 60)


def buy(api, *users, **more):
    api.record([event(user, "X", "purchase", **more) for user in users])


def test_users_keep_their_variant_and_a_clear_lift_names_the_winner(sqlite_api):
    api = sqlite_api
    start(
        api, {name: VARIANTS[name] | {"share": n} for name, n in (("popular", 3), ("personal", 7))}
    )
    answers = {user: show(api, user) for user in range(400)}
    assert all(show(api, user)["variant"] == answers[user]["variant"] for user in range(20))
    assert {(one["variant"], one["algorithm"]) for one in answers.values()} == {
        ("popular", "popular"),
        ("personal", "auto"),
    }
    assert api.ok("GET", "/users")["items"] == []
    buy(api, *range(0, 400, 10))
    early = results(api, goal="purchase")
    assert (early["winner"], early["warnings"]) == (None, [])
    assert f"{early['users_needed']:,} more users" in early["verdict"]
    buy(api, *(user for user in range(300) if answers[user]["variant"] == "personal"))
    found, sizes = results(api, goal="purchase"), Counter(a["variant"] for a in answers.values())
    control, other = found["variants"]["popular"], found["variants"]["personal"]
    assert (control["users"], other["users"]) == (sizes["popular"], sizes["personal"])
    assert other["lift"] == pytest.approx(other["rate"] / control["rate"] - 1)
    assert 0 < other["interval"][0] < other["lift"] < other["interval"][1]
    assert (found["winner"], control["lift"], other["clicks"]) == ("personal", 0, 0)
    assert [day["converted"] for day in other["days"]] == [other["converted"]]
    assert "purchase" in results(api, goal="purchse")["notes"][0]


@pytest.mark.parametrize("flushed", [True, False])
def test_a_conversion_arrives_after_the_first_list_and_is_not_dated_well_before(api, flushed):
    start(api)
    now = time.time()
    buy(api, "before", "retried", "twice", timestamp=now)
    for user in ("before", "retried", "twice", "backdated", "slow", "rater", "filed", "refunded"):
        show(api, user)
    if flushed:
        flush(api)
    buy(api, "retried", timestamp=now)
    buy(api, "backdated", timestamp=now - 3_600)
    buy(api, "slow", timestamp=now - 30)
    buy(api, "twice", "never served")
    buy(api, "twice")
    show(api, "twice")
    api.rate("rater: X2")
    api.record(event("refunded", "X", "refund"))
    rows = f"user,item,type,timestamp\nfiled,X,purchase,{now:.0f}\nbefore,X,purchase,1700000000\n"
    api.post("/imports?events=true", content=rows).raise_for_status()
    rows = f"user,item,rating,timestamp\nfiled,X,4,{now:.0f}\nbefore,X,4,1700000000\n"
    api.post("/imports", content=rows).raise_for_status()
    expected = {"purchase": 3, "rating": 2, "refund": 1, "view": 0}
    assert {goal: total(api, "converted", goal=goal) for goal in expected} == expected
    assert (total(api, "users"), total(api, "converted")) == (8, 4)


def test_no_user_or_an_override_counts_in_no_experiment(sqlite_api):
    api = open_shop(sqlite_api)
    cheap = {"share": 1, "parameters": {"algorithm": "trending", "filter": "price < 5"}}
    start(api, {"a": cheap, "control": cheap}, parameters={"filter": "price > 1", "k": 20})
    guest = api.ok("POST", "/recommendations", {"placement": "home", "fields": ["price"]})
    assert guest["variant"] == "control"
    assert sorted(one["attributes"]["price"] for one in guest["items"]) == [2, 3, 4]
    assert "variant" not in show(api, "a", algorithm="auto")
    assert "variant" not in api.ok("GET", "/popular", placement="home", user_id="b")
    assert "variant" in show(api, "c", k=2, filter="price > 2")
    assert (total(api, "users"), total(api, "lists"), results(api)["traffic"]["lists"]) == (1, 1, 4)


@pytest.mark.parametrize(
    ("stored", "counted_on"),
    [("slope_one", []), ("item_cosine", ["similar"]), ("popular", ["similar", "together"])],
)
def test_a_route_that_cannot_serve_one_variant_counts_for_none(sqlite_api, stored, counted_on):
    api = open_shop(sqlite_api)
    variants = {"inherits": {"share": 1}, "own": {"share": 1, "parameters": {"algorithm": "auto"}}}
    start(api, variants, parameters={"algorithm": stored})
    for route in ("similar", "together"):
        answers = [
            api.ok("GET", f"/items/X/{route}", placement="home", user_id=f"{route} {user}")
            for user in range(20)
        ]
        expected = {("inherits", stored), ("own", "auto")}
        found = {(one.get("variant"), one["algorithm"]) for one in answers}
        assert found == (expected if route in counted_on else {(None, "auto")})
    assert total(api, "users") == total(api, "lists") == 20 * len(counted_on)
    assert results(api)["traffic"]["lists"] == 40


def test_an_algorithm_that_all_variants_share_may_be_passed_over(sqlite_api):
    api = open_shop(sqlite_api)
    variants = {f"top {k}": {"share": 1, "parameters": {"k": k}} for k in (2, 4)}
    start(api, variants, parameters={"algorithm": "slope_one"})
    answer = api.ok("GET", "/items/X/similar", placement="home", user_id="a")
    assert (answer["variant"], total(api, "users")) == (f"top {len(answer['items'])}", 1)


def test_a_variants_rating_off_the_scale_is_refused_with_its_place(sqlite_api):
    wrong = {"share": 1, "parameters": {"ratings": [{"item_id": "X", "rating": 9}]}}
    answer = sqlite_api.put("/placements/home", json={"variants": VARIANTS | {"b": wrong}})
    place = ["body", "variants", "b", "parameters", "ratings", 0, "rating"]
    assert answer.json()["detail"][0]["loc"] == place


def test_new_variants_start_a_new_experiment_and_the_old_results_stay(api):
    start(api)
    old = show(api, "a")["list_id"]
    show(api, "b")
    buy(api, "a")
    start(api, dict(reversed(VARIANTS.items())), control="popular", parameters={"k": 3})
    assert (results(api)["experiment"], total(api, "users")) == (1, 2)
    start(api, VARIANTS | {"third": {"share": 2}})
    assert api.ok("GET", "/placements/home")["variants"]["third"] == {"share": 2, "parameters": {}}
    buy(api, "b", list_id=old)
    assert (results(api)["experiment"], total(api, "users"), total(api, "clicks")) == (2, 0, 0)
    api.ok("DELETE", "/placements/home")
    assert results(api)["verdict"] == "It ended undecided."
    assert [total(api, name, experiment=1) for name in ("users", "converted", "clicks")] == [
        2,
        1,
        1,
    ]
    for url in ("/placements/home/results?experiment=3", "/placements/other/results"):
        assert api.get(url).status_code == 404


@pytest.mark.parametrize("flushed", [True, False])
def test_erasure_and_merging_hold_for_what_another_instance_served(serve, database_url, flushed):
    with serve(database_url) as api, serve(database_url) as other:
        position = start(api)
        users = ("guest", "phone", "account", "erased", "unknown", "guest of erased")
        first, *_ = (show(other, user, min_position=position)["variant"] for user in users)
        if flushed:
            flush(other)
        buy(api, "guest", "account", "erased")
        for source, target in (("guest", "phone"), ("phone", "account"), (users[-1], "erased")):
            api.ok("POST", f"/users/{target}/merge", {"from": source})
        for user in ("erased", "unknown"):
            position = api.ok("DELETE", f"/users/{user}")["position"]
        flush(other)
        assert (total(api, "users"), total(api, "converted"), total(api, "lists")) == (1, 1, 6)
        assert results(api)["variants"][first]["converted"] == 1
        show(other, "erased", min_position=position)
        assert (total(other, "users"), total(other, "converted")) == (2, 1)


def test_a_backup_holds_the_results_and_honours_earlier_list_ids(serve, new_database, tmp_path):
    url, restored = new_database(), new_database()
    with serve(url) as api:
        start(api)
        served = show(api, "someone-only-served")
    assert run_command(url, "backup", tmp_path / "backup").returncode == 0
    assert b"someone-only-served" not in (tmp_path / "backup").read_bytes()
    with serve(restored) as api:
        api.ok("GET", "/popular")
        flush(api)
        assert run_command(restored, "restore", tmp_path / "backup").returncode == 0
        eventually(lambda: api.get("/placements/home").is_success)
        again = show(api, "someone-only-served")
        for answer in (served, again):
            buy(api, "someone-only-served", list_id=answer["list_id"])
        own = results(api)["variants"][served["variant"]]
        assert [own[name] for name in ("users", "lists", "clicks", "converted")] == [1, 2, 2, 1]


@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_flush_is_repeated_counts_once_and_holds_a_bounded_queue(api, monkeypatch, stored):
    start(api)
    real, failing = tally.unannounced, [True]

    @contextmanager
    def faulty(database):
        if failing and not stored:
            raise Unavailable("the database is away")
        with real(database) as current:
            yield current
        if failing:
            raise Unavailable("the reply was lost")

    monkeypatch.setattr(tally, "unannounced", faulty)
    monkeypatch.setattr(tally, "EXPOSURES_PER_TRANSACTION", 2)
    monkeypatch.setattr(limits, "QUEUED_EXPOSURES", 5)
    for user in "abc":
        show(api, user)
    api.service.tally.flusher.wake()
    eventually(lambda: "counts" in api.ok("GET", "/ready")["failing"])
    for user in "defgd":
        show(api, user)
    assert "slopeone_dropped_exposures_total 2.0" in api.get("/metrics").text
    failing.clear()
    assert (total(api, "users"), total(api, "lists")) == (5, 8)


def test_a_split_that_departs_from_the_shares_gets_a_warning(sqlite_api):
    start(sqlite_api)
    for user in range(160):
        if show(sqlite_api, user)["variant"] == "popular":
            sqlite_api.ok("DELETE", f"/users/{user}")
    assert "personal has 100.0% for a share of 50.0%" in results(sqlite_api)["warnings"][0]


def test_a_faulty_experiment_is_refused_with_its_cause(sqlite_api):
    def with_one(**variant):
        return {"variants": VARIANTS | {"c": {"share": 1, **variant}}}

    for body, cause in [
        ({"variants": VARIANTS, "control": "other"}, "one of the variants: popular, personal"),
        ({"control": "other"}, "there are none"),
        ({"variants": {"a": {"share": 1}}}, "at least 2"),
        (with_one(share=0), "share"),
        (with_one(parameters={"filter": "price < 3"}), "price"),
        (with_one(parameters={"k": 900}) | {"parameters": {"offset": 900}}, "k + offset"),
    ]:
        answer = sqlite_api.put("/placements/home", json=body)
        assert (answer.status_code, cause in answer.text) == (422, True), answer.text
    assert sqlite_api.ok("GET", "/placements") == {"items": []}
