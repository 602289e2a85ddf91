"""A service with no key set makes one, so that a proxy on its machine lets nobody in."""

import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from app.domain.errors import InvalidInput
from app.service.key_file import ensure_key
from tests.production.sites import KEY
from tests.support.client import Client
from tests.support.postgres import free_port
from tests.support.serving import UVICORN, Process


def check_made_key(url, key_file, log):
    with Client(url) as stranger:
        refusal = stranger.delete("/users/a")
    assert refusal.status_code == 401
    assert refusal.json()["detail"].endswith(str(key_file))
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    key = key_file.read_text().strip()
    with Client(url, key) as owner:
        owner.rate("a: X3")
    assert str(key_file) in log.read_text()
    assert key not in log.read_text() + refusal.text
    return key


def test_serve_makes_a_key_that_lasts_and_that_verify_finds(sqlite_site):
    site, keys = sqlite_site, set()
    for cache in ("first", "second"):
        server = site.serve(api_key="", cache_dir=site.folder / cache)
        keys.add(check_made_key(server.url, site.key_file, server.log))
    assert len(keys) == 1
    assert "equals a rebuild" in site.run("verify", "--url", server.url, api_key="")


def test_under_uvicorn_a_key_is_made_too(sqlite_site, monkeypatch):
    site = sqlite_site
    monkeypatch.setenv("XDG_STATE_HOME", str(site.key_file.parents[1]))
    with Process(site.database_url, site.folder / "log", command=UVICORN) as server:
        check_made_key(server.url, site.key_file, server.log)


def test_a_key_that_is_set_replaces_the_one_in_the_file_even_with_no_key_asked_for(sqlite_site):
    sqlite_site.serve(api_key="")
    server = sqlite_site.serve(no_key=True)
    for key, status in ((KEY, 200), (sqlite_site.key_file.read_text().strip(), 401), (None, 401)):
        with Client(server.url, key) as caller:
            assert caller.get("/stats").status_code == status


def test_a_development_server_says_so_and_makes_no_key(sqlite_site):
    with Process(sqlite_site.database_url, sqlite_site.folder / "log") as server:
        assert server.client.stats()["ratings"] == 0
        assert "for development only" in server.log.read_text()
    assert sqlite_site.serve(api_key="", no_key=True).events("no key")
    assert not sqlite_site.key_file.exists()


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620])
def test_a_key_that_others_can_reach_stops_the_start(sqlite_site, mode):
    sqlite_site.key_file.parent.mkdir(parents=True)
    sqlite_site.key_file.write_text("known-to-all")
    sqlite_site.key_file.chmod(mode)
    said = sqlite_site.run("serve", "--port", free_port(), api_key="", code=1)
    assert said.count("\n") == 1
    assert f"{sqlite_site.key_file}; delete the file" in said


def test_with_nowhere_to_keep_a_key_the_cure_is_named(tmp_path, monkeypatch):
    (tmp_path / "slopeone").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with pytest.raises(InvalidInput, match="set SLOPEONE_API_KEY"):
        ensure_key()


def test_instances_that_start_together_agree_on_the_key(tmp_path, monkeypatch):
    together = Barrier(8)

    def start(_):
        together.wait()
        return ensure_key()

    with ThreadPoolExecutor(together.parties) as pool:
        for attempt in range(20):
            monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / str(attempt)))
            [(key, path)] = set(pool.map(start, range(together.parties)))
            assert path.read_text() == f"{key}\n"
            assert len(key) == 64


def test_the_empty_file_of_a_killed_start_gets_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    old, path = ensure_key()
    path.write_text("")
    assert old != ensure_key()[0] == path.read_text().strip()
