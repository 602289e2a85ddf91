import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.steps import KEYS, with_shortcuts
from tests.support.client import event
from tests.support.programs import require
from tests.support.serving import serving
from tests.support.shop import open_shop

# Only a failure waits this long, so it can be generous to a busy machine.
PATIENCE_MS = 60_000
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SHELVES = {
    "Coffee": ["Grinder", "Kettle", "Tamper", "Carafe"],
    "Camping": ["Tent", "Stove", "Lantern", "Hammock"],
}


# Playwright runs an event loop in this thread, which must be gone before other tests start theirs.
@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "Chromium is not installed; get it with `apt-get install chromium`")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS) as running,
    ):
        yield running


@pytest.fixture
def start(serve, sqlite_url):
    """Starts an empty service with the given settings."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serve(sqlite_url, **settings))


def stock(api, users=60):
    """Each user loves one shelf, and thinks little of one item of the other."""
    low, high = api.stats()["scale"]
    items = [
        {"item_id": title.lower(), "title": title, "categories": [shelf]}
        for shelf, titles in SHELVES.items()
        for title in titles
    ]
    api.ok("POST", "/items", items)
    shelves, rows = list(SHELVES.values()), []
    for user in range(users):
        own, other = shelves[user % 2], shelves[1 - user % 2]
        opinions = {title: high for title in own if title != own[user // 2 % 4]}
        opinions[other[user // 8 % 4]] = low
        rows += [
            {"user_id": f"u{user}", "item_id": title.lower(), "rating": rating}
            for title, rating in opinions.items()
        ]
    api.rate(rows)
    api.refresh()
    return api


@pytest.fixture
def stocked(start):
    """Starts a shop with the given settings, for the test to change."""
    return lambda users=60, **settings: stock(start(**settings), users)


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """For tests that change nothing."""
    folder = tmp_path_factory.mktemp("shop")
    with serving(f"sqlite:///{folder}/shop.db", folder) as api:
        yield stock(api)


@pytest.fixture(scope="package")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    with serving(f"sqlite:///{folder}/shop.db", folder, **KEYS) as api:
        yield stock(api)


@pytest.fixture(scope="package")
def store(tmp_path_factory):
    """With attributes and orders too. Its tests change only what they have made themselves."""
    folder = tmp_path_factory.mktemp("store")
    with serving(f"sqlite:///{folder}/store.db", folder) as api:
        lines = [(user, f"i{user % 5 + step:02}") for user in range(20) for step in (0, 20)]
        api.record([event(f"b{user}", item, "purchase", order_id=user) for user, item in lines])
        yield open_shop(api)


@pytest.fixture(scope="package")
def context(browser):
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, reduced_motion="reduce") as shared:
        shared.set_default_timeout(PATIENCE_MS)
        yield shared


@pytest.fixture
def page(context, start):
    """Fails the test on any error in the browser's console, as for a request to another machine.

    Chromium logs every failed request, so a test names those it means to cause in `page.refusals`:
    by their status, or as `net::` for those with no answer.
    """
    with with_shortcuts(context.new_page()) as tab:
        tab.refusals, errors = [], []
        tab.on("console", lambda line: line.type == "error" and errors.append(line.text))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
    expected = [one if one == "net::" else f"with a status of {one}" for one in tab.refusals]
    assert [error for error in errors if not any(text in error for text in expected)] == []
