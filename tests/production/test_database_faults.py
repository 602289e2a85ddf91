"""The database goes away, fills up or goes back in time under a running service."""

import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import psutil
import psycopg
import pytest

from tests.production import variants
from tests.production.authors import await_writes, check_all, team, writing
from tests.support import postgres
from tests.support.client import eventually

RATING = {"user_id": "a", "item_id": "X", "rating": 3}


@contextmanager
def stopped(cluster, mode="fast"):
    cluster.stop(mode)
    try:
        yield
    finally:
        cluster.start()


FAULTS = {
    "stopped": stopped,
    "crashed": lambda cluster: stopped(cluster, "immediate"),
    "frozen": postgres.Cluster.frozen,
}


def assert_refuses_writes_and_serves_lists(server, part, seconds):
    api, started = server.api, time.monotonic()
    refusal = api.post("/ratings", json=RATING)
    waited = time.monotonic() - started
    print(f"\n503 after {waited:.2f} s: {refusal.text}")
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
    assert waited <= seconds
    for algorithm in ("auto", "weighted_slope_one"):
        assert len(api.top("user-1", algorithm=algorithm)) == 10
    assert "database" in eventually(lambda: api.stats()["problems"].get(part))
    assert server.metric("slopeone_failing", part=part) == 1
    readiness = api.ok("GET", "/ready")
    assert readiness["degraded"]
    assert part in readiness["failing"]


def assert_recovers(server, site, authors):
    eventually(lambda: not server.api.stats()["degraded"], 60)
    assert server.metric("slopeone_failing") == 0
    check_all(authors, site)
    with writing(server.url, authors):
        await_writes(authors)
    check_all(authors, site)
    site.verify(server)
    assert server.events("recovered")


@pytest.mark.parametrize("fault", FAULTS)
def test_lists_go_on_while_postgres_is_away_and_writes_come_back_unaided(
    own_cluster, new_site, fault, soak, slack
):
    site, authors = new_site(own_cluster.new_database()).seed(), team()
    server = site.serve()
    for _ in range(5 if soak else 1):
        with writing(server.url, authors) as loops:
            await_writes(authors, 3)
            with FAULTS[fault](own_cluster):
                assert_refuses_writes_and_serves_lists(server, "database", 3 + slack)
                assert server.api.get("/popular").headers["x-slopeone-stale"] == "true"
                assert server.api.post("/imports", content=b"a,X,3").status_code == 503
                eventually(lambda: all(loop.done() for loop in loops))
        # Writes are stored in order, so after this one none that is in doubt can still land.
        eventually(lambda: server.api.post("/ratings", json=RATING).is_success)
        assert_recovers(server, site, authors)


def test_sigterm_ends_a_service_whose_database_is_frozen(own_cluster, new_site, slack):
    server, authors = new_site(own_cluster.new_database()).serve(), team(2)
    with writing(server.url, authors):
        await_writes(authors)
        with own_cluster.frozen():
            server.send(signal.SIGTERM)
            assert server.wait(10 + slack) == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")
def test_lists_go_on_while_the_disk_is_full_and_writes_come_back_unaided(sqlite_site, slack):
    site, authors = sqlite_site.seed(), team()
    server = site.serve()
    with writing(server.url, authors) as loops:
        await_writes(authors, 3)
        # No file can be written beyond its first 64 KiB, and the database's log is past that.
        free = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (2**16, free[1]))
        eventually(lambda: all(loop.done() for loop in loops))
    assert_refuses_writes_and_serves_lists(server, "writer", 1 + slack)
    upload = server.api.post("/imports", content=b"user,item,rating\n" + b"a,X,3\n" * 50_000)
    assert upload.status_code == 503
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, free)
    assert_recovers(server, site, authors)


def test_an_import_that_freezes_with_sqlites_lock_is_named_and_nothing_waits_for_ever(
    sqlite_site, slack
):
    site, authors = sqlite_site.seed(), team()
    server, file = site.serve(), site.folder / "late.csv"
    file.write_text("user,item,rating\nlate,X,3\n")
    frozen = site.start("import", file, variant=partial(variants.freeze_after, "slopeone_users"))
    eventually(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    second = site.start("import", site.folder / "seed.csv")
    # With no write to meet it.
    eventually(lambda: server.api.ok("GET", "/ready")["degraded"], 5 + slack)
    assert_refuses_writes_and_serves_lists(server, "lock", 1 + slack)
    assert second.wait() == 1
    for said in (server.api.stats()["problems"]["lock"], second.output):
        assert f"process {frozen.pid} is frozen" in said
    frozen.send(signal.SIGCONT)
    assert frozen.wait() == 0
    eventually(lambda: server.api.ratings_of("late"))
    assert_recovers(server, site, authors)


def by_restore_command(site, cluster):
    site.run("backup", site.folder / "backup")
    return lambda: site.run("restore", site.folder / "backup", "--force")


def by_moving_a_file_into_place(site, cluster):
    copy = site.folder / "copy.db"
    site.sql(f"VACUUM INTO '{copy}'")
    return lambda: copy.replace(site.folder / "slopeone.db")


def by_pg_restore(site, cluster):
    def run(program, *arguments):
        subprocess.run(
            [cluster.programs / program, "-d", site.database_url, *arguments], check=True
        )

    run("pg_dump", "--format=custom", "--file", site.folder / "dump")
    return lambda: run("pg_restore", "--clean", site.folder / "dump")


def by_an_older_copy_of_the_database(site, cluster):
    """As after a failover to a standby that was behind."""
    name = site.database_url.rpartition("/")[2]

    def copy(source, target):
        with psycopg.connect(cluster.url("postgres"), autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {source} ALLOW_CONNECTIONS false")
            admin.execute(
                f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{source}'"
            )
            admin.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
            admin.execute(f"CREATE DATABASE {target} TEMPLATE {source}")
            admin.execute(f"ALTER DATABASE {source} ALLOW_CONNECTIONS true")

    copy(name, f"{name}_copy")
    return lambda: copy(f"{name}_copy", name)


@pytest.mark.parametrize(
    ("kind", "keep"),
    [
        ("sqlite", by_restore_command),
        ("sqlite", by_moving_a_file_into_place),
        ("postgres", by_restore_command),
        ("postgres", by_pg_restore),
        ("postgres", by_an_older_copy_of_the_database),
    ],
)
def test_a_database_that_goes_back_in_time_is_reloaded(request, kind, keep):
    site = request.getfixturevalue(f"{kind}_site")
    server = site.serve()
    server.api.rate("early: X1 Y2")
    go_back = keep(site, request.getfixturevalue("cluster") if kind == "postgres" else None)
    eventually(lambda: server.api.post("/ratings", json=RATING).is_success)
    for _ in range(5):
        lost = server.api.rate("early: X5; late: Z4")["position"]
    go_back()
    eventually(lambda: server.api.ratings_of("late") == {})
    eventually(lambda: not server.api.stats()["degraded"])
    assert server.api.ratings_of("early", min_position=lost) == {"X": 1, "Y": 2}
    server.api.rate("new: W3")
    assert {key[1:] for key in site.facts()} == {("early", "X"), ("early", "Y"), ("new", "W")}
    site.verify(server)


def test_a_restored_database_that_has_passed_the_old_position_is_not_followed(
    postgres_site, cluster
):
    site = postgres_site
    sleeper = site.serve()
    sleeper.api.rate("early: X1")
    go_back = by_an_older_copy_of_the_database(site, cluster)
    eventually(lambda: sleeper.api.post("/ratings", json=RATING).is_success)
    sleeper.send(signal.SIGSTOP)
    go_back()
    other = site.serve()
    position = max(other.api.rate(f"b: Y{value}")["position"] for value in range(1, 6))
    sleeper.send(signal.SIGCONT)
    eventually(lambda: sleeper.api.stats()["position"] == position)
    assert (sleeper.api.ratings_of("a"), sleeper.api.ratings_of("b")) == ({}, {"Y": 5})
    site.verify(sleeper)
