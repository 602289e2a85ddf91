"""Metrics, logs, and how a failing part shows in them."""

import socket
from functools import partial

import pytest

from tests.production import variants
from tests.support.client import eventually
from tests.support.serving import ROOT

SECRET_ID = "private-user-id"


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.seed().serve(log_level="debug")


def series(server):
    return {(sample.name, *sorted(sample.labels.items())) for sample in server.metrics()}


def odd_traffic(server, name):
    api = server.api
    api.rate([{"user_id": name, "item_id": name, "rating": 3}])
    api.recommend(name)
    api.post("/ratings", json={"user_id": name, name: 1})
    api.get(f"/items/{name}-unknown")
    api.get(f"/popular?{name}=1")
    api.get(f"/{name}")
    api.get(f"/console/{name}")
    api.request("PATCH", f"/users/{name}")
    api.post("/imports", content=f"user,item,rating\n{name},X,{name}\n")
    for request in (f"{name}\r\n\r\n", f"GET /{name} HTTP/1.1\r\nHost: x\r\nUpgrade: h2c\r\n\r\n"):
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(request.encode())
            assert connection.recv(10).startswith(b"HTTP/1.1 4")


def test_metrics_count_requests_writes_and_lists(server):
    route = {"route": "/users/{user_id}/recommendations", "method": "GET", "status": "200"}
    counters = [
        partial(server.metric, "slopeone_request_seconds_count", **route),
        partial(server.metric, "slopeone_ratings_written_total"),
        partial(server.metric, "slopeone_commits_total"),
        partial(server.metric, "slopeone_lists_total"),
        partial(server.metric, "slopeone_lists_total", source="personal"),
    ]
    assert server.api.recommend("user-1", algorithm="slope_one")[0]["source"] == "personal"
    before = [counter() for counter in counters]
    server.api.rate("a: X1 Y2 Z3")
    server.api.recommend("user-1", algorithm="slope_one")
    server.api.recommend("stranger")
    assert [count() - old for count, old in zip(counters, before, strict=True)] == [2, 3, 1, 2, 1]


def test_metrics_show_the_state_of_the_model(server):
    server.api.refresh()
    stats = server.api.stats()
    assert server.metric("slopeone_position") == stats["position"]
    assert server.metric("slopeone_ratings") == stats["ratings"]
    assert server.metric("slopeone_table_bytes") == stats["worker"]["table_bytes"] > 0
    assert server.metric("slopeone_worker_lag_positions") == 0
    age = server.metric("slopeone_similarity_age_seconds")
    assert 0 <= age < server.metric("slopeone_similarity_age_seconds") < 600


def test_no_request_can_add_a_label(server):
    odd_traffic(server, "first")
    server.metrics()
    before = series(server)
    for number in range(5):
        odd_traffic(server, f"other-{number}")
    added = {name for name, *_ in series(server) - before}
    assert added <= {"slopeone_lists_total"}
    assert "other-" not in server.api.get("/metrics").text


def test_every_metric_is_documented(server):
    page = (ROOT / "docs" / "operations.md").read_text()
    for line in server.api.get("/metrics").text.splitlines():
        if line.startswith("# TYPE slopeone_") and "_created" not in line:
            assert f"`{line.split()[2]}`" in page


def test_each_line_of_the_log_is_one_json_object_with_no_id_in_it(server):
    odd_traffic(server, SECRET_ID)
    assert all({"time", "level", "event"} <= line.keys() for line in server.events())
    requests = {(line["route"], line["status"]) for line in server.events("request")}
    assert {("/ratings", 200), ("/ratings", 422), ("other", 404)} <= requests
    assert SECRET_ID not in server.output


def test_a_failing_worker_is_reported_and_catches_up_unaided(sqlite_site):
    site, flag = sqlite_site.seed(), sqlite_site.folder / "failing"
    server = site.serve(variant=partial(variants.fail_to_apply_while, flag))
    flag.touch()
    site.seed(users=201)
    stats = eventually(lambda: (now := server.api.stats())["degraded"] and now)
    assert stats["problems"] == {"worker": "failed with RuntimeError"}
    assert (stats["worker"]["state"], stats["worker"]["lag"]) == ("failing", 1)
    assert server.metric("slopeone_failing", part="worker") == 1
    assert server.metric("slopeone_worker_lag_positions") == 1
    assert server.api.get("/popular").headers["x-slopeone-stale"] == "true"
    assert "failing" in server.events("failing")[0]["stack"][-1]
    assert SECRET_ID not in server.output
    flag.unlink()
    eventually(lambda: not server.api.stats()["degraded"])
    assert "x-slopeone-stale" not in server.api.get("/popular").headers
    site.verify(server)


def test_a_failing_refresh_is_reported_and_costs_no_write_and_no_list(sqlite_site):
    flag = sqlite_site.folder / "failing"
    server = sqlite_site.seed().serve(variant=partial(variants.fail_to_refresh_while, flag))
    # A request during the first refresh would be answered by that one.
    eventually(lambda: server.events("refreshed"), 120)
    flag.touch()
    refusal = server.api.post("/admin/refresh")
    assert refusal.status_code == 503
    assert "the refresh is failing" in refusal.text
    assert server.metric("slopeone_failing", part="refresh") == 1
    server.api.rate("user-1: X3")
    assert len(server.api.top("user-1")) == 10
    flag.unlink()
    eventually(lambda: not server.api.stats()["degraded"])


def test_what_a_library_reports_is_one_line_too(sqlite_site):
    server = sqlite_site.serve(variant=variants.noisy_libraries)
    server.api.stats()
    assert {"RuntimeError", "UserWarning"} <= {line.get("exception") for line in server.events()}
    assert SECRET_ID not in server.output
