"""What writes check inside their transaction, and what their answers admit."""

import gc
import inspect
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event as hooks

from tests.support.client import event
from tests.support.serving import run_command


def test_every_deletion_says_whether_it_deleted_anything(api):
    def delete(url, **query):
        answer = api.ok("DELETE", url, **query)
        return [name for name in ("deleted", "stale") if answer.get(name)], "deleted" in answer

    api.rate({"user_id": "a", "item_id": "X", "rating": 3, "timestamp": 20})
    api.ok("PUT", "/users/a/dismissed/Y")
    api.ok("PUT", "/items/Z", {"title": "Listed"})
    assert delete("/users/a/ratings/X", timestamp=19) == (["stale"], True)
    assert api.ratings_of("a") == {"X": 3}
    for url in ("/users/a/ratings/X", "/users/a/dismissed/Y", "/items/Z", "/users/a"):
        assert delete(url) == (["deleted"], True)
        assert delete(url) == ([], True)
    assert delete("/items/X") == ([], True)


@pytest.fixture
def instances(serve, database_url, monkeypatch):
    """Two, on which a user may have five ratings."""
    monkeypatch.setattr("app.domain.limits.RATINGS_PER_USER", 5)
    with serve(database_url) as first, serve(database_url) as second:
        yield first, second


def at_once(instances, requests):
    """How many succeed."""
    with ThreadPoolExecutor(len(requests)) as pool:
        sent = [
            pool.submit(api.request, method, url, json=body)
            for api, (method, url, body) in zip(itertools.cycle(instances), requests)
        ]
    statuses = [future.result().status_code for future in sent]
    assert set(statuses) <= {200, 422}
    return statuses.count(200)


def test_merges_at_once_cannot_pass_the_limit(instances):
    api, guests = instances[0], "abcdefgh"
    position = api.rate(";".join(f"{g}: {g}X1 {g}Y1 same1" for g in guests))["position"]
    instances[1].stats(min_position=position)
    assert at_once(instances, [("POST", "/users/me/merge", {"from": g}) for g in guests]) == 2
    position = api.rate("other: X1")["position"]
    assert len(api.ratings_of("me", min_position=position)) == 5
    assert api.stats()["ratings"] == 5 + 6 * 3 + 1


def test_ratings_and_dismissals_at_once_cannot_pass_the_limit(instances):
    rows = [{"user_id": "me", "item_id": n, "rating": 3} for n in range(20)]
    assert at_once(instances, [("POST", "/ratings", row) for row in rows]) == 5
    assert at_once(instances, [("PUT", f"/users/me/dismissed/{n}", None) for n in range(20)]) == 5
    api = instances[0]
    held = api.ratings_of("me", min_position=api.rate("other: X1")["position"])
    assert api.rate([{"user_id": "me", "item_id": i, "rating": 1} for i in held])["accepted"] == 5


def test_an_upload_leaves_the_scale_that_another_instance_set(serve, database_url):
    with serve(database_url, rating_max=5) as old, serve(database_url, rating_max=10) as new:
        position = old.post("/imports", content="a,X,3\n").json()["position"]
        assert new.stats(min_position=position)["scale"] == [0.5, 10]
        assert old.post("/imports", content="a,Y,9\n").status_code == 200


def test_a_scale_that_alters_what_is_liked_needs_force(api):
    api.rate("a: X5 Y4 Z1")
    refusal = api.post("/imports?scale=0,10", content="b,X,9\n")
    assert refusal.status_code == 409
    assert "2 of the stored ratings would stop counting as liked" in refusal.text
    assert "--force" in refusal.text
    assert (api.stats()["scale"], api.ratings_of("b")) == ([0.5, 5], {})
    assert api.post("/imports?scale=1,5", content="b,X,2\n").status_code == 200
    assert api.post("/imports?scale=0,10&force=true", content="b,X,9\n").status_code == 200
    assert (api.stats()["scale"], api.ratings_of("b")) == ([0, 10], {"X": 9})


def test_the_command_needs_force_for_its_flag_and_not_for_its_settings(sqlite_url):
    def load(*flags, **settings):
        return run_command(sqlite_url, "import", *flags, stdin=b"a,X,5\n", **settings)

    assert load().returncode == 0
    assert "--force" in load("--scale", 0, 10).stderr
    assert "--force" in load("--scale", 0, 10, rating_min=0).stderr
    assert "The scale is now 0 to 10" in load("--scale", 0, 10, "--force").stdout
    assert "The scale is now 0 to 5" in load(rating_max=5).stdout


def test_a_write_that_waits_holds_no_version_of_the_model(sqlite_api):
    """With a few versions held, each commit would copy the arrays of all users."""
    site, holders = sqlite_api.service, []

    @hooks.listens_for(site.database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *rest):
        if statement.startswith("INSERT OR ROLLBACK INTO slopeone_"):
            model = site.worker.model
            referrers = gc.get_referrers(model, model.events, model.ratings)
            holders.append([one.__name__ for one in referrers if inspect.iscoroutine(one)])

    sqlite_api.record([event("ann", "X")])
    sqlite_api.rate("ann: X3")
    assert holders
    assert not any(holders)
