"""Every route on ml-1m over HTTP, beside a constant route and ALS behind FastAPI."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed import bare, stage
from benchmarks.speed.load import Traffic, get, latency_beside_writes, measure, send
from benchmarks.speed.peers import als_rate, peer_rate
from benchmarks.speed.report import seconds, show
from tests.support.data import DATA

SHARE_OF_CONSTANT = {
    "auto": 70,
    "slope_one": 35,
    "weighted_slope_one": 35,
    "bipolar_slope_one": 15,
    "item_cosine": 15,
}
BATCHES = 150


def peers(data, folder):
    keys = data.rows[:: len(data.rows) // 50_000]
    traffic = Traffic(list(range(len(data.user_ids))), keys.items.tolist(), [1, 2, 3, 4, 5])
    constant = peer_rate("constant_app", lambda: traffic.only(traffic.list))
    als = als_rate(data.rows, folder, lambda: traffic.mixed(traffic.list))
    return show("a constant list from FastAPI", constant, "/s"), show(
        "ALS behind FastAPI", als, "/s"
    )


def lists(kind, server, traffic, constant, als):
    for algorithm, target in SHARE_OF_CONSTANT.items():
        stage.settle(server)
        requests = traffic.mixed(
            lambda a=algorithm: traffic.list("" if a == "auto" else f"algorithm={a}")
        )
        rate = show(f"{kind}: top 10, {algorithm}", measure(server.url, requests).rate, "/s")
        show("  of the constant route", 100 * rate / constant, "%", at_least=target)
        if algorithm == "auto":
            show("  over ALS behind FastAPI", rate / als, "×", at_least=2)


def filters(kind, server, traffic):
    def excluded():
        return traffic.list("&".join(f"exclude={traffic.item()}" for _ in range(20)))

    def posted(**body):
        return send("POST", "/recommendations", {"user_id": traffic.user(), **body})

    def rate(make):
        return measure(server.url, traffic.only(make, 10_000), seconds=2).rate

    stage.settle(server)
    plain = rate(traffic.list)
    for name, make in {
        "a common category": lambda: traffic.list("category=Drama&category=Comedy"),
        "a rare category": lambda: traffic.list("category=Film-Noir"),
        "two required categories": lambda: traffic.list(
            "require_category=War&require_category=Comedy"
        ),
        "20 exclusions": excluded,
        "100 candidates": lambda: posted(candidates=[traffic.item() for _ in range(100)]),
    }.items():
        show(
            f"{kind}: time of a list with {name}, over one without",
            plain / rate(make),
            "×",
            at_most=2,
        )


def other_routes(kind, server, t):
    def guest():
        return [{"item_id": t.item(), "rating": 5} for _ in range(10)]

    def pairs():
        return [{"user_id": t.user(), "item_id": t.item()} for _ in range(100)]

    weighted = "algorithm=weighted_slope_one"
    reads = {
        "list with reasons": lambda: t.list("explain=true"),
        "list for a guest": lambda: send("POST", "/recommendations", {"ratings": guest()}),
        "similar": lambda: get(f"/items/{t.item()}/similar"),
        "similar by cosine": lambda: get(f"/items/{t.item()}/similar?algorithm=item_cosine"),
        "popular": lambda: get(f"/popular?user_id={t.user()}"),
        "trending": lambda: get(f"/trending?user_id={t.user()}"),
        "prediction": lambda: get(f"/users/{t.user()}/predictions/{t.item()}"),
        "prediction, weighted": lambda: get(f"/users/{t.user()}/predictions/{t.item()}?{weighted}"),
        "100 predictions": lambda: send("POST", "/predictions", {"pairs": pairs()}),
        "deviation": lambda: get(f"/items/{t.item()}/deviations/{t.item()}"),
        "a user's ratings": lambda: get(f"/users/{t.user()}/ratings"),
        "a user's dismissals": lambda: get(f"/users/{t.user()}/dismissed"),
        "an item": lambda: get(f"/items/{t.item()}"),
        "an item's spread": lambda: get(f"/items/{t.item()}/spread"),
        "search": lambda: get(f"/items?q={t.item()}"),
        **{
            path: lambda p=path: get(p)
            for path in ("/health", "/ready", "/stats", "/stats/ratings", "/metrics")
        },
    }
    writes = {
        "put an item": lambda: send("PUT", f"/items/{t.item()}", {"title": t.user()}),
        "post 100 items": lambda: send(
            "POST", "/items", [{"item_id": t.item(), "title": t.user()} for _ in range(100)]
        ),
        "dismiss": lambda: send("PUT", f"/users/{t.user()}/dismissed/{t.item()}"),
        "undo a dismissal": lambda: send("DELETE", f"/users/{t.user()}/dismissed/{t.item()}"),
        "delete a rating": lambda: send("DELETE", f"/users/{t.user()}/ratings/{t.item()}"),
    }
    for name, make in (reads | writes).items():
        stage.settle(server)
        requests = t.mixed(make, 3_000 if "100" in name else 20_000)
        show(f"{kind}: {name}", measure(server.url, requests, seconds=1).rate, "/s")
    # These use up what they act on, so each is sent a fixed number of times.
    for name, make in {
        "merge a user": lambda: ("POST", f"/users/{t.user()}/merge", {"from": t.user()}),
        "erase a user": lambda: ("DELETE", f"/users/{t.user()}"),
        "delete an item": lambda: ("DELETE", f"/items/{t.item()}?delete_ratings=true"),
    }.items():
        show(
            f"{kind}: {name}",
            100 * sum(seconds(server.client.ok, *make()) for _ in range(10)),
            "ms",
        )


def during_refresh(kind, server, traffic):
    stage.settle(server)
    calm = show(
        f"{kind}: p99 of lists", latency_beside_writes(server.url, traffic, traffic.list).p99, "ms"
    )
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(latency_beside_writes, server.url, traffic, traffic.list)
        took = []
        while not load.done():
            took.append(seconds(server.client.refresh))
    show("  during a refresh, over that", load.result().p99 / calm, "×", at_most=3)
    show(f"{kind}: a refresh, under that load", max(took), "s")


def writes(kind, server, data, traffic, constant, bare_url):
    stage.settle(server)
    rate = show(
        f"{kind}: single durable ratings",
        measure(server.url, traffic.only(traffic.write)).rate,
        "/s",
    )
    show("  of the constant route", 100 * rate / constant, "%", at_least=50)
    batches = [[traffic.rating() for _ in range(1_000)] for _ in range(BATCHES)]
    users, items = (
        {name: key for key, name in enumerate(ids)} for ids in (data.user_ids, data.item_ids)
    )
    keyed = [
        [
            (
                users[r["user_id"]],
                items[r["item_id"]],
                int(r["rating"] * 1_000),
                time.time_ns() // 1_000,
                n,
            )
            for r in batch
        ]
        for n, batch in enumerate(batches, 2)
    ]
    bodies = [json.dumps(batch) for batch in batches]
    stage.settle(server)
    stage.command(bare_url, "import", data.path)
    with bare.connect(bare_url) as connection:
        theirs = sum(seconds(bare.upsert, connection, batch) for batch in keyed)
    client = http.client.HTTPConnection("127.0.0.1", server.port)

    def post(body):
        client.request("POST", "/ratings", body.encode())
        if b'"accepted":1000' not in client.getresponse().read():
            raise RuntimeError("a batch was refused")

    ours = sum(seconds(post, body) for body in bodies)
    show(f"{kind}: batches of 1,000 through the bare driver", 1_000 * BATCHES / theirs, "rows/s")
    show(f"{kind}: batches of 1,000, until visible in lists", 1_000 * BATCHES / ours, "rows/s")
    show("  of the bare driver", 100 * theirs / ours, "%", at_least=50)


def main(folder):
    data = stage.DataSet.named("ml-1m")
    constant, als = peers(data, folder)
    for kind, new_database in stage.databases(folder):
        url, traffic = new_database(), data.traffic()
        stage.command(url, "import", data.path, "--items", DATA / "ml-1m" / "movies.dat")
        with stage.served(url, folder) as server:
            lists(kind, server, traffic, constant, als)
            filters(kind, server, traffic)
            during_refresh(kind, server, traffic)
            writes(kind, server, data, traffic, constant, new_database())
            other_routes(kind, server, traffic)


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
