"""25 million generated ratings: time, memory and latency. SIZES names other counts."""

import os
import time
import uuid

import psutil

from app.engine.rating import FORMULAS
from benchmarks.speed import generate, load, stage
from benchmarks.speed.report import show
from tests.support.client import eventually

SIZES = [int(size) for size in os.environ.get("SIZES", "25_000_000").split()]


def traffic_for(count):
    sample = next(generate.generate(count))
    users = [f"u{n}" for n in range(generate.shape(count)[0])]
    return load.Traffic(users, [f"i{n}" for n in sample.items], (sample.values / 1_000).tolist())


def latencies(server, traffic):
    def p99(make):
        return load.latency_beside_writes(server.url, traffic, make, seconds=6).p99

    def prediction():
        return load.get(
            f"/users/{traffic.user()}/predictions/{traffic.item()}?algorithm=weighted_slope_one"
        )

    show("  p99, default list", p99(traffic.list), "ms", at_most=10)
    show("  p99, weighted Slope One prediction", p99(prediction), "ms", at_most=10)
    for name in FORMULAS:
        found = p99(lambda name=name: traffic.list(f"algorithm={name}"))
        show(f"  p99, {name} list", found, "ms", at_most=None if name == "slope_one" else 100)
    plain = traffic.only(lambda: traffic.list("algorithm=slope_one"), 1_000)
    with load.running(server.url, plain, 14, connections=4):
        show("  p99, default list beside slope_one lists", p99(traffic.list), "ms", at_most=10)
        show("  p99, weighted prediction beside them", p99(prediction), "ms", at_most=10)


def refresh_beside_writes(server, traffic):
    """The first one, which starts by itself. Writes make it keep an old version of the matrix."""
    started = time.perf_counter()
    while not server.client.stats()["quality"]:
        server.client.rate([traffic.rating() for _ in range(10)])
        time.sleep(0.5)
    return time.perf_counter() - started


def serving(url, count, folder):
    """`url` is a database with so many generated ratings, which has not been served yet."""
    traffic, started = traffic_for(count), time.perf_counter()
    with stage.served(url, folder, settled=False) as server:
        show("  first start, with no snapshot", time.perf_counter() - started, "s")
        show("  refresh, beside writes", refresh_beside_writes(server, traffic), "s", at_most=130)
        published = eventually(lambda: stage.logged(server, "published")[1:], 600)[0]
        show("  the published fit", published["bytes"] / 1e6, "MB")
        latencies(server, traffic)
        show(
            "  memory while serving",
            psutil.Process(server.process.pid).memory_info().rss / 1e6,
            "MB",
        )
        show(
            "  peak memory, with start and refresh",
            stage.peak_memory(server.process.pid),
            "MB",
            at_most=3_000,
        )
    started = time.perf_counter()
    with stage.served(url, folder, settled=False):
        show("  restart after a kill, until ready", time.perf_counter() - started, "s", at_most=10)
    started = time.perf_counter()
    with stage.served(url, folder / uuid.uuid4().hex, settled=False, fit=False) as server:
        took = time.perf_counter() - started
        if not server.client.stats()["quality"]:
            raise RuntimeError("the new instance does not have the shared fit")
        show("  a new instance with no snapshot, until ready", took, "s", at_most=30)
        server.client.recommend("u0", algorithm="weighted_slope_one")
        eventually(lambda: server.client.stats()["worker"]["table_items"], 600)
        show("    its peak memory, if it only serves", stage.peak_memory(server.process.pid), "MB")


def main(folder):
    for count in SIZES:
        generate.write(count, path := folder / "ratings.csv")
        for kind, new_database in stage.databases(folder):
            took, memory = stage.command(url := new_database(), "import", path)
            show(f"{kind}, {count:,} ratings: import", took, "s")
            show("  its peak memory", memory, "MB", at_most=3_000)
            serving(url, count, folder)


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
