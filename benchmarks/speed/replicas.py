"""How soon another instance shows a write, with no `min_position` to hurry it."""

import random
import time

from benchmarks.speed import stage
from benchmarks.speed.report import p99, show

WRITES = 400


def delay(first, second, rating):
    # So that writes do not fall into step with the poll.
    time.sleep(random.uniform(0, 0.02))
    position = first.client.rate(rating)["position"]
    answered = time.perf_counter()
    while (
        second.client.ok("GET", f"/users/{rating['user_id']}/recommendations")["position"]
        < position
    ):
        time.sleep(0.001)
    return 1_000 * (time.perf_counter() - answered)


def main(folder):
    data = stage.DataSet.named("ml-1m")
    traffic = data.traffic()
    for kind, new_database in stage.databases(folder):
        data.import_into(url := new_database())
        with stage.served(url, folder) as first, stage.served(url, folder) as second:
            delays = [delay(first, second, traffic.rating()) for _ in range(WRITES)]
        show(
            f"{kind}: p99 from a write's answer to another instance's list",
            p99(delays),
            "ms",
            at_most=50,
        )


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
