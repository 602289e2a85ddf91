"""One instance fits, and all serve its result."""

import signal
from functools import partial

import psutil

from tests.production import variants
from tests.production.sites import ITEMS, same_lists
from tests.support.client import event, eventually

USERS = [f"user-{number}" for number in range(20)]


def fits(server):
    return server.api.stats()["worker"]["fits"]


def write(server):
    """Too little for a refresh to be due. Gives the position."""
    server.api.rate("user-1: item-a5")
    server.api.rate("user-1: item-a1; user-2: item-a4")
    server.api.record([event(user, ITEMS[0], timestamp=1_705_000_000) for user in USERS[:3]])
    return server.api.ok("DELETE", "/users/user-2/ratings/item-a")["position"]


def test_an_instance_that_only_serves_loads_the_fit_and_can_ask_for_the_next(site):
    server = site.seed().serve(fit=False)
    assert server.api.ok("GET", "/popular")["refreshed_at"] is None
    assert "no instance fits" in server.api.post("/admin/refresh").text
    fitter = site.serve()
    eventually(lambda: fits(fitter))
    first = server.api.refresh()["refreshed_at"]
    position = write(server)
    latecomer = site.serve(cache_dir=site.folder / "another cache")
    assert latecomer.api.stats()["worker"]["refreshed_at"] == first
    assert same_lists([fitter, server, latecomer], position, USERS) == first
    assert "with the published fit" in site.run("verify", "--url", server.url)
    second = latecomer.api.refresh()["refreshed_at"]
    assert same_lists([fitter, server, latecomer], position, USERS) == second != first
    assert not server.events("refreshed") + latecomer.events("refreshed")


def test_a_restart_after_a_kill_has_the_lease_at_once_and_the_same_lists(sqlite_site):
    server = sqlite_site.seed().serve()
    server.api.refresh()
    write(server)
    before = [server.api.recommend(user) for user in USERS]
    sqlite_site.sql("UPDATE slopeone_fits SET expires = expires + 3600")
    server.kill()
    server = sqlite_site.serve()
    eventually(lambda: fits(server))
    assert [server.api.recommend(user) for user in USERS] == before


def test_another_takes_over_from_a_frozen_fitter_and_then_from_a_dead_one(postgres_site, tmp_path):
    site = postgres_site.seed()
    first = site.serve(variant=partial(variants.freezing_fitter, tmp_path / "flag"))
    first.api.refresh()
    second = site.serve(variant=variants.short_lease)
    (tmp_path / "flag").touch()
    refreshed_at = second.api.refresh()["refreshed_at"]
    assert psutil.Process(first.pid).status() == psutil.STATUS_STOPPED
    assert fits(second)
    (tmp_path / "flag").unlink()
    first.send(signal.SIGCONT)
    eventually(lambda: first.events("refresh discarded"))
    assert same_lists([first, second], write(first), USERS) == refreshed_at
    second.kill()
    assert first.api.refresh()["refreshed_at"] != refreshed_at
    assert fits(first)


def test_another_takes_over_from_a_fitter_whose_refresh_keeps_failing(sqlite_site, tmp_path):
    first = sqlite_site.serve(variant=partial(variants.failing_fitter, tmp_path / "flag"))
    before = first.api.refresh()["refreshed_at"]
    second = sqlite_site.serve(variant=variants.short_lease)
    (tmp_path / "flag").touch()
    assert second.api.refresh()["refreshed_at"] > before
    assert fits(second)


def test_a_fitter_that_has_just_lost_its_lease_still_refreshes_when_asked(sqlite_site):
    server = sqlite_site.serve()
    before = server.api.refresh()["refreshed_at"]
    sqlite_site.sql("UPDATE slopeone_fits SET token = 1, expires = 0")
    assert server.api.refresh()["refreshed_at"] > before


def test_a_request_for_a_refresh_is_met_although_a_restore_repeats_its_number(sqlite_site):
    fitter, server = sqlite_site.serve(), sqlite_site.serve(fit=False)
    eventually(lambda: fits(fitter))
    for one in (server, fitter, fitter):
        before = one.api.refresh()["refreshed_at"]
    sqlite_site.sql("UPDATE slopeone_fits SET asked = asked - 1, answered = answered - 1")
    assert server.api.refresh()["refreshed_at"] > before


def test_a_frozen_database_leaves_no_request_for_a_refresh_hanging(new_site, own_cluster):
    site = new_site(own_cluster.new_database())
    fitter, server = site.serve(), site.serve(fit=False)
    before = fitter.api.refresh()["refreshed_at"]
    with own_cluster.frozen():
        eventually(lambda: all("database" in s.api.stats()["problems"] for s in (fitter, server)))
        assert fitter.api.refresh()["refreshed_at"] > before
        assert server.api.post("/admin/refresh").status_code == 503


def test_in_a_rolling_upgrade_each_release_serves_its_own_fit(postgres_site):
    site = postgres_site.seed()
    old = site.serve()
    old.api.refresh()
    server = site.launch(fit=False, variant=variants.another_release)
    eventually(lambda: server.events("failing"))
    assert "upgrade the instance that fits" in server.events("failing")[0]["problem"]
    assert not server.api.is_ready()
    fitter = site.serve(variant=variants.another_release)
    server.ready().api.refresh()
    same_lists([fitter, server], write(old), USERS)
    assert (fits(old), fits(fitter)) == (True, True)
    site.verify(old)


def test_after_a_restore_the_instances_share_a_fit_of_what_was_restored(site):
    site.seed(users=100).run("backup", site.folder / "backup")
    fitter = site.seed().serve()
    before, server = fitter.api.refresh()["refreshed_at"], site.serve(fit=False)
    site.run("restore", site.folder / "backup", "--force")
    eventually(lambda: server.api.stats()["users"] == 100)
    eventually(lambda: server.api.stats()["worker"]["refreshed_at"] not in (None, before))
    same_lists([fitter, server], write(server), USERS)


def test_a_damaged_fit_is_never_served_and_is_replaced(sqlite_site):
    fitter = sqlite_site.seed().serve()
    before = fitter.api.refresh()["refreshed_at"]
    fitter.stop()
    sqlite_site.sql("UPDATE slopeone_fit_parts SET content = zeroblob(length(content))")
    server = sqlite_site.serve(fit=False)
    assert server.api.stats()["worker"]["refreshed_at"] is None
    fitter = sqlite_site.serve()
    assert same_lists([fitter, server], write(fitter), USERS) != before


def test_with_the_database_away_a_user_who_is_not_in_memory_gets_a_stale_list(
    new_site, own_cluster
):
    site = new_site(own_cluster.new_database())
    server = site.serve(event_memory_mb=0.001)
    server.api.record([event("ann", "kettle", timestamp=1_000)])
    server.api.record([event(f"u{n}", item) for n in range(30) for item in ("kettle", "teapot")])
    own_cluster.stop()
    answer = server.api.get("/users/ann/recommendations")
    assert (len(answer.json()["items"]), answer.headers["x-slopeone-stale"]) == (2, "true")
    own_cluster.start()
    eventually(
        lambda: "x-slopeone-stale" not in server.api.get("/users/ann/recommendations").headers
    )
    assert server.api.top("ann") == ["teapot"]
