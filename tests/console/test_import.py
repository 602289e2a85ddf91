from playwright.sync_api import expect

DROP = """(zone, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""


def choose(page, text):
    file = {"name": "chosen.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def test_dropped_file_shows_progress_and_then_its_summary(page, start):
    api, held = start(), []
    page.route("**/imports*", lambda route: held.append(route))
    page.visit(api, "import")
    page.get_by_label("Highest rating").fill("10")
    page.locator(".drop").evaluate(DROP, "user,item,rating\na,x,9\na,y,2\na,y,3\n")
    api.service.import_progress = 0.75
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.75)
    held[0].continue_()
    expect(page.card("dropped.csv").locator("dd")).to_have_text(["3", "2", "0", "1", "0", "0"])
    assert api.ratings_of("a") == {"x": 9, "y": 3}


def test_bad_line_stops_an_import_until_it_is_skipped(page, start):
    api, page.refusals = start(), [422]
    page.visit(api, "import")
    choose(page, "user,item,rating\na,x,4\na,y,<b>great</b>\nb,x,3\n")
    expect(page.get_by_role("alert")).to_contain_text("Line 3")
    assert api.stats()["ratings"] == 0
    page.button("Import the other rows").click()
    expect(page.get_by_role("list", name="Bad lines")).to_contain_text("<b>great</b>")
    assert api.stats()["ratings"] == 2


def test_catalogue_can_be_imported(page, start):
    api = start()
    page.visit(api, "import")
    page.get_by_label("The file holds").select_option("items")
    choose(page, "item_id,title\nx,Tent\n")
    expect(page.card("chosen.csv")).to_contain_text("Imported 1 row.")
    assert api.ok("GET", "/items/x")["title"] == "Tent"
