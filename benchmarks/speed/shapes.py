"""Every public set with every algorithm, very large requests, and growth through HTTP alone."""

import numpy as np

from app.engine.predictions import ALGORITHMS
from benchmarks.speed import load, stage
from benchmarks.speed.report import mean_milliseconds, show
from tests.support.data import SETS

LARGE_PROFILE = 50_000


def every_set(kind, new_database, folder):
    for name in SETS:
        data = stage.DataSet.named(name)
        took, import_memory = data.import_into(url := new_database())
        show(f"{kind}, {name}: import", took, "s")
        traffic = data.traffic()
        with stage.served(url, folder) as server:
            for algorithm in ALGORITHMS:
                lengths, users = [], [traffic.user() for _ in range(50)]
                milliseconds = mean_milliseconds(
                    lambda user, a=algorithm, into=lengths: into.append(
                        len(server.client.top(user, algorithm=a))
                    ),
                    users,
                )
                show(
                    f"  top 10, {algorithm} ({np.mean(lengths):.1f} items on average)",
                    milliseconds,
                    "ms",
                )
            server.client.refresh()
            memory = max(import_memory, stage.peak_memory(server.process.pid))
            show("  peak memory", memory, "MB", at_most=1_000 if name == "epinions" else None)
            if name == "epinions":
                large_requests(server, data, traffic)


def large_requests(server, data, traffic):
    """The slowest default list of other users, while one client sends only large requests."""
    huge = [
        {"user_id": "huge", "item_id": item, "rating": 4} for item in data.item_ids[:LARGE_PROFILE]
    ]
    for first in range(0, LARGE_PROFILE, 10_000):
        server.client.rate(huge[first : first + 10_000])
    busy = [load.get(f"/users/huge/recommendations?algorithm={name}") for name in ALGORITHMS]
    busy += [
        load.send("POST", "/ratings", row | {"rating": 1 + n % 5}) for n, row in enumerate(huge[:5])
    ]
    batches = [
        load.send("POST", "/ratings", [traffic.rating() for _ in range(10_000)]) for _ in range(10)
    ]
    for name, requests in (("a user with 50,000 ratings", busy), ("batches of 10,000", batches)):
        stage.settle(server)
        lists = traffic.only(traffic.list, 20_000)
        with load.running(server.url, requests, 6, connections=1, pause_ms=200) as finished:
            slowest = load.measure(server.url, lists, 6, connections=1).slowest
            finished()
        show(f"  slowest list beside {name}", slowest, "ms", at_most=50)


def growth(kind, new_database, folder):
    data = stage.DataSet.named("ml-1m")
    rows = data.rows[np.random.default_rng(0).permutation(len(data.rows))]
    data.import_into(imported := new_database())
    rates = {}
    for way, url in (("grown", new_database()), ("imported", imported)):
        with stage.served(url, folder) as server:
            for first in range(0, len(rows) if way == "grown" else 0, 1_000):
                part = zip(*(c.tolist() for c in rows[first : first + 1_000].columns), strict=True)
                server.client.rate(
                    [
                        {
                            "user_id": data.user_ids[u],
                            "item_id": data.item_ids[i],
                            "rating": v / 1_000,
                        }
                        for u, i, v, _ in part
                    ]
                )
            stage.settle(server)
            traffic = data.traffic()
            for algorithm in ALGORITHMS:
                requests = traffic.mixed(lambda t=traffic, a=algorithm: t.list(f"algorithm={a}"))
                rates[way, algorithm] = load.measure(server.url, requests, seconds=3).rate
    for algorithm in ALGORITHMS:
        share = 100 * rates["grown", algorithm] / rates["imported", algorithm]
        show(f"{kind}: {algorithm} lists after growth by HTTP, of those after import", share, "%")


if __name__ == "__main__":
    with stage.scratch() as scratch:
        for kind, new_database in stage.databases(scratch):
            every_set(kind, new_database, scratch)
            growth(kind, new_database, scratch)
