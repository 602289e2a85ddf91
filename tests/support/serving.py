"""Real servers on loopback: in a thread of the test, or as a process of their own."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from app.api.application import create_app
from app.api.starting import Start
from app.service.site import Site
from app.settings import Settings
from tests.support.client import Client, eventually
from tests.support.postgres import free_port

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "app.cli"]
SERVE = [*COMMAND, "serve", "--no-key"]
UVICORN = [sys.executable, "-m", "uvicorn", "app.main:app"]


class _Application:
    """Building the routes is half the cost of a test's server, so a free one is used again."""

    def __init__(self, make_app):
        self.site, self.failures = None, []
        self.app = make_app(lambda: self.site, Start(self.failures.append))


_free = []


@contextmanager
def serving(database_url, cache_dir, make_app=create_app, **settings):
    """Gives a client, with the site behind it as `client.service`."""
    settings = {"no_key": True, **settings}
    service = Site(Settings(database_url=database_url, cache_dir=cache_dir, **settings))
    made = _free.pop() if make_app is create_app and _free else _Application(make_app)
    made.site, app, failures = service, made.app, made.failures
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", proxy_headers=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with Client(url, next(iter(service.settings.full_keys), None)) as client:
                client.service = service
                eventually(lambda: failures or client.is_ready(), 600)
                if failures:
                    raise failures[0]
                yield client
        finally:
            server.should_exit = True
            thread.join()
    if make_app is create_app:
        made.site = app.state.running = None
        _free.append(made)


def environment(database_url, **settings):
    """For a child process: these settings, and of ours only the cache of compiled kernels."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("SLOPEONE_") or "CACHE" in k}
    given = {"database_url": database_url, **settings}
    own = {f"SLOPEONE_{name.upper()}": str(value) for name, value in given.items()}
    return kept | own | {"PYTHONPATH": str(ROOT)}


def run_command(database_url, *arguments, stdin=b"", **settings):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(database_url, **settings),
        input=stdin,
        capture_output=True,
        timeout=600,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


class Process:
    """A server, with its log in a file."""

    def __init__(self, database_url, log, port=None, command=SERVE, **settings):
        self.port, self.log = port or free_port(), Path(log)
        self.url = f"http://127.0.0.1:{self.port}"
        with self.log.open("ab") as out:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port)],
                env=environment(database_url, **settings),
                stdout=out,
                stderr=out,
            )
        self.client = Client(self.url, settings.get("api_key"))

    def wait_until_ready(self, seconds=300):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.client.is_ready()

        eventually(is_ready, seconds)
        return self

    def close(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            return self.wait_until_ready()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()
