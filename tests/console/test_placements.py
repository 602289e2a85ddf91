import json
import re

from playwright.sync_api import expect

from tests.console.steps import names, titles
from tests.support import experiments
from tests.support.client import event


def test_rules_are_previewed_as_typed_with_errors_in_place_and_then_stored(page, store):
    page.refusals = [404, 422]
    store.refresh()
    page.visit(store, "placements")
    page.field("Name").fill("deals")
    page.button("Create").click()
    page.field("User").fill("u7")
    text = page.get_by_role("textbox", name="Filter")
    text.fill("price < 30 AND brnad EXISTS")
    expect(text).to_have_accessible_description(re.compile('did you mean "brand"'))
    expect(page.locator(".fault mark")).to_have_text("brnad")
    text.fill("price < 58")
    for noun in ("pin", "boost", "boost", "cap"):
        page.button(f"Add a {noun}").click()
    page.field("Pinned item").fill("i59")
    expect(page.card("Preview")).to_contain_text("Pinned, but not listed: i59")
    page.field("Pinned item").fill("i55")
    page.field("Attribute to cap").fill("brand")
    boosted = page.field("Items to boost").last
    boosted.fill("price >")
    expect(boosted).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".fault")).to_have_count(1)
    boosted.fill("price > 40")

    rules = {"filter": "price < 58", "pin": ["i55"], "max_per": ["brand:2"]}
    rules["boost"] = [{"filter": "price > 40", "factor": 2}]
    wanted = store.ok("POST", "/previews", {"parameters": rules}, user_id="u7")["items"]
    expect(names(page.card("Preview"))).to_have_text(titles(wanted))
    assert store.get("/placements/deals").status_code == 404
    page.button("Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert store.ok("GET", "/placements/deals")["parameters"] == rules
    assert store.ok("GET", "/placements/deals/results")["traffic"]["lists"] == 0

    page.field("List").select_option("For a cart")
    page.field("Item in the cart").fill("i01")
    page.button("Add a line").click()
    page.field("Item in the cart").last.fill("i02")
    cart = {"placement": "deals", "user_id": "u7", "cart": ["i01", "i02"]}
    wanted = store.ok("POST", "/recommendations", cart)["items"]
    expect(names(page.card("Preview"))).to_have_text(titles(wanted))
    page.button("Copy as curl").click()
    expect(page.get_by_role("dialog")).to_contain_text(json.dumps(cart, separators=(",", ":")))
    page.button("Close").click()

    page.field("Items").fill("2")
    page.button("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_have_text("The placement is deleted.")
    assert store.get("/placements/deals").status_code == 404


def test_experiment_is_started_outlasts_an_edit_and_is_stopped_for_a_variant(page, store):
    page.refusals, url = [412], "/placements/trial"
    own = {"filter": "price < 50", "fields": ["price"], "category": ["c0", "c1"]}
    store.ok("PUT", url, {"parameters": own})
    store.refresh()
    page.visit(store, "placements?id=trial")
    page.button("Set up an experiment").click()
    page.locator(".variant").last.get_by_role("textbox", name="Filter").fill("price > 9")
    page.card("Preview").get_by_label("Variant").select_option("popular")
    narrowed = {"filter": "price < 50 AND price > 9", "category": own["category"]}
    popular = store.ok("GET", "/popular", user_id=page.field("User").input_value(), **narrowed)
    expect(names(page.card("Preview"))).to_have_text(titles(popular["items"]))
    page.button("Save and start").click()
    expect(page.card("Rules")).to_contain_text("Running")

    page.field("Items").fill("3")
    page.button("Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved")
    results = store.ok("GET", f"{url}/results")
    assert (results["experiment"], results["ended_at"], results["control"]) == (1, None, "control")

    page.button("Stop the experiment").click()
    page.get_by_label("From now on").select_option("popular")
    page.button("Stop").click()
    expect(page.button("Set up an experiment")).to_be_visible()
    kept = own | {"k": 3, "algorithm": "popular", "filter": "(price < 50) AND (price > 9)"}
    assert store.ok("GET", url) == {"name": "trial", "parameters": kept}

    store.ok("PUT", url, {"parameters": kept, "variants": experiments.VARIANTS})
    page.button("Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since you opened it")
    assert "variants" in store.ok("GET", url)


def test_results_give_the_verdict_the_lift_and_the_days(page, store):
    experiments.start(store, control="popular")
    page.visit(store, "results?id=home")
    expect(page.card("Experiment 1")).to_contain_text("Not decided yet")

    served = {f"v{n}": experiments.show(store, f"v{n}") for n in range(400)}
    store.record(
        [
            event(user, "i40", "purchase", list_id=answer["list_id"])
            for n, (user, answer) in enumerate(served.items())
            if n % 10 < (9 if answer["variant"] == "personal" else 2)
        ]
    )
    experiments.flush(store)
    results = experiments.results(store, goal="purchase")
    best = results["variants"]["personal"]
    page.reload()
    expect(page.locator(".decision")).to_have_text(results["verdict"])
    row = page.card("Experiment 1").get_by_role("listitem").last
    expect(row).to_contain_text("personalWinner")
    expect(row).to_contain_text(
        "{:+,.1%} liftbetween {:+,.1%} and {:+,.1%}".format(best["lift"], *best["interval"])
    )
    clicks = page.card("Clicks over time").get_by_role("img")
    expect(clicks).to_have_accessible_name(re.compile(f"personal {best['days'][-1]['clicks']}$"))
    rates = page.card("Conversions over time").get_by_role("img")
    expect(rates).to_have_accessible_name(re.compile(f"personal {int(100 * best['rate'])}[.%]"))
    page.get_by_label("Goal").select_option("rating")
    expect(page.locator(".decision")).to_contain_text("Not decided yet")

    page.get_by_role("link", name="Results", exact=True).click()
    home = page.card("By placement").get_by_role("row", name="home")
    expect(home).to_contain_text(f"400{results['traffic']['clicks']}")
