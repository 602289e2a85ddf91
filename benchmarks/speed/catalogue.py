"""Filters, rules and edits on a large catalogue, and everyone's lists on ml-1m.

ITEMS and RATINGS name other sizes, and the arguments `filters` and `everyone` one of the halves.
Times of requests are one client's means over HTTP, on SQLite.
"""

import os
import random
import statistics
import sys
import threading
import time
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import orjson
import psutil
from joblib import cpu_count

from app.domain.progress import unwatched
from app.engine.query import ListQuery
from app.service import bulk_lists
from app.service.compiling import compile_everything
from app.service.startup import connect
from app.settings import Settings
from benchmarks.speed import generate, load, stage
from benchmarks.speed.report import seconds, show
from benchmarks.speed.scale import traffic_for
from tests.support.client import Client

ITEMS = int(os.environ.get("ITEMS", "500_000"))
RATINGS = int(os.environ.get("RATINGS", "1_000_000"))
EDITS_A_SECOND, RARE, ROUNDS, SECONDS = 100, 20, 3, 2
WORDS, DESCRIPTION_WORDS, BRANDS = 30_000, 70, 200
_COMMON = 'stock > 0 AND regions = "EU" AND NOT category = "Kind 0"'
_FOUR_BRANDS = ("Brand 1", "Brand 2", "Brand 3", "Brand 4")
FILTERS = {
    "most": f'price < 95 AND brand != "Brand 0" AND {_COMMON}',
    "a fifth": f'price < 30 AND brand != "Brand 0" AND {_COMMON}',
    "a hundredth": f"price < 70 AND brand IN {_FOUR_BRANDS} AND {_COMMON}",
    f"{RARE}": f'price < 200 AND brand = "Rare" AND {_COMMON}',
}


def write_catalogue(path):
    """The rated items come first. Each has a paragraph and five attributes."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubcdfgklmnprst", k=rng.randint(2, 9))) for _ in range(WORDS)]
    rated = min(generate.shape(RATINGS)[1], ITEMS)
    rare = {*rng.sample(range(rated), RARE // 2), *rng.sample(range(rated, ITEMS), RARE // 2)}
    with path.open("wb") as out:
        for n in range(ITEMS):
            # Ranks that are even on a log scale give Zipf's law.
            text = [words[int(WORDS ** rng.random()) - 1] for _ in range(DESCRIPTION_WORDS)]
            attributes = {
                "price": round(rng.uniform(1, 100), 2),
                "brand": "Rare" if n in rare else f"Brand {rng.randrange(BRANDS)}",
                "stock": 1 if n in rare else rng.randrange(10),
                "regions": ["EU", "US"] if n in rare or rng.random() < 0.85 else ["US"],
                "sale": rng.random() < 0.1,
            }
            entry = {
                "item_id": f"i{n}",
                "title": " ".join(rng.sample(text, 5)),
                "categories": ["Kind 1" if n in rare else f"Kind {rng.randrange(20)}"],
                "description": " ".join(text),
                "attributes": attributes,
            }
            out.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))


def new_price(rng):
    return f"/items/i{rng.randrange(ITEMS)}", {"attributes": {"price": rng.randrange(1, 100)}}


@contextmanager
def changing_prices(url):
    """On a schedule, so that a busy server gets no fewer."""
    done, rng, sent, started = threading.Event(), random.Random(1), 0, time.monotonic()

    def edit():
        nonlocal sent
        with Client(url) as client:
            while not done.wait(max(0, started + sent / EDITS_A_SECOND - time.monotonic())):
                client.ok("PUT", *new_price(rng))
                sent += 1

    (thread := threading.Thread(target=edit)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    rate = round(sent / (time.monotonic() - started))
    show("  prices changed meanwhile", rate, "/s", at_least=EDITS_A_SECOND)


def milliseconds(server, requests):
    return 1_000 / load.measure(server.url, requests, SECONDS, connections=1).rate


def resident(url, folder):
    """After a start and a refresh."""
    with stage.served(url, folder) as server:
        return psutil.Process(server.process.pid).memory_info().rss / 1e6


def filters(folder):
    url, traffic = f"sqlite:///{folder}/site.db", traffic_for(RATINGS)
    generate.write(RATINGS, folder / "ratings.csv")
    stage.command(url, "import", folder / "ratings.csv")
    alone = resident(url, folder)
    write_catalogue(folder / "items.jsonl")
    took, _ = stage.command(url, "import", "--items", folder / "items.jsonl")
    show(f"import of {ITEMS:,} items with a paragraph and five attributes", took, "s")
    started = time.perf_counter()
    with stage.served(url, folder) as server:
        server.client.refresh()
        show("  start and refresh", time.perf_counter() - started, "s", at_most=180)
        more = psutil.Process(server.process.pid).memory_info().rss / 1e6 - alone
        show("  memory, more than with the ratings alone", more, "MB", at_most=1_000)
        rng = random.Random(2)
        edits = traffic.only(lambda: load.send("PUT", *new_price(rng)), 10_000)
        show("  an edit", milliseconds(server, edits), "ms", at_most=5)
        lists(server, traffic)


def lists(server, traffic):
    queries = {"no filter": {}}
    for name, text in FILTERS.items():
        queries[f"five terms that {name} pass"] = {"filter": text}
    took = seconds(lambda: server.client.recommend("u0", filter=FILTERS["most"]))
    show("  the first list with a filter", 1_000 * took, "ms")
    boost = [{"filter": "sale = true", "factor": 2}]
    server.client.ok("PUT", "/placements/sale", {"parameters": {"boost": boost}})
    queries |= {"max_per": {"max_per": "category:2"}, "new": {"new": 2}}
    queries["a boost"] = {"placement": "sale"}
    prepared = {
        name: traffic.only(lambda query=query: traffic.list(urlencode(query)), 5_000)
        for name, query in queries.items()
    }
    with changing_prices(server.url):
        rounds = [[milliseconds(server, one) for one in prepared.values()] for _ in range(ROUNDS)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for (name, query), took in zip(queries.items(), medians, strict=True):
        show(f"  a list with {name}", took, "ms")
        if "filter" in query:
            show("    over that with none", took / medians[0], "×", at_most=2)


def everyone(folder):
    data, url = stage.DataSet.named("ml-1m"), f"sqlite:///{folder}/ml-1m.db"
    data.import_into(url)
    exported = stage.export_for_peers(data.rows, folder)
    lenskit, implicit = stage.ask_peer("batch", exported, str(cpu_count()))
    settings = Settings(database_url=url, cache_dir=folder / "snapshots")
    with closing(connect(settings)) as database, (folder / "lists.csv").open("wb") as out:
        model = bulk_lists.fitted(bulk_lists.load(database, settings), database)
        compile_everything()
        asked = database, model, ListQuery(), None, (out, "csv"), unwatched
        ours = seconds(bulk_lists.write, *asked)
    show(f"top 10 for all {len(data.user_ids):,} users of ml-1m, as a file", ours, "s")
    show("  LensKit's batch runner with EASE, in memory", lenskit, "s")
    show("    LensKit / ours", lenskit / ours, "×", at_least=2)
    show("  implicit's batch recommend with ALS, in memory", implicit, "s")
    show("    implicit / ours", implicit / ours, "×")


if __name__ == "__main__":
    with stage.scratch() as scratch:
        for half in (filters, everyone):
            if half.__name__ in (sys.argv[1:] or [half.__name__]):
                half(scratch)
