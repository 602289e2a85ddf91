"""More events than memory: a generated shop with 10 million users and a million items.

It is measured with the last tenth of its history, and with all of it. EVENTS names other counts.
"""

import os
import time

import numpy as np
import orjson
import psutil
import psycopg

from benchmarks.speed import load, stage
from benchmarks.speed.report import show
from tests.support.client import eventually

SIZES = [int(size) for size in os.environ.get("EVENTS", "10_000_000 100_000_000").split()]
USERS, ITEMS, SHELF = 10_000_000, 1_000_000, 200
TYPES, SHARES = np.array([b"view", b"cart", b"sale"]), (0.9, 0.07, 0.03)
EVENTS_A_DAY, LAST_DAY, DAY = 250_000, 19_900, 86_400
RATE, BATCH, SECONDS = 2_000, 100, 15


def day_of(age):
    """Users, items, types and seconds. A visit stays on one shelf, mostly its user's own."""
    rng = np.random.default_rng(age)
    visits = EVENTS_A_DAY // 3
    # Half are regulars', and through the other half every user comes in 240 days.
    users = (USERS * rng.random(visits) ** 4).astype(np.int64)
    users[::2] = (age * len(users[::2]) + np.arange(len(users[::2]))) % USERS
    users = users * 7_368_787 % USERS
    shelves = np.where(rng.random(visits) < 0.7, users * 0.618 % 1, rng.random(visits)) ** 2
    visit = np.sort(np.append(np.arange(visits), rng.integers(visits, size=2 * visits + 1)))
    items = (shelves[visit] * (ITEMS // SHELF)).astype(np.int64) * SHELF
    items += (SHELF * rng.random(EVENTS_A_DAY) ** 3).astype(np.int64)
    steps = np.arange(EVENTS_A_DAY) - visit.searchsorted(visit)
    seconds = (LAST_DAY - age) * DAY + rng.integers(DAY - 1_000, size=visits)[visit] + 30 * steps
    order = seconds.argsort(kind="stable")
    return (
        users[visit][order],
        items[order],
        rng.choice(TYPES, EVENTS_A_DAY, p=SHARES),
        seconds[order],
    )


def write(count, path):
    def digits(numbers, width):
        return (numbers[:, None] // 10 ** np.arange(width)[::-1] % 10 + ord("0")).astype(np.uint8)

    lines = np.tile(
        np.frombuffer(b"u0000000,i000000,type,0000000000\n", np.uint8), (EVENTS_A_DAY, 1)
    )
    with path.open("wb") as out:
        out.write(b"user,item,type,timestamp\n")
        for age in reversed(range(count // EVENTS_A_DAY)):
            users, items, types, seconds = day_of(age)
            lines[:, 1:8], lines[:, 10:16] = digits(users, 7), digits(items, 6)
            lines[:, 17:21], lines[:, 22:32] = (
                types.view(np.uint8).reshape(-1, 4),
                digits(seconds, 10),
            )
            out.write(lines.data)


def new_events(first_day, days):
    """Requests that go on with the site's traffic."""
    for age in range(first_day, first_day + days):
        users, items, types, _ = (column.tolist() for column in day_of(age))
        events = [
            {"user_id": f"u{user:07}", "item_id": f"i{item:06}", "type": kind.decode()}
            for user, item, kind in zip(users, items, types, strict=True)
        ]
        for at in range(0, len(events), BATCH):
            yield orjson.dumps(events[at : at + BATCH])


def lists_for(users):
    return [load.get(f"/users/u{user:07}/recommendations") for user in users.tolist()]


def p99_beside_events(server, name, requests, events, target):
    before = server.client.stats()["events"], history_reads(server)
    with load.paced(server.url, "/events", events, RATE / BATCH):
        found = load.measure(server.url, requests, SECONDS, connections=1)
    show(f"  p99, default list, {name}", found.p99, "ms", at_most=target)
    show("    p50", found.p50, "ms")
    show("    slowest", found.slowest, "ms")
    show(
        "    lists that read the database",
        100 * (history_reads(server) - before[1]) / found.rate / SECONDS,
        "%",
    )
    show("    events beside them", (server.client.stats()["events"] - before[0]) / SECONDS, "/s")


def history_reads(server):
    lines = server.client.get("/metrics").text.splitlines()
    return next(
        float(line.split()[1]) for line in lines if line.startswith("slopeone_history_reads")
    )


def wait_for_autovacuum(url):
    """Postgres rewrites every page of a large import once, which keeps the disk busy."""
    if url.startswith("postgres"):
        with psycopg.connect(url, autocommit=True) as connection:
            running = "SELECT 1 FROM pg_stat_progress_vacuum"
            eventually(lambda: time.sleep(1) or not connection.execute(running).fetchall(), 3_600)


def serving(url, count, folder):
    """Gives the peak memory and the refresh's seconds."""
    events = iter(list(new_events(1_000, 6)))
    started = time.perf_counter()
    with stage.served(url, folder, settled=False) as server:
        show("  first start", time.perf_counter() - started, "s")
        with load.paced(server.url, "/events", events, RATE / BATCH):
            refresh = eventually(lambda: time.sleep(1) or stage.logged(server, "refreshed"), 3_600)
        show("  refresh, beside 2,000 events a second", refresh[0]["seconds"], "s")
        published = eventually(lambda: stage.logged(server, "published")[1:], 600)[0]
        show("  the published fit", published["bytes"] / 1e6, "MB")
        show("    time to publish it", published["seconds"], "s")
        wait_for_autovacuum(url)
        recent = np.unique(day_of(0)[0])[::40]
        for user in recent.tolist():
            server.client.recommend(f"u{user:07}")
        p99_beside_events(server, "user in memory", lists_for(recent), events, 10)
        oldest = np.unique(day_of(count // EVENTS_A_DAY - 1)[0])
        away = np.random.default_rng(0).permutation(np.setdiff1d(oldest, recent))
        p99_beside_events(server, "user read from the database", lists_for(away), events, 25)
        stats = server.client.stats()
        for name in ("users", "items"):
            show(f"  {name}", stats[name])
        show("  events in memory", stats["worker"]["events_in_memory"])
        show(
            "  memory while serving",
            psutil.Process(server.process.pid).memory_info().rss / 1e6,
            "MB",
        )
        peak = show("  peak memory", stage.peak_memory(server.process.pid), "MB", at_most=4_000)
    started = time.perf_counter()
    with stage.served(url, folder, settled=False, fit=False) as server:
        show("  restart that only serves, from the snapshot", time.perf_counter() - started, "s")
        show("    its peak memory", stage.peak_memory(server.process.pid), "MB")
    return peak, refresh[0]["seconds"]


def main(folder):
    for kind, new_database in stage.databases(folder):
        figures = []
        for count in SIZES:
            write(count, path := folder / "events.csv")
            took, memory = stage.command(url := new_database(), "import", "--events", path)
            path.unlink()
            show(f"{kind}, {count:,} events: import", took, "s")
            show("  its peak memory", memory, "MB")
            figures.append((took, *serving(url, count, folder)))
        names = {"import": 12, "peak memory": 2, "refresh": 2}
        for name, first, last in zip(names, figures[0], figures[-1], strict=True):
            show(f"{kind}: {name}, largest over smallest", last / first, "×", at_most=names[name])


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
