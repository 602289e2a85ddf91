import os
import pty
import signal
import socket
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

from app.cli import serving
from app.domain.errors import InvalidInput
from app.service.demo import shoppers
from app.service.demo.products import NEW_ARRIVALS, PRODUCTS
from app.service.demo.visits import Traffic
from tests.support.client import Client, eventually, ids
from tests.support.postgres import free_port
from tests.support.serving import COMMAND, environment

SHELVES = {product.item_id: product.shelf for product in PRODUCTS}


@pytest.fixture
def demo(tmp_path):
    """Runs the demo as someone would who has a database, a scale and a desktop of their own."""
    (tmp_path / "temporary").mkdir()
    browser = tmp_path / "browser"
    browser.write_text(f"#!/bin/sh\necho \"$1\" > '{tmp_path}/opened'\n")
    browser.chmod(0o755)
    variables = environment(f"sqlite:///{tmp_path}/own.db", rating_min=0, rating_max=1)
    variables |= {"TMPDIR": str(tmp_path / "temporary"), "BROWSER": str(browser), "DISPLAY": ":0"}
    variables.pop("SSH_CONNECTION", None)

    @contextmanager
    def running(stdout):
        port = free_port()
        command = [*COMMAND, "demo", "--port", str(port)]
        with subprocess.Popen(command, env=variables, stdout=stdout, text=True) as process:
            try:
                yield process, f"http://127.0.0.1:{port}/"
            finally:
                process.kill()

    return running


def check_pages(api):
    cart = {"cart": ["fountain-pen"], "placement": "cart", "k": 2}
    entries = api.ok("POST", "/recommendations", cart)["items"]
    assert set(ids(entries)) == {"blue-black-ink", "dotted-notebook"}
    assert all(entry["attributes"]["price"] > 0 for entry in entries)
    for new in NEW_ARRIVALS:
        cart = {"cart": [new.item_id], "filter": "stock > 0", "k": 1}
        [first] = ids(api.ok("POST", "/recommendations", cart)["items"])
        assert SHELVES[first] == new.shelf
    regulars = [f"shopper-{number}" for number in range(1, 11)]
    again = {user: set(api.top(user, placement="buy-again")) for user in regulars}
    assert any(again.values())
    assert all(again[user] <= set(ids(api.events_of(user, type="purchase"))) for user in regulars)
    assert (
        set()
        < set(api.top("shopper-1", placement="new-in"))
        <= {product.item_id for product in NEW_ARRIVALS}
    )


def check_experiment(api):
    results = api.ok("GET", "/placements/home/results")
    assert (results["winner"], results["warnings"]) == ("personal", [])
    assert all(len(variant["days"]) >= 14 for variant in results["variants"].values())
    assert api.ok("GET", "/traffic")["ignored_list_ids"] == 0
    # The placements are as the route would have stored them, so saving one changes nothing.
    for placement in api.ok("GET", "/placements")["items"]:
        name = placement.pop("name")
        api.ok("PUT", f"/placements/{name}", placement)
        assert api.ok("GET", f"/placements/{name}") == {"name": name, **placement}
    assert api.ok("GET", "/placements/home/results")["experiment"] == 1


def test_demo_opens_a_shop_with_planted_tastes_and_leaves_nothing_behind(demo, tmp_path):
    (screen, terminal), opened = pty.openpty(), tmp_path / "opened"
    with (
        os.fdopen(screen) as printed,
        os.fdopen(terminal, "w"),
        demo(terminal) as (process, url),
        Client(url) as api,
    ):
        assert eventually(lambda: opened.exists() and opened.read_text(), 300) == f"{url}#/try\n"
        assert "generated" in printed.readline()
        assert url in printed.readline()
        assert "development server" in printed.readline() + printed.readline()
        assert api.is_ready()
        stats = eventually(lambda: (now := api.stats())["quality"] and now, 600)
        assert (stats["generated"], stats["items"], stats["scale"]) == (True, 208, [1, 5])
        assert stats["events_by_type"].keys() == {"view", "add_to_cart", "purchase", "return"}
        assert stats["quality"]["auto"] > 2 * stats["quality"]["popular"]
        for item in (product.item_id for product in PRODUCTS if product.place == 0):
            guest = {"ratings": [{"item_id": item, "rating": 5}], "k": 3}
            entries = api.ok("POST", "/recommendations", guest)["items"]
            assert [SHELVES[entry["item_id"]] for entry in entries] == [SHELVES[item]] * 3
        check_pages(api)
        check_experiment(api)
        eventually(lambda: list(tmp_path.glob("temporary/*/snapshots/*.zip")), 120)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["browser", "opened", "temporary"]


def test_demo_that_is_ended_while_it_stocks_the_shop_leaves_nothing_behind(demo, tmp_path):
    with demo(subprocess.PIPE) as (process, _):
        process.stdout.readline()
        process.terminate()
        process.wait(120)
    assert list((tmp_path / "temporary").iterdir()) == []


def test_demo_refuses_a_port_that_is_taken(capsys):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InvalidInput, match="choose another --host or --port"),
    ):
        serving.demo(port=taken.getsockname()[1])
    assert capsys.readouterr().out == ""


def test_shop_is_the_same_on_every_run():
    def shop():
        random = np.random.default_rng(1)
        tastes = shoppers.tastes(random)
        return list(shoppers.ratings(random, tastes, 0)), Traffic(random, tastes, 0).events

    assert shop() == shop()
