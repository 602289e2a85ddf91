"""A start with no compiled kernel: how soon default lists answer, and how soon everything does."""

import subprocess
import tempfile
import time
from contextlib import closing, suppress

import httpx
import psutil

from benchmarks.speed import stage
from benchmarks.speed.report import p99, show
from tests.support.serving import COMMAND, SERVE, Process

TARGET_SECONDS = 30


def lists_answer(client, user):
    with suppress(httpx.TransportError):
        if client.get("/ready").status_code == 200:
            return client.recommend(user) is not None
    return False


def with_helpers(pid, read):
    service, total = psutil.Process(pid), 0
    for process in (service, *service.children()):
        with suppress(psutil.NoSuchProcess):
            total += read(process)
    return total


def memory(pid):
    return with_helpers(pid, lambda process: process.memory_info().rss / 1e6)


def cpu_seconds(pid):
    """The last two of the four are those of children that have ended."""
    return with_helpers(pid, lambda process: sum(process.cpu_times()[:4]))


def measure(name, url, folder, user, command=SERVE):
    cache, started, peak, waits = tempfile.mkdtemp(dir=folder), time.perf_counter(), 0, []
    with closing(Process(url, folder / "log", command=command, cache_dir=cache)) as server:
        client, pid = server.client, server.process.pid
        while not lists_answer(client, user):
            assert server.process.poll() is None, server.log.read_text()
            peak = max(peak, memory(pid))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        show(f"{name}: until default lists answer", seconds, "s", at_most=TARGET_SECONDS)
        show(f"{name}: CPU until then", cpu_seconds(pid), "s")
        while not waits or not client.is_ready():
            asked = time.perf_counter()
            client.recommend(user)
            waits.append(1_000 * (time.perf_counter() - asked))
            peak = max(peak, memory(pid))
            time.sleep(0.05)
        show(f"{name}: until everything does", time.perf_counter() - started, "s")
        show(f"{name}: p99 of a default list in between", p99(waits), "ms")
        show(f"{name}: peak memory, with the helpers", peak, "MB")
        show(f"{name}: CPU in all", cpu_seconds(pid), "s")
        server.process.terminate()  # So that the demo removes its shop.
        with suppress(subprocess.TimeoutExpired):
            server.process.wait(10)


def main(folder):
    measure("the demo", "", folder, "shopper-1", [*COMMAND, "demo"])
    data = stage.DataSet.named("ml-1m")
    for kind, new_database in stage.databases(folder):
        measure(f"{kind}, empty", new_database(), folder, "nobody")
        data.import_into(url := new_database())
        measure(f"{kind}, ml-1m", url, folder, data.user_ids[0])


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
