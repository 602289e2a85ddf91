"""Mixed load for a long time: thirty minutes under --soak."""

import random
import statistics
import time

from app.engine.predictions import ALGORITHMS
from tests.production.authors import Importer, check_all, repeating, team, without_fail
from tests.production.sites import ITEMS

# What is in memory stays the same size, so what is allowed here is the allocator's own unrest.
MOST_GROWTH = 1.05


class Reader:
    def __init__(self, seed):
        self._chance, self.answers = random.Random(seed), 0

    def read(self, api):
        pick = self._chance.choice
        user, item = f"user-{self._chance.randrange(2_200)}", pick(ITEMS)
        buyer = f"importer-{self._chance.randrange(100)}"
        algorithm, guest = pick(list(ALGORITHMS)), [{"item_id": item, "rating": 5}]
        method, url, body, parameters = pick(
            [
                *[("GET", f"/users/{user}/recommendations", None, {})] * 4,
                ("GET", f"/users/{user}/recommendations", None, {"algorithm": algorithm}),
                ("GET", f"/users/{user}/recommendations", None, {"explain": True}),
                ("GET", f"/users/{user}/predictions/{item}", None, {"algorithm": algorithm}),
                ("GET", f"/users/{buyer}/recommendations", None, {"placement": "home"}),
                ("GET", f"/users/{user}/ratings", None, {}),
                ("POST", "/recommendations", {"ratings": guest}, {}),
                ("GET", f"/items/{item}/similar", None, {}),
                ("GET", pick(["/popular", "/trending", "/items", "/stats"]), None, {}),
            ]
        )
        api.ok(method, url, body, **parameters)
        self.answers += 1


def test_mixed_load_gives_no_error_and_memory_stays_flat(site, soak):
    seconds = 1_800 if soak else 2
    # Events outgrow their memory, and are swept for old ones.
    bounds = {"event_memory_mb": 0.05, "event_days": 1}
    server = site.seed(users=2_000 if soak else 200).serve(**bounds)
    other = site.serve(fit=False, **bounds)
    variants = {
        name: {"share": 0.5, "parameters": {"algorithm": name}} for name in ("auto", "popular")
    }
    body = {"parameters": {"k": 10}, "variants": variants, "control": "popular"}
    other.api.ok(
        "PUT",
        "/placements/home",
        body,
    )
    server.api.stats(min_position=other.api.stats()["position"])
    authors, importer, readers = team(), Importer("importer"), [Reader(1), Reader(2)]
    chores = [without_fail(importer), lambda api: api.refresh()]
    memory, end = [], time.monotonic() + seconds
    with (
        repeating(server.url, [without_fail(author) for author in authors], 0.5) as writes,
        repeating(server.url, [readers[0].read], 0.06) as reads,
        repeating(other.url, [readers[1].read], 0.06) as more_reads,
        repeating(other.url, chores, seconds / 30 if soak else 1) as rest,
    ):
        loops = writes + reads + more_reads + rest
        while time.monotonic() < end and not any(loop.done() for loop in loops):
            memory.append(
                sum(one.metric("process_resident_memory_bytes") for one in (server, other)) / 2**20
            )
            time.sleep(seconds / 360 if soak else 0.2)
    check_all([*authors, importer], site)
    for one in (server, other):
        site.verify(one)
        assert [line for line in one.events() if line["level"] != "info"] == []
    assert server.events("refreshed")
    assert len(server.events("lease taken")) == 1
    if soak:
        sixth = len(memory) // 6
        levels = [statistics.median(memory[n * sixth : (n + 1) * sixth]) for n in range(6)]
        print(
            f"\n{sum(author.acknowledged for author in authors):,} writes, "
            f"{sum(reader.answers for reader in readers):,} reads, "
            f"{importer.acknowledged} imports, "
            f"{len(server.events('refreshed'))} refreshes; MiB by sixth: {[*map(round, levels)]}"
        )
        assert levels[-1] <= MOST_GROWTH * levels[1]
