"""Backup and restore while serving, and databases of other releases."""

import itertools

import pytest

from app.engine.rating import FORMULAS
from app.store.schema import FORMAT
from tests.production import variants
from tests.production.authors import await_writes, check_all, repeating, team, writing
from tests.support.client import event, eventually

KINDS = ("sqlite", "postgres")


def portrait(api):
    """All that a caller can see of the data."""
    stats = api.stats()
    return {
        "counts": [stats[name] for name in ("ratings", "events", "users", "items", "scale")],
        "ratings": [api.ok("GET", f"/users/{user}/ratings")["items"] for user in "abc"],
        "events": api.events_of("a"),
        "dismissed": api.ok("GET", "/users/a/dismissed")["items"],
        "items": api.ok("GET", "/items")["items"],
        "lists": [api.recommend("a", algorithm=name) for name in FORMULAS],
    }


def content(site):
    """But for the fit and its lease, which a running service moves on."""
    tables = site.tables() - {"slopeone_fits", "slopeone_fit_parts", "slopeone_watermark"}
    found = {table: sorted(site.sql(f"SELECT * FROM {table}"), key=str) for table in tables}
    return found, site.sql("SELECT position, token, scale_low, scale_high FROM slopeone_watermark")


@pytest.mark.parametrize(("source_kind", "target_kind"), list(itertools.product(KINDS, KINDS)))
def test_a_backup_restores_everything_into_either_database(
    request, new_site, source_kind, target_kind
):
    source, target = (
        new_site(request.getfixturevalue("cluster").new_database() if kind == "postgres" else None)
        for kind in (source_kind, target_kind)
    )
    api = source.serve(rating_min=-10, rating_max=10).api
    api.rate("a: X-7.125 Y9 V1; b: X3 Y1 Z2 H10 D4; c: Y0 Z5 H9 D1; erased: X1")
    api.ok("PUT", "/users/a/dismissed/D")
    api.ok("PUT", "/items/H", {"title": "Amélie", "categories": ["Film", "日本"], "hidden": True})
    api.ok("PUT", "/items/unrated", {"title": "New"})
    api.ok("DELETE", "/users/a/ratings/V")
    forgotten = event("a", "V", "purchase", order_id="o1")
    orders = [event(user, "X", "purchase", order_id=f"of {user}") for user in ("a", "erased", None)]
    api.record([event("a", "Y"), forgotten, *orders])
    api.ok("DELETE", "/users/a/events", item_id="V")
    api.ok("DELETE", "/users/erased")
    file = source.folder / "backup"
    source.run("backup", file)
    assert b"erased" not in file.read_bytes().replace(b"erased_at", b"")
    assert file.stat().st_mode & 0o077 == 0
    assert "11 ratings, 3 events" in target.run("restore", file)
    restored = target.serve()
    assert portrait(restored.api) == portrait(api)
    assert restored.api.top("a", algorithm="slope_one") == ["Z"]
    late_retry = {"user_id": "a", "item_id": "V", "rating": 1, "timestamp": 1_700_000_000}
    assert restored.api.rate(late_retry)["stale"] == 1
    assert restored.api.record([forgotten, *orders])["accepted"] == 0
    target.verify(restored)


def test_a_backup_under_writes_is_of_one_moment(site, new_site):
    server, file, counter = site.seed().serve(), site.folder / "backup", itertools.count(1_000)

    def write(api):
        """A new user and a new item each time, so that three tables change together."""
        n = next(counter)
        api.rate([{"user_id": u, "item_id": f"n{n}", "rating": 3} for u in ("first", f"u{n}")])

    with repeating(server.url, [write]):
        eventually(lambda: server.api.ratings_of("first"))
        site.run("backup", file)
    copy = new_site()
    copy.run("restore", file)
    rated = {key[1:] for key in copy.facts() if not key[1].startswith("user-")}
    numbers = range(1_000, 1_000 + len(rated) // 2)
    assert numbers
    assert rated == {(user, f"n{n}") for n in numbers for user in ("first", f"u{n}")}
    copy.verify(copy.serve())


def test_restore_overwrites_only_when_told_to_and_never_from_a_damaged_file(site):
    server, file, cut = site.serve(), site.folder / "backup", site.folder / "cut"
    server.api.rate("a: X1")
    site.run("backup", file)
    server.api.rate("a: X5; b: Y2")
    cut.write_bytes(file.read_bytes()[:-5_000])
    before = content(site)
    assert "--force" in site.run("restore", file, code=1)
    assert "damaged" in site.run("restore", cut, "--force", code=1)
    assert content(site) == before
    site.run("restore", file, "--force")
    assert site.facts() == {("rating", "a", "X"): "1000"}


def test_a_database_in_a_newer_format_is_refused_by_name_and_untouched(site):
    file = site.folder / "backup"
    site.seed(users=2).run("backup", file)
    site.sql(f"UPDATE slopeone_watermark SET format = {FORMAT + 1}")
    site.sql("UPDATE slopeone_version SET version_num = '9000'")
    before = content(site)
    server = site.launch()
    assert server.wait() == 1
    commands = [("import", site.folder / "seed.csv"), ("restore", file, "--force"), ("export",)]
    for said in [server.output, *(site.run(*command, code=1) for command in commands)]:
        assert f"in format {FORMAT + 1}" in said
        assert said.count("\n") == 1
    assert content(site) == before


def test_a_running_instance_stops_writing_when_the_format_moves_on(site):
    api = site.seed(users=20).serve().api
    site.sql(f"UPDATE slopeone_watermark SET format = {FORMAT + 1}")
    before = content(site)
    refusal = api.post("/ratings", json={"user_id": "a", "item_id": "X", "rating": 3})
    assert refusal.status_code == 503
    assert f"in format {FORMAT + 1}" in refusal.text
    assert len(api.top("user-1")) == 10
    assert content(site) == before


def test_a_running_instance_names_the_cure_when_an_earlier_format_comes_back(site):
    api = site.serve().api
    site.sql(f"UPDATE slopeone_watermark SET format = {FORMAT - 1}")
    assert "restart slopeone" in eventually(lambda: api.stats()["problems"].get("database"))


def test_an_upgrade_that_only_adds_can_be_rolled_out_and_back(site):
    old, authors = site.serve(), team(2)
    with writing(old.url, authors):
        await_writes(authors)
        new = site.serve(variant=variants.next_release)
        await_writes(authors)
    assert site.tables() > variants.ADDED_TABLES
    check_all(authors, site)
    old.stop()
    with writing(new.url, authors):
        await_writes(authors)
    new.stop()
    old = site.serve()
    with writing(old.url, authors):
        await_writes(authors)
    check_all(authors, site)
    site.verify(old)
