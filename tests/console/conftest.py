import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require
from tests.support.serving import serving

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
@pytest.fixture(scope="module")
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


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """For tests that change nothing."""
    folder = tmp_path_factory.mktemp("shop")
    with serving(f"sqlite:///{folder}/shop.db", folder) as api:
        yield stock(api)


@pytest.fixture
def page(browser, start):
    """Fails the test on any error in the browser's console, or any request to another machine.

    Chromium logs every refused request, so a test names those it means to cause in `page.refusals`.
    """
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        tab, errors = context.new_page(), []
        tab.refusals, tab.requested = [], []
        tab.visit = lambda api, view="": tab.goto(f"{str(api.base_url).rstrip('/')}/#/{view}")
        tab.card = lambda name: tab.get_by_role("region", name=name, exact=True)
        tab.button = lambda name: tab.get_by_role("button", name=name, exact=True)
        tab.on("console", lambda line: line.type == "error" and errors.append(line.text))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.on("request", lambda request: tab.requested.append(request.url))
        yield tab
    expected = [f"responded with a status of {status}" for status in tab.refusals]
    assert [error for error in errors if not any(text in error for text in expected)] == []
    assert [url for url in tab.requested if not url.startswith("http://127.0.0.1:")] == []
