import threading

from playwright.sync_api import expect

from app.service import uploads
from tests.console.steps import drop, press

RATINGS = "user,item,rating\na,x,4\na,y,2\na,y,3\n"
NOTE_SIZES = """() => {
    const { send } = XMLHttpRequest.prototype;
    window.sizes = [];
    XMLHttpRequest.prototype.send = function (file) {
        sizes.push(file.size);
        send.call(this, file);
    };
}"""
OUT_OF_TEN = "user,item,rating\n{0},x,1\n{0},y,10\n{0},z,4\n"


def test_files_are_previewed_each_as_its_kind_and_stored_only_when_asked(page, start):
    api, held, page.refusals = start(), [], [422]
    page.visit(api, "import")
    drop(page, ratings=RATINGS, movies="movieId,title,genres,price\nx,<b>Heat</b>,Crime|Drama,9\n")
    expect(page.card("ratings.csv").get_by_role("row").nth(1)).to_have_text("ax4")
    expect(page.card("movies.csv").get_by_role("row").nth(1)).to_contain_text("<b>Heat</b>")
    press(page.card("movies.csv"), "price")
    expect(page.card("movies.csv").get_by_role("row").nth(1)).to_contain_text("price: 9")
    assert api.stats()["items"] == 0

    page.route("**/imports", lambda route: held.append(route))
    page.button("Import 2 files").click()
    expect(page.card("ratings.csv").get_by_role("progressbar")).to_be_visible()
    api.service.import_progress = 0.75
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.75)
    drop(page, orders="order_id,customer_id,sku\n1,a,x\n")
    held[0].continue_()
    expect(page.card("ratings.csv")).to_contain_text("Imported 2 rows.")
    expect(page.card("ratings.csv").locator("dd")).to_have_text(["3", "2", "0", "1", "0", "0"])
    press(page.card("orders.csv"), "Every row is a purchase")
    press(page.card("orders.csv"), "Import")
    expect(page.card("orders.csv")).to_contain_text("Imported 1 row.")
    assert api.ratings_of("a") == {"x": 4, "y": 3}
    assert api.ok("GET", "/items/x")["attributes"] == {"price": 9}
    assert api.stats()["events_by_type"] == {"purchase": 1}


def test_file_on_another_scale_sets_an_empty_services_and_is_converted_later(page, start):
    api, page.refusals = start(), [422]
    page.visit(api, "import")
    drop(page, first=OUT_OF_TEN.format("a"), stars="user,item,rating\nc,x,0.5\nc,y,5\n")
    expect(page.card("stars.csv").get_by_role("button", name="Import")).to_be_visible()
    page.button("Use 1 to 10 as the scale").click()
    press(page.card("first.csv"), "Import")
    expect(page.card("first.csv")).to_contain_text("Imported 3 rows.")
    assert (api.stats()["scale"], api.ratings_of("a")) == ([1, 10], {"x": 1, "y": 10, "z": 4})

    # Its preview was on the old scale.
    press(page.card("stars.csv"), "Import")
    expect(page.card("stars.csv")).to_contain_text("run from 0.5 to 5")
    expect(page.card("stars.csv").locator(".primary")).to_have_text(
        "Convert from 0.5 to 5 into 1 to 10"
    )
    page.card("stars.csv").locator(".primary").click()
    press(page.card("stars.csv"), "Import")
    expect(page.card("stars.csv")).to_contain_text("Imported 2 rows.")
    assert (api.stats()["scale"], api.ratings_of("c")) == ([1, 10], {"x": 1, "y": 10})


def test_advice_names_the_pages_controls_and_they_mend_the_file(page, store):
    page.refusals = [422]
    page.visit(store, "import")
    drop(
        page,
        bad="user,item,rating\na,x,4\na,y,<b>great</b>\nb,x,3\n",
        twice="user_id,customer_id,item,rating\na,b,x,4\n",
        dates="user,item,rating,date\na,x,4,01/02/2024\n",
        ten=OUT_OF_TEN.format("a"),
    )
    controls = {"bad": "Skip bad rows", "twice": "Columns", "dates": "Dates such as 01/02/2024"}
    for name, control in {**controls, "ten": "Convert from the scale"}.items():
        expect(page.card(f"{name}.csv")).to_contain_text(f"“{control}”")
    expect(page.locator("main")).not_to_contain_text("--")
    expect(page.card("bad.csv").get_by_role("alert")).to_contain_text("Line 3")
    expect(page.card("ten.csv").locator(".primary")).to_contain_text("Convert from 1 to 10")

    press(page.card("bad.csv"), "Skip bad rows")
    expect(page.get_by_role("list", name="Bad lines")).to_contain_text("<b>great</b>")
    page.get_by_label("Which column holds the user?").select_option("customer_id")
    page.button("Use this column").click()
    expect(page.card("twice.csv").get_by_role("row").last).to_have_text("bx4")
    page.button("The day is first").click()
    expect(page.card("dates.csv").get_by_role("row").last).to_contain_text("2024-02-01")
    page.card("dates.csv").get_by_label("The file holds").select_option("items")
    expect(page.button("Read it as ratings")).to_be_visible()


def test_large_catalogue_is_sent_once_for_its_preview_and_any_column_can_be_kept(page, store):
    page.refusals, rows = [422], "".join(f"p{n},{'Tent' * 50},9,x\n" for n in range(400))
    page.visit(store, "import")
    page.evaluate(NOTE_SIZES)
    drop(page, products=(text := f'sku,title,"Price, net",a=b\n{rows}'))
    expect(page.button("Import")).to_be_visible()
    assert page.evaluate("sizes").count(len(text)) == 1
    page.button("All of these").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("Price net: 9 · a b: x")
    expect(page.locator("main")).not_to_contain_text("Keep as an attribute")


def test_reload_during_an_import_shows_its_progress_and_its_end(page, store, monkeypatch):
    go_on, import_files = threading.Event(), uploads.import_files

    def halting(*arguments, **options):
        arguments[-1](0.4)
        go_on.wait(60)
        return import_files(*arguments, **options)

    before = store.stats()["ratings"]
    page.visit(store, "import")
    drop(page, long=RATINGS)
    expect(page.button("Import")).to_be_visible()
    monkeypatch.setattr(uploads, "import_files", halting)
    page.button("Import").click()
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    page.reload()
    expect(page.card("long.csv").get_by_role("progressbar")).to_have_js_property("value", 0.4)
    go_on.set()
    expect(page.card("long.csv")).to_contain_text(f"the service holds {before + 2:,} ratings")
    assert store.ratings_of("a") == {"x": 4, "y": 3}
