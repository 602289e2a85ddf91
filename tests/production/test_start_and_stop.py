"""Wrong settings, signals, and what an ended process leaves behind."""

import fcntl
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from app.settings import Settings
from tests.production import variants
from tests.production.authors import await_writes, check_all, team, writing
from tests.production.sites import KEY
from tests.support.client import eventually
from tests.support.postgres import free_port
from tests.support.serving import ROOT, environment


def assert_one_sentence(said, words):
    assert said.startswith("slopeone: "), said
    assert said.count("\n") == 1, said
    assert words in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"database_url": "slopeone.db"}, "SLOPEONE_DATABASE_URL"),
        ({"database_url": "sqlite:///:memory:"}, "SLOPEONE_DATABASE_URL"),
        ({"database_url": "sqlite:////no/such/folder/x.db"}, "does not exist"),
        ({"database_url": "postgresql://127.0.0.1:{port}/x"}, "refused"),
        ({"database_url": "postgresql://127.0.0.1:{port}/x?colour=red"}, "colour"),
        ({"database_url": "postgresql://127.0.0.1/x?port=red"}, "SLOPEONE_DATABASE_URL"),
        ({"database_url": "sqlite:///{folder}/seed.csv"}, "not a database"),
        ({"rating_min": "low"}, "SLOPEONE_RATING_MIN"),
        ({"rating_max": "nan"}, "SLOPEONE_RATING_MAX"),
        ({"rating_min": "5", "rating_max": "1"}, "SLOPEONE_RATING_MIN"),
        ({"rating_min": "0", "rating_max": "1"}, "strand"),
        ({"algorithm": "magic"}, "weighted_slope_one"),
        ({"table_memory_mb": "-1"}, "SLOPEONE_TABLE_MEMORY_MB"),
        ({"log_level": "loud"}, "SLOPEONE_LOG_LEVEL"),
        ({"apikey": "x"}, "did you mean SLOPEONE_API_KEY"),
        ({"database_uri": "x"}, "did you mean SLOPEONE_DATABASE_URL"),
        ({"no_key": "perhaps"}, "SLOPEONE_NO_KEY"),
        ({"keep_alive_seconds": "0"}, "SLOPEONE_KEEP_ALIVE_SECONDS"),
        ({"api_key": " , "}, "SLOPEONE_API_KEY"),
        ({"read_api_key": KEY}, "SLOPEONE_READ_API_KEY"),
    ],
)
def test_a_wrong_setting_stops_the_start_with_one_sentence(stocked, settings, words):
    given = {k: v.format(port=free_port(), folder=stocked.folder) for k, v in settings.items()}
    server = stocked.launch(**given)
    assert server.wait(20) == 1
    assert_one_sentence(server.output, words)


@pytest.fixture(scope="module")
def stocked(shared_site):
    return shared_site.seed(users=5)


def test_the_names_that_kubernetes_sets_for_a_service_are_no_slips(stocked):
    link = "tcp://10.0.0.7:5432"
    ends = {"service_host": "10.0.0.7", "service_port": 5432, "service_port_sql": 5432}
    ends |= {"port": link, "port_5432_tcp": link, "port_5432_tcp_proto": "tcp"}
    ends |= {"port_5432_tcp_port": 5432, "port_5432_tcp_addr": "10.0.0.7"}
    services = ["", "database_", "api_", "cache_", *(f"{name}_" for name in Settings.model_fields)]
    injected = {(name + end).upper(): value for name in services for end, value in ends.items()}
    assert stocked.serve(**injected).api.stats()["users"] == 5


def test_a_port_that_is_taken_stops_the_start_with_one_sentence(stocked):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_one_sentence(
            stocked.run("serve", "--port", taken.getsockname()[1], code=1), "--port"
        )


def test_under_uvicorn_a_wrong_setting_is_one_sentence_too(sqlite_url):
    command = [sys.executable, "-m", "uvicorn", "app.main:app", "--log-level", "warning"]
    done = subprocess.run(
        [*command, "--port", str(free_port())],
        env=environment(sqlite_url, algorithm="magic"),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    assert_one_sentence(done.stderr, "SLOPEONE_ALGORITHM")


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    assert [
        name for name in Settings.model_fields if f"`SLOPEONE_{name.upper()}`" not in page
    ] == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_under_load_stores_exactly_the_acknowledged_writes(site, number, slack):
    server, authors = site.serve(), team()
    with writing(server.url, authors):
        await_writes(authors, 3)
        server.send(number)
        assert server.wait(10 + slack) == 0
    for author in authors:
        author.in_doubt = None
    check_all(authors, site)
    assert {line["level"] for line in server.events()} == {"info"}


def test_sigterm_finishes_the_writes_that_are_waiting(sqlite_site):
    server = sqlite_site.serve()
    with ThreadPoolExecutor(5) as pool:
        with sqlite_site.long_write():
            posts = [pool.submit(server.api.rate, f"user{n}: X3") for n in range(5)]
            eventually(lambda: server.api.stats()["worker"]["queued_rows"] == 5)
            server.send(signal.SIGTERM)
            eventually(lambda: not server.api.is_ready())
        assert [post.result()["accepted"] for post in posts] == [1] * 5
    assert server.wait() == 0
    assert len(sqlite_site.facts()) == 5


def begin_an_upload(server, site):
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = (
        f"POST /imports HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nContent-Length: 9999999\r\n\r\n"
    )
    connection.sendall(head.encode() + b"a,X,3\n" * 10_000)
    eventually(lambda: leftovers(site))
    return connection


def leftovers(site):
    return [path for path in site.temporary.rglob("*") if path.is_file()]


@pytest.mark.usefixtures("only_in_soak")
def test_sigterm_does_not_wait_for_a_caller_or_a_write_that_hangs(sqlite_site):
    server = sqlite_site.serve()
    with (
        ThreadPoolExecutor() as pool,
        begin_an_upload(server, sqlite_site) as upload,
        (sqlite_site.folder / "slopeone.db.lock").open("ab") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        write = pool.submit(server.api.delete, "/users/a")
        eventually(lambda: server.api.stats()["worker"]["queued_rows"])
        started = time.monotonic()
        server.stop()
        print(f"\nexited after {time.monotonic() - started:.1f} s")
        assert time.monotonic() - started <= 10
        assert write.result().status_code == 503
        assert upload.recv(12) == b"HTTP/1.1 503"
    assert leftovers(sqlite_site) == []


def test_the_next_start_removes_the_upload_of_a_killed_service_but_not_of_a_live_one(sqlite_site):
    server = sqlite_site.serve()
    with begin_an_upload(server, sqlite_site):
        sqlite_site.serve()
        assert leftovers(sqlite_site)
        server.kill()
    sqlite_site.serve()
    assert leftovers(sqlite_site) == []


def test_the_next_backup_removes_the_half_copy_of_a_killed_one(sqlite_site):
    site, folder = sqlite_site.seed(users=5), sqlite_site.folder / "backups"
    folder.mkdir()
    site.start("backup", folder / "first", variant=partial(variants.die_at_definition, 5)).wait()
    assert [path.name[0] for path in folder.iterdir()] == ["."]
    site.run("backup", folder / "second")
    assert [path.name for path in folder.iterdir()] == ["second"]
