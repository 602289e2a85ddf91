"""What the benchmarks run on: data, databases, the product's processes and its peers'."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app import files
from app.domain.cache import cache_folder
from app.domain.progress import unwatched
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from benchmarks.speed.load import Traffic
from tests.support import data
from tests.support.client import Client, eventually
from tests.support.postgres import Cluster, free_port
from tests.support.serving import COMMAND, ROOT, Process, environment

PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
# As implicit's documentation advises.
PEER_ENVIRONMENT = os.environ | {"OPENBLAS_NUM_THREADS": "1"}


@dataclass
class DataSet:
    path: Path
    scale: tuple[float, float]
    user_ids: list[str]
    item_ids: list[str]
    rows: RatingRows

    @classmethod
    def read(cls, path, scale):
        with files.read_ratings(
            path, Scale.between(*scale), files.ReadOptions(), unwatched
        ) as staged:
            return cls(
                path, scale, staged.user_ids, staged.item_ids, RatingRows.joined(staged.chunks())
            )

    @classmethod
    def named(cls, name):
        if not data.DATA.is_dir():
            raise SystemExit(
                "this part needs the public data in ../shared/data; see docs/performance.md"
            )
        return cls.read(data.ratings_file(name), data.SETS[name][1])

    def traffic(self):
        sample = self.rows[np.random.default_rng(0).integers(len(self.rows), size=50_000)]
        items = [self.item_ids[item] for item in sample.items]
        return Traffic(self.user_ids, items, (sample.values / 1_000).tolist())

    def import_into(self, url):
        return command(url, "import", self.path, "--scale", *self.scale)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="slopeone-bench-") as folder:
        yield Path(folder)


def databases(folder):
    """For each kind: its name, and a maker of empty, durable databases."""
    kinds = os.environ.get("DATABASES", "sqlite postgres").split()
    if "sqlite" in kinds:
        yield "sqlite", lambda: f"sqlite:///{tempfile.mkdtemp(dir=folder)}/slopeone.db"
    if "postgres" in kinds:
        with closing(Cluster(fsync=True)) as cluster:
            yield "postgres", cluster.new_database


def command(url, *arguments):
    """A whole command's seconds, and its peak memory in MB."""
    started = time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], env=environment(url), stdout=subprocess.DEVNULL
    ) as process:
        peak = 0
        # The kernel's own figure for a child starts at the size of its parent, so it is sampled.
        while process.poll() is None:
            peak = max(peak, peak_memory(process.pid))
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"slopeone {arguments[0]} failed")
    return time.perf_counter() - started, peak


def peak_memory(pid):
    """The most that a process has had resident, in MB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) * 1_024 / 1e6 for line in lines if line.startswith("VmHWM"))


@contextmanager
def served(url, folder, *, settled=True, **settings):
    cache = cache_in(folder)
    with closing(Process(url, folder / "log", cache_dir=cache, **settings)) as server:
        server.wait_until_ready(3_600)
        server.client.timeout = 3_600
        if settled:
            settle(server)
        yield server


def logged(server, name):
    """Since its start."""
    lines = server.log.read_text().rpartition('"event":"loaded"')[2].splitlines()[1:]
    return [json.loads(line) for line in lines if f'"event":"{name}"' in line]


def cache_in(folder):
    """Snapshots stay in the scratch folder, and kernels come from the usual cache."""
    cache = folder / "cache"
    if not cache.exists():
        cache.mkdir(parents=True)
        (cache / "kernels").symlink_to(cache_folder() / "kernels")
    return cache


def settle(server):
    """Wait until the worker has nothing large to do, so that no figure pays for another."""

    def worker():
        return server.client.stats()["worker"]

    eventually(lambda: not worker()["refreshing"], 3_600)
    stats = server.client.stats()
    if worker()["changes_since_refresh"] > (stats["ratings"] + stats["events"]) / 100:
        server.client.refresh()


def export_for_peers(rows, folder):
    np.savez(
        folder / "ratings.npz", users=rows.users, items=rows.items, ratings=rows.values / 1_000
    )
    return folder / "ratings.npz"


def ask_peer(name, *arguments):
    done = subprocess.run(
        [PEER_PYTHON, "-m", f"benchmarks.rivals.{name}", *arguments],
        cwd=ROOT,
        env=PEER_ENVIRONMENT,
        check=True,
        stdout=subprocess.PIPE,
    )
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def peer_server(name, **variables):
    port = free_port()
    arguments = [
        f"benchmarks.rivals.{name}:app",
        f"--port={port}",
        "--no-access-log",
        "--log-level=error",
    ]
    given = PEER_ENVIRONMENT | {key: str(value) for key, value in variables.items()}
    with (
        subprocess.Popen(
            [PEER_PYTHON, "-m", "uvicorn", *arguments], cwd=ROOT, env=given
        ) as process,
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        try:
            eventually(client.is_ready, 300)
            yield str(client.base_url)
        finally:
            process.kill()
