"""Saving an item that others change too."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def item(page, store, request):
    """The address of a new item, whose form is open."""
    name, page.refusals = request.node.name, [404, 412, 422, "net::"]
    store.ok("PUT", f"/items/{name}", {"title": "Tent", "categories": ["Camping"]})
    page.visit(store, f"item?id={name}")
    expect(page.field("Title")).to_have_value("Tent")
    return f"/items/{name}"


def save(page, title):
    page.field("Title").fill(title)
    page.button("Save").click()
    return page.card("Edit").get_by_role("status")


def test_colleagues_change_is_named_and_then_kept_or_replaced(page, store, item):
    store.ok("PUT", item, {"title": "Theirs", "categories": ["Sale"]})
    expect(save(page, "Mine")).to_contain_text("has changed since you opened it")
    expect(page.get_by_role("list", name="Stored now")).to_contain_text("Title: Theirs")
    assert store.ok("GET", item)["title"] == "Theirs"
    page.button("Save my changes anyway").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    expect(page.get_by_role("textbox", name="Categories")).to_have_value("Sale")
    assert store.ok("GET", item).items() >= {"title": "Mine", "categories": ["Sale"]}.items()

    store.ok("PUT", item, {"hidden": True})
    save(page, "Second thoughts")
    page.button("Discard my changes").click()
    expect(page.field("Title")).to_have_value("Mine")
    expect(page.field("Hide from every list")).to_be_checked()

    store.ok("PUT", item, {"attributes": {"stock": 3}})
    expect(save(page, "  Dome ")).to_have_text("Saved")
    expect(page.field("Title")).to_have_value("Dome")

    store.ok("DELETE", item)
    expect(save(page, "Back")).to_contain_text("has been deleted")
    assert store.get(item).status_code == 404


def test_save_after_a_lost_reply_ends_with_the_form_as_stored(page, store, item):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route(f"**{item}", lose_the_reply, times=1)
    expect(save(page, "Dome")).to_contain_text("may or may not")
    expect(save(page, "Dome")).to_have_text("Saved")

    page.route(f"**{item}", lose_the_reply, times=1)
    expect(save(page, "Tipi")).to_contain_text("may or may not")
    expect(save(page, "Dome")).to_contain_text("Title: Tipi")
    page.button("Save my changes anyway").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert store.ok("GET", item)["title"] == page.field("Title").input_value() == "Dome"


def test_attributes_keep_their_types_and_only_an_edited_one_conflicts(page, store, item):
    store.ok("PUT", item, {"attributes": {"code": "0012", "old": True, "price": 9, "stock": 5}})
    page.reload()
    rows = page.locator(".row")
    rows.nth(0).get_by_label("Value").fill("0013")
    rows.nth(2).get_by_label("Value").fill("9,50")
    rows.nth(1).get_by_label("Remove this attribute").click()
    page.button("Add an attribute").click()
    rows.last.get_by_label("Name").fill("regions")
    rows.last.get_by_label("Type").select_option("List")
    rows.last.get_by_label("Value").fill("EU\nKorea, South")
    expect(save(page, "Tent")).to_contain_text("“price” must be a number")
    rows.nth(1).get_by_label("Value").fill("9.5")
    store.ok("PUT", item, {"attributes": {"stock": 4}})
    expect(save(page, "Tent")).to_have_text("Saved")
    wanted = {"code": "0013", "price": 9.5, "regions": ["EU", "Korea, South"], "stock": 4}
    assert store.ok("GET", item)["attributes"] == wanted

    rows.last.get_by_label("Value").fill("40")
    store.ok("PUT", item, {"attributes": {"stock": 3}})
    expect(save(page, "Tent")).to_contain_text("Attributes: stock: 3")
    assert store.ok("GET", item)["attributes"]["stock"] == 3


def test_leaving_asks_first_only_if_an_edit_would_be_lost(page, item):
    answers, address = [False, True], page.url
    page.on("dialog", lambda question: question.accept() if answers.pop(0) else question.dismiss())
    page.field("Title").fill("Dome")
    page.get_by_role("link", name="Users").click()
    expect(page).to_have_url(address)
    expect(page.field("Title")).to_have_value("Dome")
    expect(save(page, "Dome")).to_have_text("Saved")
    page.get_by_role("link", name="Users").click()
    expect(page.field("User id")).to_be_visible()
    assert answers == [True]

    page.go_back()
    page.field("Title").fill("Tipi")
    page.get_by_role("link", name="Users").click()
    expect(page.field("User id")).to_be_visible()
    assert answers == []


def test_tab_in_a_category_is_refused_in_plain_words_at_its_field(page, item):
    categories = page.get_by_role("textbox", name="Categories")
    categories.fill("Camping\tgear")
    page.button("Save").click()
    expect(categories).to_have_accessible_description(
        "It holds a control character, such as a tab or a NUL; remove that"
    )
