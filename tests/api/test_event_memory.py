"""With more events than memory, old ones still count for their user. Or they expire."""

import threading
import time

import pytest

from app.domain.errors import Unavailable
from app.domain.times import SECOND
from app.engine.ranking.event_validation import EventSplit
from app.service import histories
from app.store import expiry
from tests.support.client import event, eventually

DAY = 86_400
# Room for 320 events.
SMALL = {"event_memory_mb": 320 * 32 / 2**20}
ROOM_FOR_RETURNERS = {"event_memory_mb": 3_000 * 32 / 2**20}


def fill(api):
    """Ann bought long ago what everybody has been looking at since."""
    api.record([event("ann", "kettle", "purchase", timestamp=1_000 + n) for n in range(3)])
    for part in range(4):
        users = range(100 * part, 100 * part + 100)
        items = ("kettle", "toaster", "teapot")
        api.record([event(f"u{u}", i, timestamp=10**9 + u) for u in users for i in items])


def reads(api):
    return api.service.histories.reads


def test_what_was_bought_years_ago_is_read_once_and_stays_excluded(serve, database_url):
    with serve(database_url, **SMALL) as api:
        fill(api)
        stats = api.stats()
        assert (stats["events"], stats["users"]) == (1_203, 401)
        assert 250 <= stats["worker"]["events_in_memory"] <= 320
        assert (api.top("u399"), reads(api)) == ([], 0)
        assert (sorted(api.top("ann")), reads(api)) == (["teapot", "toaster"], 1)
        eventually(lambda: api.service.worker.model.lacking("ann") is None)
        api.record([event(f"v{n}", "toaster") for n in range(400)])
        api.record([event("ann", "teapot")])
        assert api.top("ann") == ["toaster"]
        assert api.top("ann", seen="only", seen_type="purchase") == ["kettle"]
        assert reads(api) == 1
    with serve(database_url, **SMALL) as api:
        assert api.top("ann") == ["toaster"]
        assert api.top("u0", algorithm="slope_one") == []


def test_all_that_a_crawler_has_seen_is_read_and_stays_excluded(serve, database_url):
    """Its history is longer than the memory, and than the part of it that is weighed."""
    with serve(database_url, **SMALL) as api:
        api.record([event("bot", "kettle", timestamp=1)])
        for part in range(3):
            moments = range(10 + 7_000 * part, 7_010 + 7_000 * part)
            api.record([event("bot", f"page{n % 50}", timestamp=n) for n in moments])
        fill(api)
        assert sorted(api.top("bot")) == ["teapot", "toaster"]
        assert api.top("bot", exclude="teapot") == ["toaster"]
        with api.service.database.read() as session:
            key = api.service.worker.model.user_key("bot")
            for expected in (21_001, 10**6):
                rows, _ = histories.stored_events(session, [key], expected)
                assert len(set(rows.times.tolist())) == len(rows) == 21_001


def test_a_long_history_does_not_wait_for_large_requests(serve, sqlite_url, monkeypatch):
    async def busy(*_):
        raise Unavailable("too many large requests are waiting")

    monkeypatch.setattr(histories, "QUICK_HISTORY", 2)
    with serve(sqlite_url, **SMALL) as api:
        fill(api)
        monkeypatch.setattr(api.service.executors.large_requests, "run", busy)
        assert sorted(api.top("ann")) == ["teapot", "toaster"]


def test_a_history_that_is_slow_to_read_is_read_once_and_kept(serve, sqlite_url, monkeypatch):
    arrived, read = threading.Event(), histories.stored_events
    monkeypatch.setattr(histories, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(histories, "stored_events", lambda *of: arrived.wait(60) and read(*of))
    with serve(sqlite_url, **SMALL) as api:
        fill(api)
        answers = [api.get("/users/ann/recommendations") for _ in range(5)]
        arrived.set()
        assert all(answer.headers["x-slopeone-stale"] for answer in answers)
        eventually(lambda: api.service.worker.model.lacking("ann") is None)
        assert (sorted(api.top("ann")), reads(api)) == (["teapot", "toaster"], 1)


@pytest.mark.parametrize("room", [0, SMALL["event_memory_mb"]])
def test_counts_stay_exact_when_events_that_are_not_in_memory_go(serve, database_url, room):
    with serve(database_url, event_memory_mb=room) as api:
        fill(api)
        api.ok("DELETE", "/users/u0")
        api.ok("DELETE", "/users/u1/events", item_id="toaster")
        api.ok("POST", "/users/u1/merge", {"from": "ann"})
        api.ok("DELETE", "/items/teapot", delete_events=True)
        assert api.stats()["events_by_type"] == {"purchase": 3, "view": 797}
        assert api.ok("GET", "/items/kettle")["events"] == 402
        assert api.ok("GET", "/users", limit=1)["items"] == [
            {"user_id": "u1", "count": 0, "events": 4}
        ]
        assert api.top("u1") == ["toaster"]


def test_old_events_expire_in_small_steps_and_the_others_stay(serve, database_url, monkeypatch):
    monkeypatch.setattr("app.service.expiry.SHORTEST_SWEEP_REST", 0)
    now, many = time.time(), expiry.EVENTS_A_STEP + 50
    with serve(database_url) as api:
        api.record([event("bot", "A", timestamp=now - 40 * DAY + n) for n in range(many)])
        api.record([event(f"u{n}", "B", timestamp=now - 31 * DAY) for n in range(many)])
        old = event("ann", "A", "purchase", timestamp=now - 31 * DAY, order_id="old order")
        api.record([old, event("ann", "B", timestamp=now - 29 * DAY), event("bot", "A")])
        assert api.post("/imports?events=true&type=view", content="user,item\nann,C\n").is_success
        position = api.stats()["position"]
    with serve(database_url, event_days=30, **SMALL) as api:
        eventually(lambda: api.stats()["events"] == 3)
        assert api.stats()["position"] >= position + 3
        assert [row["item_id"] for row in api.events_of("ann")] == ["B", "C"]
        assert api.top("ann") == ["A"]
        assert api.top("bot", seen="only") == ["A"]
        with api.service.database.read() as session:
            assert not session.command("SELECT id FROM slopeone_orders").all()


def fill_with_returners(api):
    """Most users are never seen again, so a refresh numbers the others anew."""
    for users, start in (range(8_000), 10**6), (range(2_000, 5_000), 10**9):
        api.record([event(f"u{u}", f"i{(u + start) % 7}", timestamp=start + u) for u in users])


def test_tuning_meets_returning_users_with_their_past(serve, database_url, monkeypatch):
    questions, pasts = EventSplit.questions, []

    def watched(split, *tables):
        for visit in questions(split, *tables):
            pasts.append(sorted(visit.request.history.times.tolist()))
            yield visit

    with serve(database_url, **ROOM_FOR_RETURNERS) as api:
        fill_with_returners(api)
        api.refresh()
        monkeypatch.setattr(EventSplit, "questions", watched)
        api.record([event("last", "i0", timestamp=10**9 + 5_000)])
        api.refresh()
    # Only the newest visits are asked before, and each past is that user's one old view.
    assert len(pasts) > 300
    assert all(len(past) == 1 and 4_500 <= past[0] // SECOND - 10**6 < 5_000 for past in pasts)


def test_a_refresh_that_cannot_read_histories_goes_on_without(
    serve, sqlite_url, monkeypatch, caplog
):
    def away(*arguments):
        tries.append(arguments)
        raise Unavailable("the database failed")

    tries = []
    monkeypatch.setattr(histories, "stored_events", away)
    with serve(sqlite_url, **ROOM_FOR_RETURNERS) as api:
        fill_with_returners(api)
        api.refresh()
        assert tries
        assert "histories not read" in caplog.messages
        assert api.service.worker.model.unfitted == 0
