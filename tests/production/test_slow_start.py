"""The port is open during the start, so that a liveness probe does not end it."""

import signal
from contextlib import closing

import httpx
import psutil
import pytest

from app.service.compiling.helpers import helper_count
from tests.support.client import eventually
from tests.support.serving import SERVE, UVICORN, Process

both_servers = pytest.mark.parametrize("command", [SERVE, UVICORN], ids=["serve", "uvicorn"])


def check_alive_and_waiting(api, words):
    def waits():
        try:
            answer = api.get("/ready")
        except httpx.ConnectError:
            return False
        assert (answer.status_code, answer.headers.get("retry-after")) == (503, "1")
        return words in answer.json()["detail"]

    eventually(waits, 120)
    assert api.ok("GET", "/health") == {"status": "ok"}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@both_servers
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_while_kernels_compile_it_is_alive_and_can_be_stopped(
    sqlite_url, tmp_path, command, number
):
    cache, log = tmp_path / "empty", tmp_path / "log"
    with closing(Process(sqlite_url, log, command=command, cache_dir=cache, api_key="k")) as server:
        check_alive_and_waiting(server.client, "kernels to compile")
        eventually(lambda: any(path.is_file() for path in cache.rglob("*")), 120)
        check_alive_and_waiting(server.client, "kernels to compile")
        helpers = psutil.Process(server.process.pid).children()
        assert len(helpers) == helper_count()
        server.process.send_signal(number)
        # Uvicorn by itself ends with the signal that it was sent.
        assert server.process.wait(60) in ((0,) if command is SERVE else (0, -signal.SIGTERM))
    # Nothing tells them to: they notice that it has gone, as they would after a kill.
    eventually(lambda: all(map(has_ended, helpers)), 10)
    assert "Traceback" not in log.read_text()


def test_while_a_migration_waits_for_a_lock_it_is_alive_and_then_goes_on(site):
    with site.connect() as other:
        if site.is_sqlite:
            other.execute("PRAGMA journal_mode = WAL")
        # Postgres makes a second CREATE TABLE of one name wait for the first.
        other.execute("BEGIN IMMEDIATE" if site.is_sqlite else "BEGIN")
        other.execute("CREATE TABLE slopeone_users (key integer)")
        server = site.launch()
        check_alive_and_waiting(server.api, "the database")
        other.execute("ROLLBACK")
    assert server.ready().api.rate("a: X3")["accepted"] == 1


def test_a_request_during_a_long_start_is_told_why_and_so_is_the_log(postgres_site):
    with postgres_site.connect() as other:
        other.execute("BEGIN")
        other.execute("CREATE TABLE slopeone_users (key integer)")
        server = postgres_site.launch()
        check_alive_and_waiting(server.api, "the database")
        refusal = server.api.post("/ratings", json={"user_id": "a", "item_id": "X", "rating": 3})
        assert (refusal.status_code, "the database" in refusal.text) == (503, True)
        eventually(lambda: "the database" in str(server.events("starting")))
        other.execute("ROLLBACK")
    assert server.ready().api.stats()["ratings"] == 0
