import re

import pytest
from playwright.sync_api import expect

from tests.console.steps import drop, erase, names, press, rate, titles
from tests.support import experiments
from tests.support.client import event, ids

TO_THE_END = """async (next) => {
    while (next.ariaDisabled !== "true") {
        next.click();
        await new Promise((resolve) => setTimeout(resolve));
    }
}"""


def guest_list(api, ratings, **more):
    rows = [{"item_id": item, "rating": rating} for item, rating in ratings.items()]
    return titles(api.ok("POST", "/recommendations", {"ratings": rows, **more})["items"])


def test_overview_shows_counts_charts_and_quality_and_follows_new_ratings(page, stocked):
    shop = stocked(users=600)
    page.visit(shop)
    expect(page.locator(".figures dd")).to_have_text(["2,400", "600", "8", "0.5 to 5"])
    spread = page.card("Spread of ratings").get_by_role("img")
    expect(spread).to_have_accessible_name(
        re.compile("^0.5: 600 ratings, 1: 0 .* 5: 1,800 ratings$")
    )
    expect(page.card("Ratings over time").get_by_role("img")).to_have_accessible_name(
        re.compile("2,400 ratings")
    )
    quality = shop.stats()["quality"]
    expect(page.card("List quality")).to_contain_text(re.compile("Auto.*Best simple rule"))
    expect(page.card("List quality")).to_contain_text(quality["measure"])
    expect(page.card("List quality")).to_contain_text(quality["best_source"]["name"])
    expect(page.card("List quality")).to_contain_text(f"{quality['cases']} case")
    expect(page.card("Worker")).to_contain_text("Up to date")
    shop.rate("newcomer: tent4")
    expect(page.locator(".figures dd").first).to_have_text("2,401")


def test_service_without_ratings_shows_the_next_step_until_one_arrives(page, start):
    api = start()
    api.ok("PUT", "/items/tent", {"title": "Tent"})
    page.visit(api)
    expect(page.get_by_role("link", name="Import a file")).to_be_visible()
    expect(page.locator(".chart")).to_have_count(0)
    api.rate("first: tent4")
    expect(page.locator(".figures dd").first).to_have_text("1")


def test_guests_list_moves_with_each_rating_gives_reasons_and_stores_nothing(page, shop):
    position = shop.stats()["position"]
    page.visit(shop, "try")
    expect(names(page.card("Auto"))).to_have_text(guest_list(shop, {}))
    page.get_by_role("searchbox").fill("ten")
    expect(names(page.card("Find items"))).to_have_text(["Tent"])
    rate(page, "Tent", "5 stars")
    expect(names(page.card("Auto"))).to_have_text(guest_list(shop, {"tent": 5}))
    first = page.card("Auto").get_by_role("listitem").first
    expect(first).to_contain_text(re.compile("(Stove|Lantern|Hammock).*Because of Tent"))
    expect(page.locator(".move").first).to_be_visible()
    page.button("Remove Tent").click()
    expect(names(page.card("Auto"))).to_have_text(guest_list(shop, {}))
    assert shop.stats()["position"] == position


def test_algorithms_can_be_put_side_by_side(page, shop):
    page.visit(shop, "try")
    rate(page, "Kettle", "4 stars")
    others = {"Weighted Slope One": "weighted_slope_one", "Item cosine": "item_cosine"}
    for label in others:
        page.button(label).click()
    for label, name in {"Auto": "auto", **others}.items():
        expect(names(page.card(label))).to_have_text(
            guest_list(shop, {"kettle": 4}, algorithm=name)
        )
    assert len({page.card(label).bounding_box()["y"] for label in ["Auto", *others]}) == 1


def test_guest_can_rate_by_keyboard_without_losing_their_place(page, shop):
    page.visit(shop, "try")
    page.get_by_role("searchbox").fill("stove")
    expect(names(page.card("Find items"))).to_have_text(["Stove"])
    for key in ["Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.card("Find items").get_by_role("button", name="3 stars")).to_be_focused()
    expect(page.card("Your visit")).to_contain_text("Stove3")
    page.keyboard.press("Enter")
    expect(page.card("Your visit")).to_contain_text("Nothing yet")


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [(0, 1, ["Dislike", "Like"]), (-10, 10, ["−10", "−5", "0", "5", "10"])],
)
def test_rating_buttons_suit_the_scale(page, stocked, low, high, labels):
    api = stocked(rating_min=low, rating_max=high)
    page.visit(api, "try")
    expect(page.get_by_role("toolbar").first.get_by_role("button")).to_have_count(len(labels))
    rate(page, "Tent", labels[-1])
    with page.expect_request(lambda request: "kettle" in (request.post_data or "")) as sent:
        rate(page, "Kettle", labels[0])
    assert [row["rating"] for row in sent.value.post_data_json["ratings"]] == [high, low]
    expect(names(page.card("Auto"))).to_have_text(guest_list(api, {"tent": high, "kettle": low}))


def test_user_is_found_despite_a_stray_space_and_erased_only_after_confirming(page, stocked):
    shop = stocked()
    page.visit(shop, "user")
    page.get_by_label("User id").fill("u3 ")
    page.keyboard.press("Enter")
    expect(names(page.card("Their list"))).to_have_text(titles(shop.recommend("u3")))
    expect(page.card("Their list")).to_contain_text("Because of")
    page.field("Show").select_option("Lowest ratings")
    expect(names(page.card("Timeline"))).to_have_text(["Grinder", "Hammock", "Lantern", "Tent"])
    page.button("Erase user").click()
    page.button("Cancel").click()
    assert len(shop.ratings_of("u3")) == 4
    erase(page)
    expect(page.get_by_role("status")).to_have_text("The user is erased.")
    assert shop.ratings_of("u3") == {}
    page.visit(shop, "user?id=u3")
    expect(page.locator(".heading")).to_contain_text("Nothing is stored under this id")
    erase(page)
    expect(page.get_by_role("status")).to_have_text("Nothing is stored under that id.")
    shop.rate([{"user_id": "u4 ", "item_id": "tent", "rating": 1}])
    page.visit(shop, "user?id=u4+")
    expect(names(page.card("Timeline"))).to_have_text(["Tent"])


def test_ratings_and_events_make_one_timeline_that_is_paged_to_its_end(page, store):
    start = 1_700_000_000
    store.record([event("busy", "i01", timestamp=start + 2 * n) for n in range(1_001)])
    store.record(event("busy", "i02", "purchase", timestamp=start + 2_001, order_id="A-7"))
    store.rate([{"user_id": "busy", "item_id": "i03", "rating": 4, "timestamp": start + 1_999}])
    page.visit(store, "user?id=busy")
    timeline = page.card("Timeline")
    expect(names(timeline)).to_have_text(["i02", "i01", "i03", *["i01"] * 9])
    expect(timeline.get_by_role("row").nth(1)).to_contain_text("Order A-7purchase")
    expect(timeline).to_contain_text("1–12 of over 1,001")
    page.button("Next").evaluate(TO_THE_END)
    expect(timeline).to_contain_text("997–1,003 of 1,003")
    page.field("Show").select_option("Only purchase")
    expect(names(timeline)).to_have_text(["i02"])


def test_guest_can_view_add_to_a_cart_and_buy(page, store):
    def listed(*deeds, **more):
        events = [{"item_id": "i01", "type": deed} for deed in deeds]
        return titles(store.ok("POST", "/recommendations", {"events": events, **more})["items"])

    position = store.refresh()["position"]
    page.visit(store, "try")
    page.get_by_role("searchbox").fill("i01")
    expect(names(page.card("Find items"))).to_have_text(["i01"])
    press(page.card("Find items"), "View")
    expect(names(page.card("Auto"))).to_have_text(listed("view"))
    press(page.card("Find items"), "Cart")
    completing = names(page.card("Goes with your cart"))
    expect(completing).to_have_text(listed("view", "cart", cart=["i01"], k=4))
    press(page.card("Find items"), "Buy")
    expect(completing).to_have_count(0)
    expect(names(page.card("Auto"))).to_have_text(listed("view", "cart", "purchase"))
    expect(page.card("Your visit").get_by_role("listitem")).to_have_count(3)
    assert store.stats()["position"] == position


def test_second_list_is_in_reach_on_a_phone_and_by_keyboard(page, store):
    page.set_viewport_size({"width": 375, "height": 740})
    page.visit(store, "try")
    page.card("Find items").get_by_role("button", name="5 stars").first.click()
    page.button("Slope One").click()
    second = names(page.card("Slope One"))
    expect(second.first).to_be_visible()
    assert page.card("Auto").bounding_box()["y"] == page.card("Slope One").bounding_box()["y"]
    page.get_by_role("searchbox").focus()
    # Three stops in the results, "Show more", two in the visit, five switches and two lists.
    for _ in range(13):
        page.keyboard.press("Tab")
    expect(second.first).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(second.nth(1)).to_be_focused()


def test_slow_list_says_so_and_an_empty_one_gives_its_true_cause(page, shop):
    held = []
    page.visit(shop, "try")
    page.button("Bipolar Slope One").click()
    expect(page.card("Bipolar Slope One")).to_contain_text("ratings alone, and there are none")
    page.route("**/recommendations", lambda route: held.append(route), times=1)
    rate(page, "Tent", "5 stars")
    expect(page.get_by_text("Loading…")).to_be_visible()
    held[0].continue_()
    expect(page.card("Bipolar Slope One")).to_contain_text("needs two different ratings")
    expect(page.get_by_text("Loading…")).to_have_count(0)


def test_search_has_a_count_and_more_results_and_is_kept(page, store):
    store.ok("POST", "/items", [{"item_id": f"l{n:02}", "title": f"Love {n}"} for n in range(70)])
    page.visit(store, "item")
    page.get_by_role("searchbox").fill("love")
    expect(page.card("Catalogue")).to_contain_text("30 of 70 items")
    page.button("Show more").click()
    page.get_by_role("link", name="Love 55").click()
    expect(page.card("Edit")).to_be_visible()
    page.go_back()
    expect(page.card("Catalogue")).to_contain_text("60 of 70 items")
    expect(page.get_by_role("searchbox")).to_have_value("love")
    expect(page.get_by_role("link", name="Love 55")).to_be_in_viewport()
    page.button("Show more").click()
    expect(names(page.card("Catalogue"))).to_have_text([f"Love {n}" for n in range(70)])


def test_item_shows_its_attributes_and_what_goes_with_it(page, store):
    page.visit(store, "item?id=i02")
    values = page.card("Attributes").locator("dd")
    expect(values).to_have_text(["Crux", "2", "EU, US", "3 Jan 2020"])
    expect(names(page.card("Together")).first).to_have_text("i22")


def test_item_shows_neighbours_and_deviations_and_can_be_edited_and_hidden(page, stocked):
    shop = stocked()
    page.visit(shop, "item")
    page.get_by_role("link", name="Tent").click()
    expect(page.card("Ratings")).to_contain_text(
        f"{shop.ok('GET', '/items/tent')['count']} ratings"
    )
    neighbours = shop.ok("GET", "/items/tent/similar")["items"]
    expect(names(page.card("Similar"))).to_have_text(titles(neighbours))
    pair = shop.ok("GET", f"/items/{neighbours[-1]['item_id']}/deviations/tent")
    cells = page.card("Similar").get_by_role("row").last.get_by_role("cell")
    shown = [float(text.replace("−", "-")) for text in cells.all_inner_texts()[2:]]
    assert shown == pytest.approx([pair["deviation"], pair["count"]], abs=0.006)

    page.get_by_label("Title").fill("Dome Tent")
    page.get_by_label("Hide from every list").check()
    page.button("Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Dome Tent Hidden")
    assert "tent" not in ids(shop.ok("GET", "/popular")["items"])


def test_unknown_item_is_explained(page, shop):
    page.refusals = [404]
    page.visit(shop, "item?id=unknown")
    expect(page.get_by_role("alert")).to_contain_text("There is no such item")


def test_no_view_is_wider_than_a_phone(page, stocked):
    shop = stocked()
    shop.ok("PUT", "/items/tent", {"title": "W" * 300, "categories": ["W" * 200]})
    experiments.start(shop)
    experiments.show(shop, "u1")
    page.set_viewport_size({"width": 340, "height": 700})
    views = {"overview": "Worker", "try": "Auto", "user": "Most active", "user?id=u1": "Their list"}
    views |= {"item": "Catalogue", "item?id=stove": "Edit", "placements?id=home": "Preview"}
    views |= {"placements": "Stored", "results": "By placement", "results?id=home": "Experiment 1"}
    for view, card in views.items():
        page.visit(shop, view)
        expect(page.card(card)).to_be_visible()
        assert page.locator("html").evaluate("root => root.scrollWidth") == 340, view
    page.refusals = [422]
    page.visit(shop, "import")
    drop(page, wide=f"item_id,title\nx,{'W' * 300}\n")
    expect(page.button("Import")).to_be_visible()
    assert page.locator("html").evaluate("root => root.scrollWidth") == 340


def test_a_site_with_only_events_shows_their_count_and_no_predicted_rating(page, start):
    api = start()
    api.record([event(user, item) for user in "abc" for item in ("tent", "stove")])
    api.record(event("me", "tent", "purchase"))
    page.visit(api)
    expect(page.locator(".figures dd")).to_have_text(["7", "4", "2"])
    expect(page.card("Events by type")).to_contain_text("view6purchase1")
    page.visit(api, "user?id=me")
    expect(page.card("Their list")).to_contain_text("Because of tent\u00a0(purchase)")
    expect(page.locator(".predicted")).to_have_count(0)
    page.refusals = [404]
    page.visit(api, "placements?id=home")
    offered = page.field("Algorithm").get_by_role("option")
    expect(offered).to_have_text(["Default", "Auto", "Popular", "Trending", "Latest"])
