"""What a person does in the console, and what they see."""

DROP = """(zone, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""
KEYS = {"api_key": "full-s3cret", "read_api_key": "read-s3cret"}


def with_shortcuts(tab):
    tab.visit = lambda api, view="": tab.goto(f"{str(api.base_url).rstrip('/')}/#/{view}")
    tab.card = lambda name: tab.get_by_role("region", name=name, exact=True)
    tab.button = lambda name: tab.get_by_role("button", name=name, exact=True)
    tab.field = lambda name: tab.get_by_label(name, exact=True)
    return tab


def requests_of(page):
    """The addresses that it asks for from now on."""
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    return urls


def names(card):
    return card.locator(".name")


def titles(entries):
    return [entry["title"] or entry["item_id"] for entry in entries]


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def rate(page, title, label):
    toolbar = page.card("Find items").get_by_role("toolbar", name=f"Rate {title}")
    toolbar.get_by_role("button", name=label, exact=True).click()


def drop(page, **files):
    """Each name gets the ending .csv."""
    page.locator(".drop").evaluate(DROP, [[f"{name}.csv", text] for name, text in files.items()])


def press(card, name):
    card.get_by_role("button", name=name, exact=True).click()


def erase(page):
    page.button("Erase user").click()
    page.button("Erase").click()
