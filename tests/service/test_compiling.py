"""A first start: what is compiled where, and what is answered meanwhile."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import closing, suppress

import httpx
import pytest
from joblib import cpu_count

from app.service.compiling import compile_everything, helpers
from tests.support.client import eventually
from tests.support.serving import COMMAND, ROOT, Process

# In place of the real ones. With TOGETHER, `first` is held up until `second` is being compiled.
STEPS = """
import os, pathlib, sys, time
from numba.core import event
from app.engine.compiled import kernel

class Recorder(event.Listener):
    def on_start(self, started):
        name = started.data["dispatcher"].__name__
        if "SHORT_OF_MEMORY" in os.environ and sys.argv[0].endswith("helper.py"):
            os.kill(os.getpid(), 9)
        if name in ("shared", "first", "second", "last"):
            with open("compiled", "a") as log:
                print(name, os.getpid(), file=log)
        while name == "first" and "TOGETHER" in os.environ:
            if "second" in pathlib.Path("compiled").read_text():
                break
            time.sleep(0.01)

    def on_end(self, ended):
        pass

event.register("numba:compile", Recorder())

@kernel
def shared(x):
    return x + 1

@kernel
def first(x):
    return shared(1) + shared(x)

@kernel
def second(x):
    return shared(2) * x

@kernel
def last(x):
    return -x

STAGES = ((lambda: first(1), lambda: second(1)), (lambda: last(1),))
stages_needed = None
"""
# As if helpers were at work on each step but the first, until a file names its stage.
HELD_UP = """
import os, time
from app.cli import main
from app.service import compiling

def wait_for(helpers, stage, place):
    while (stage or place) and not os.path.exists(os.path.join({folder!r}, str(stage))):
        time.sleep(0.05)

compiling.is_stored, compiling.Helpers.wait_for = lambda file: False, wait_for
main()
"""


@pytest.fixture
def compile_steps(tmp_path):
    """Runs `slopeone compile`, and gives its exit code and who compiled what."""
    (shutil.copytree(ROOT / "app", tmp_path / "app") / "engine/warmup.py").write_text(STEPS)

    def run(cache=tmp_path / "cache", **variables):
        (tmp_path / "compiled").write_text("")
        variables = os.environ | variables | {"SLOPEONE_CACHE_DIR": str(cache)}
        with subprocess.Popen([*COMMAND, "compile"], cwd=tmp_path, env=variables) as command:
            try:
                code = command.wait(120)
            finally:
                command.kill()
        lines = sorted(map(str.split, (tmp_path / "compiled").read_text().splitlines()))
        assert [name for name, _ in lines] in ([], ["first", "last", "second", "shared"])
        return code, {name: "self" if int(pid) == command.pid else pid for name, pid in lines}

    return run


@pytest.mark.skipif(cpu_count() < 2, reason="it needs two cores")
def test_helpers_compile_each_kernel_once_and_side_by_side(compile_steps):
    code, compilers = compile_steps(TOGETHER="1")
    assert (code, "self" in compilers.values()) == (0, False)
    assert compilers["first"] != compilers["second"]
    assert compile_steps() == (0, {})


def test_what_killed_helpers_leave_is_compiled_without_them(compile_steps):
    code, compilers = compile_steps(SHORT_OF_MEMORY="1")
    assert (code, set(compilers.values())) == (0, {"self"})


def test_with_nowhere_to_share_them_one_process_compiles_them(compile_steps):
    code, compilers = compile_steps(cache=f"{os.devnull}/cache")
    assert (code, set(compilers.values())) == (1, {"self"})


@pytest.mark.parametrize(
    ("cores", "limit", "count"),
    [(1, "max", 0), (2, "max", 2), (64, "max", 4), (8, 2**29, 0), (8, 2**30, 0), (8, 2**31, 3)],
)
def test_helpers_fit_the_containers_cores_and_memory(monkeypatch, tmp_path, cores, limit, count):
    (tmp_path / "limit").write_text(f"{limit}\n")
    monkeypatch.setattr(helpers, "MEMORY_LIMITS", [tmp_path / "absent", tmp_path / "limit"])
    monkeypatch.setattr(helpers, "cpu_count", lambda: cores)
    assert helpers.helper_count() == count


def check_refused(api, route):
    refusal = api.get(route)
    assert (refusal.status_code, refusal.headers.get("retry-after")) == (503, "1")
    assert "compile" in refusal.text


def check_default_lists(api, *more):
    for asking in ({"user_id": 1}, {"user_id": "new"}, *more):
        for rules in ({}, {"filter": "item_id != 7", "pin": [3]}):
            assert api.ok("POST", "/recommendations", asking | rules)["items"]


def test_the_default_works_first_and_the_rest_is_told_to_come_back(sqlite_url, tmp_path):
    def readiness():
        with suppress(httpx.TransportError):
            return api.get("/ready").json().get("ready") and api.ok("GET", "/ready")

    compile_everything()
    script, rng = HELD_UP.format(folder=str(tmp_path)), random.Random(0)
    command = [sys.executable, "-c", script, "serve", "--no-key"]
    pairs = [{"user_id": n % 99, "item_id": rng.randrange(80)} for n in range(1, 3_000)]
    later = ["/users/b/recommendations?algorithm=slope_one&k=1", "/items/1/similar"]
    with closing(Process(sqlite_url, tmp_path / "log", command=command)) as server:
        api = server.client
        eventually(lambda: '"loaded"' in server.log.read_text(), 120)
        check_refused(api, "/ready")

        (tmp_path / "0").touch()
        assert eventually(readiness, 120)["compiling"]
        # Few enough that each write brings its own fit.
        for some in (pairs[:9], pairs[:900]):
            api.rate([pair | {"rating": rng.randint(1, 5)} for pair in some])
            api.refresh()
            check_default_lists(api)
        for item in range(80):
            api.ok("PUT", f"/items/{item}", {"title": f"hat {item % 7}", "categories": ["hats"]})
        for some in (pairs[:9], pairs):
            api.record([pair | {"type": rng.choice(["view", "purchase"])} for pair in some])
        api.ok("DELETE", "/users/2")
        api.rate("a: X3 Y5; b: X2")
        check_refused(api, "/ready")

        (tmp_path / "1").touch()
        assert eventually(readiness, 120)["compiling"]
        check_default_lists(api, {"cart": [1]}, {"user_id": 1, "category": ["hats"]})
        for route in later:
            check_refused(api, route)

        (tmp_path / "2").touch()
        server.wait_until_ready()
        [listed], similar = (api.ok("GET", route)["items"] for route in later)
        assert (listed["item_id"], listed["predicted_rating"], len(similar)) == ("Y", 4, 10)
        assert api.stats()["problems"] == {}
