"""Ten million users with UUIDs: import, restart, backup and restore. USERS names another count."""

import os
import random
import time
import uuid

from benchmarks.speed import stage
from benchmarks.speed.report import show
from tests.support.client import eventually

USERS = int(os.environ.get("USERS", "10_000_000"))
ITEMS = 20_000


def write(path):
    """One rating each. Gives the last user, item and rating."""
    chance = random.Random(0)
    with path.open("w") as out:
        out.write("user,item,rating,timestamp\n")
        for number in range(USERS):
            user, item = uuid.UUID(int=chance.getrandbits(128)), int(ITEMS * chance.random() ** 3)
            rating = 1 + number % 5
            out.write(f"{user},{item},{rating},{1_700_000_000 + number}\n")
    return str(user), str(item), rating


def timed(name, url, *arguments):
    seconds, memory = stage.command(url, *arguments)
    show(name, seconds, "s")
    show("    its peak memory", memory, "MB")


def start(name, url, folder, last):
    user, item, rating = last
    started = time.perf_counter()
    with stage.served(url, folder, settled=False) as server:
        show(name, time.perf_counter() - started, "s")
        assert server.client.stats()["users"] == USERS
        assert server.client.ratings_of(user) == {item: rating}
        assert len(server.client.top(user)) == 10
        show("    its peak memory", stage.peak_memory(server.process.pid), "MB")
        eventually(lambda: any(stage.cache_in(folder).glob("snapshots/*.zip")), 600)


def main(folder):
    last = write(path := folder / "ratings.csv")
    for kind, new_database in stage.databases(folder):
        url, restored, backup = new_database(), new_database(), folder / f"{kind}.backup"
        (cache := folder / kind).mkdir()
        timed(f"{kind}, {USERS:,} users: import", url, "import", path)
        timed("  backup", url, "backup", backup)
        timed("  restore", restored, "restore", backup)
        start("  start of the restored site", restored, cache, last)
        start("  restart, from its snapshot", restored, cache, last)


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
