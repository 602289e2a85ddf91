"""`slopeone verify` passes on a sound service however busy, and fails on any other."""

import pytest

from tests.production import variants
from tests.production.authors import await_writes, check_all, team, writing
from tests.production.sites import ITEMS
from tests.support.client import event
from tests.support.postgres import free_port

FIRST_RATING = "WHERE user_key = 0 AND item_key = 0"


@pytest.mark.parametrize(
    ("tampering", "part"),
    [
        (f"UPDATE slopeone_ratings SET thousandths = 3001 {FIRST_RATING}", "ratings by user"),
        (f"UPDATE slopeone_ratings SET microseconds = 1 {FIRST_RATING}", "ratings by user"),
        (f"DELETE FROM slopeone_ratings {FIRST_RATING}", "ratings by item"),
        ("UPDATE slopeone_users SET id = 'other' WHERE key = 0", "user ids"),
        ("UPDATE slopeone_items SET hidden = true WHERE id = 'Y'", "catalogue"),
        ("DELETE FROM slopeone_dismissals", "dismissals"),
        ("UPDATE slopeone_events SET microseconds = 1", "events"),
        ("UPDATE slopeone_watermark SET scale_high = 6000", "scale"),
    ],
)
def test_a_change_behind_the_back_of_the_service_is_found(sqlite_site, tampering, part):
    server = sqlite_site.serve()
    server.api.rate("a: X3 Y1; b: X2 Y5")
    server.api.ok("PUT", "/items/Y", {"title": "Why"})
    server.api.ok("PUT", "/users/a/dismissed/Z")
    server.api.record(event("a", "X"))
    sqlite_site.sql(tampering)
    assert part in sqlite_site.run("verify", "--url", server.url, code=1)


def test_a_deviation_table_that_missed_an_update_is_found(sqlite_site):
    server = sqlite_site.seed().serve(variant=variants.miss_table_updates)
    server.api.refresh()
    sqlite_site.verify(server)
    server.api.rate([{"user_id": "new", "item_id": item, "rating": 3} for item in ITEMS[:2]])
    said = sqlite_site.run("verify", "--url", server.url, code=1)
    assert "deviation table" in said
    assert "ratings by" not in said


def test_live_signals_that_missed_a_write_are_found(sqlite_site):
    server = sqlite_site.seed().serve(variant=variants.miss_the_journal)
    server.api.refresh()
    assert "with the published fit" in sqlite_site.run("verify", "--url", server.url)
    server.api.rate([{"user_id": "new", "item_id": ITEMS[0], "rating": 5}])
    said = sqlite_site.run("verify", "--url", server.url, code=1)
    assert "live signals" in said
    assert "ratings by" not in said


def test_default_lists_that_are_not_those_of_the_published_fit_are_found(sqlite_site):
    server = sqlite_site.seed().serve(variant=variants.serve_other_tables_than_it_publishes)
    server.api.refresh()
    assert "in: default lists\n" in sqlite_site.run("verify", "--url", server.url, code=1)


def test_a_service_that_never_stops_writing_can_be_verified(site, soak):
    server, authors = site.seed().serve(), team()
    with writing(server.url, authors):
        await_writes(authors)
        for _ in range(10 if soak else 1):
            assert site.start("verify", "--url", server.url, variant=variants.far_away).wait() == 0
    check_all(authors, site)


def test_a_wrong_address_key_or_database_is_no_pass(sqlite_site):
    url = sqlite_site.serve().url
    nowhere, missing = f"http://127.0.0.1:{free_port()}", f"sqlite:///{sqlite_site.folder}/other.db"
    assert "no slopeone service" in sqlite_site.run("verify", "--url", nowhere, code=1)
    assert "SLOPEONE_API_KEY" in sqlite_site.run("verify", "--url", url, api_key="wrong", code=1)
    said = sqlite_site.run("verify", "--url", url, database_url=missing, code=1)
    assert "no slopeone database" in said
