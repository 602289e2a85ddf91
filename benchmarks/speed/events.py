"""Events on globo: an import, single writes, batches, and lists while half the requests write."""

import http.client
import itertools
import json

import numpy as np

from app import files
from app.domain.rows import RatingRows
from app.domain.times import now
from app.service.samples import events_from_file
from app.store.records.events import event_table
from benchmarks.speed import bare, stage
from benchmarks.speed.load import PREPARED, Traffic, get, measure, send
from benchmarks.speed.peers import als_rate
from benchmarks.speed.report import seconds, show
from tests.support.data import DATA

LOG = DATA / "globo" / "events.csv.gz"
BATCHES = 150


def traffic_of(rows, user_ids, item_ids):
    """Any user may come back, and reads what was read at the log's end."""
    newest = rows.items[np.argsort(rows.times)[-50_000:]].tolist()
    return Traffic(user_ids, [item_ids[item] for item in newest], [1, 2, 3, 4, 5])


def view(traffic):
    user = traffic.rng.choice(traffic.users)
    return {"user_id": user, "item_id": traffic.item(), "type": "view"}


def lists_and_events(traffic):
    pairs = ((traffic.list(), send("POST", "/events", view(traffic))) for _ in range(PREPARED // 2))
    return list(itertools.chain.from_iterable(pairs))


def als_with_events(log, folder):
    rows = log.rows
    ones = RatingRows.of(rows.users, rows.items, np.full(len(rows), 1_000), rows.times)
    traffic = traffic_of(rows, list(range(len(log.user_ids))), range(len(log.item_ids)))
    rate = als_rate(ones, folder, lambda: lists_and_events(traffic))
    return show("ALS behind FastAPI, one request in two an event", rate, "/s")


def imports(kind, log, new_database):
    table = event_table(log.rows)
    parsed = [(*row, 1) for row in table[np.argsort(log.rows.times, kind="stable")].tolist()]
    with bare.connect(new_database()) as connection:
        theirs = seconds(bare.bulk_insert, connection, parsed, "slopeone_events")
    show(f"{kind}: bulk insert by the bare driver, in the log's order", theirs, "s")
    ours, peak = stage.command(url := new_database(), "import", "--events", LOG)
    show(f"{kind}: import", ours, "s")
    show("  over the bare driver", ours / theirs, "×", at_most=2)
    show("  its memory", peak, "MB")
    return url


def lists(kind, server, traffic, als):
    rate = measure(server.url, lists_and_events(traffic)).rate
    show(f"{kind}: default lists, one request in two an event", rate, "/s")
    show("  over ALS behind FastAPI", rate / als, "×", at_least=2)


def single_writes(kind, server, traffic):
    def rate(make):
        stage.settle(server)
        return measure(server.url, traffic.only(make)).rate

    events = rate(lambda: send("POST", "/events", view(traffic)))
    history = rate(lambda: get(f"/users/{traffic.user()}/events"))
    ratings = rate(traffic.write)
    show(f"{kind}: a user's events", history, "/s")
    show(f"{kind}: single durable ratings", ratings, "/s")
    show(f"{kind}: single durable events", events, "/s")
    show("  over ratings", events / ratings, "×", at_least=1)


def batches(kind, server, log, traffic):
    """With their times, as a client that may retry sends them. One batch is open at a time."""
    rows = log.rows[np.argsort(log.rows.times, kind="stable")[-1_000 * BATCHES :]]
    moments = ((rows.times + now() - rows.times[-1]) // 1_000).tolist()
    again = [
        {"user_id": log.user_ids[user], "item_id": log.item_ids[item], "type": "view"}
        for user, item in zip(rows.users.tolist(), rows.items.tolist(), strict=True)
    ]
    client = http.client.HTTPConnection("127.0.0.1", server.port)

    def post(body):
        client.request("POST", "/events", body.encode())
        if b'"accepted":1000' not in client.getresponse().read():
            raise RuntimeError("a batch was refused")

    for name, events, target in (
        ("the log's end again", again, 40_000),
        ("users at random", [view(traffic) for _ in again], None),
    ):
        timed = [one | {"timestamp": at} for one, at in zip(events, moments, strict=True)]
        bodies = [json.dumps(timed[at : at + 1_000]) for at in range(0, len(timed), 1_000)]
        stage.settle(server)
        rate = len(timed) / sum(seconds(post, body) for body in bodies)
        show(f"{kind}: batches of 1,000 until visible, {name}", rate, "rows/s", at_least=target)


def main(folder):
    if not LOG.exists():
        raise SystemExit("this part needs the public data in ../shared/data")
    log = events_from_file(LOG, files.ReadOptions())
    als = als_with_events(log, folder)
    for kind, new_database in stage.databases(folder):
        url = imports(kind, log, new_database)
        traffic = traffic_of(log.rows, log.user_ids, log.item_ids)
        with stage.served(url, folder) as server:
            lists(kind, server, traffic, als)
            batches(kind, server, log, traffic)
            single_writes(kind, server, traffic)
            show(f"{kind}: peak memory", stage.peak_memory(server.process.pid), "MB", at_most=1_000)


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
