"""A real process that is stopped or frozen: on SQLite, and on Postgres behind nginx."""

import signal
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.console.steps import drop, erase, names, requests_of, sign_in
from tests.production.proxies import nginx
from tests.production.sites import KEY, Site

ITEMS = "item_id,title\n" + "".join(f"i{n},Title {n}\n" for n in range(14))
RATINGS = "user,item,rating,timestamp\n" + "".join(
    f"org/7,i{n},4,{1_700_000_000 + n}\n" for n in range(14)
)


@pytest.fixture
def site(database_url, tmp_path):
    running = Site(database_url, tmp_path / "site")
    with ExitStack() as stack:
        stack.callback(running.close)
        running.server = running.serve()
        running.url = running.server.url
        if not running.is_sqlite:
            ports = [running.server.port] * 3
            running.url = stack.enter_context(nginx(tmp_path, ports, prefix="/shop/recommender"))
        yield running


def test_import_and_erasure_with_an_outage_at_each_step(page, site):
    def stop():
        site.server.kill()
        expect(banner).to_contain_text("The service does not answer")

    def start():
        site.server = site.serve(site.server.port)
        expect(banner).to_be_empty()

    banner, page.refusals = page.locator("#status"), [401, 422, 502, 503, 504, "net::"]
    requested = requests_of(page)
    page.goto(f"{site.url}/")
    sign_in(page, KEY)
    expect(page.get_by_role("link", name="Import a file")).to_be_visible()
    stop()
    page.get_by_role("link", name="Import a file").click()
    expect(page.button("Try again")).to_be_visible()
    start()

    drop(page, ratings=RATINGS, items=ITEMS)
    page.button("Import 2 files").click()
    expect(page.get_by_text("Imported 14 rows.")).to_have_count(2)

    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("Up to date")).to_be_visible()
    site.server.send(signal.SIGSTOP)
    expect(banner).to_contain_text("The service does not answer")
    expect(page.get_by_text("Up to date")).to_be_hidden()
    site.server.send(signal.SIGCONT)
    expect(page.get_by_text("Up to date")).to_be_visible()

    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="org/7").click()
    expect(page.card("Timeline")).to_contain_text("1–12 of 14")
    stop()
    page.button("Next").click()
    expect(page.card("Timeline")).to_contain_text("does not answer")
    start()
    expect(names(page.card("Timeline"))).to_have_text(["Title 1", "Title 0"])

    page.button("Copy as curl").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"curl '{site.url}/users/org%2F7/ratings")
    page.button("Close").click()
    erase(page)
    expect(page.get_by_role("status")).to_have_text("The user is erased.")
    assert {kind for kind, *_ in site.facts()} == {"title"}
    assert [url for url in requested if not url.startswith(f"{site.url}/")] == []
