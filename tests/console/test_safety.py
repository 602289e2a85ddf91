"""Keys, awkward text and copied commands."""

import json
import os
import shutil
import subprocess
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.console.steps import KEYS, press, requests_of, sign_in
from tests.support.client import path
from tests.support.programs import require

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
AWKWARD = "a/b?c#d&e+f %41 '; touch pasted; ' \"$(touch pasted)\" `touch pasted` \\ !! é\u202e{1,2}"


def copied(page):
    page.button("Copy as curl").click()
    expect(page.get_by_role("dialog")).to_contain_text("Copied")
    commands = page.evaluate("navigator.clipboard.readText()")
    page.button("Close").click()
    return commands


def pasted(commands, folder):
    """The answer to each command."""
    require(shutil.which("curl"), "curl is not installed; get it with `apt-get install curl`")
    variables = {"PATH": os.environ["PATH"], "SLOPEONE_API_KEY": KEYS["api_key"]}
    return [
        json.loads(
            subprocess.check_output(["bash", "-c", f"{command} -fsS"], cwd=folder, env=variables)
        )
        for command in commands.split("\n\n")
    ]


def test_every_file_is_served_under_a_strict_policy(sqlite_api):
    for address in ("/", "/console/main.js"):
        policy = sqlite_api.get(address).raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "require-trusted-types-for 'script'" in policy
        assert "unsafe" not in policy


def test_markup_in_ids_titles_and_categories_stays_text(page, stocked):
    shop = stocked()
    shop.ok("PUT", path("items", MARKUP), {"title": MARKUP, "categories": [MARKUP]})
    shop.ok("PUT", "/items/tent", {"title": MARKUP})
    rated = [MARKUP, "tent", "stove", "lantern", "kettle"]
    shop.rate([{"user_id": MARKUP, "item_id": item, "rating": 5} for item in rated])
    variants = {MARKUP: {"share": 1}, "other": {"share": 1}}
    shop.ok("PUT", path("placements", MARKUP), {"variants": variants})
    query = urlencode({"id": MARKUP})
    views = {"try": "Find items", "user": "Most active", f"user?{query}": "Their list"}
    views |= {"item": "Catalogue", f"item?{query}": "Similar"}
    views |= {"placements": "Stored", f"placements?{query}": "Rules"}
    views |= {"results": "By placement", f"results?{query}": "Experiment 1"}
    for view, card in views.items():
        page.visit(shop, view)
        expect(page.card(card)).to_contain_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)


def test_key_is_asked_for_also_after_a_click_on_the_logo_and_kept_for_the_tab_only(page, keyed):
    api, page.refusals = keyed, [401]
    requested = requests_of(page)
    page.visit(api, "overview")
    expect(page.get_by_label("API key")).to_be_visible()
    with page.expect_response("**/stats"):
        page.get_by_role("link", name="slopeone").click()
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_role("alert")).to_have_count(0)
    sign_in(page, "wrong ключ")
    expect(page.get_by_role("alert")).to_contain_text("does not know that key")
    sign_in(page, KEYS["api_key"])
    expect(page.card("Worker")).to_be_visible()
    page.reload()
    expect(page.card("Worker")).to_be_visible()
    assert not any("s3cret" in url for url in [page.url, *requested])
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    page.button("Forget key").click()
    page.reload()
    expect(page.get_by_label("API key")).to_be_visible()


def test_read_only_key_opens_try_it_and_items_without_editing(page, keyed):
    api, page.refusals = keyed, [401, 403]
    page.visit(api)
    sign_in(page, KEYS["read_api_key"])
    page.card("Find items").get_by_role("button", name="5 stars").first.click()
    expect(page.card("Auto")).to_contain_text("Because of")
    assert "$SLOPEONE_READ_API_KEY" in copied(page)
    page.visit(api, "item?id=tent")
    expect(page.card("Similar")).to_contain_text("Stove")
    expect(page.button("Save")).to_have_count(0)
    page.get_by_role("link", name="Users").click()
    page.button("Use another key").click()
    sign_in(page, KEYS["api_key"])
    expect(page.card("Most active")).to_be_visible()


def test_copied_commands_work_whatever_an_id_holds_and_leave_out_the_key(page, keyed, tmp_path):
    api, page.refusals = keyed, [401]
    api.rate([{"user_id": AWKWARD, "item_id": item, "rating": 5} for item in (AWKWARD, "tent")])

    def answers(card):
        expect(page.card(card)).to_be_visible()
        commands = copied(page)
        assert "s3cret" not in commands
        assert commands.isascii()
        return pasted(commands, tmp_path)

    page.visit(api)
    sign_in(page, KEYS["api_key"])
    assert answers("Worker")[0]["ratings"] == 242
    page.visit(api, f"user?{urlencode({'id': AWKWARD})}")
    assert answers("Their list")[1]["user_id"] == AWKWARD
    page.visit(api, f"item?{urlencode({'id': AWKWARD})}")
    assert answers("Similar")[0]["item_id"] == AWKWARD
    page.visit(api, "try")
    page.card("Find items").get_by_role("button", name="5 stars").last.click()
    listed = {entry["item_id"] for entry in answers("Auto")[0]["items"]}
    assert len(listed) == 8
    assert AWKWARD not in listed

    file = tmp_path / "it's $(touch pasted) \\.csv"
    file.write_text("user,item,rating\na,tent,4\n")
    page.visit(api, "import")
    page.locator("input[type=file]").set_input_files(file)
    press(page.card(file.name), "Import")
    expect(page.card(file.name)).to_contain_text("Imported")
    assert answers(file.name)[0]["read"] == 1
    assert not (tmp_path / "pasted").exists()


def test_id_of_dots_is_refused_rather_than_sent_to_another_route(page, shop):
    page.visit(shop, "user?id=..")
    expect(page.get_by_role("alert")).to_contain_text("one or two dots")
