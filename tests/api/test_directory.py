from tests.support.client import ids


def pages(api, path, **parameters):
    cursor = {}
    while True:
        page = api.ok("GET", path, **parameters, **cursor)
        yield page["items"]
        if page["next_cursor"] is None:
            return
        cursor = {"cursor": page["next_cursor"]}


def test_a_search_counts_all_its_matches_on_every_page(sqlite_api):
    items = [{"item_id": n, "title": "Love" if n < 5 else "War"} for n in range(8)]
    sqlite_api.ok("POST", "/items", items)
    first = sqlite_api.ok("GET", "/items", q="love", limit=3)
    second = sqlite_api.ok("GET", "/items", q="love", limit=3, cursor=first["next_cursor"])
    assert [(len(page["items"]), page["total"]) for page in (first, second)] == [(3, 5), (2, 5)]


def test_cursors_and_offsets_go_through_everything_in_one_order(sqlite_api):
    api = sqlite_api
    api.rate(
        [
            {"user_id": f"u{user}", "item_id": f"i{item}", "rating": 3}
            for user in range(12)
            for item in range(user % 3 + 1)
        ]
    )
    api.ok("POST", "/items", [{"item_id": f"i{n}", "categories": [f"c{n % 7}"]} for n in range(12)])
    for path, size, search in (
        ("/users", 12, {}),
        ("/items", 12, {}),
        ("/items", 3, {"q": "i1"}),
        ("/categories", 7, {}),
    ):
        whole = api.ok("GET", path, **search)
        assert (len(whole["items"]), whole["next_cursor"]) == (size, None)
        for limit in (1, 4):
            paged = [row for page in pages(api, path, limit=limit, **search) for row in page]
            assert paged == whole["items"]
        assert api.ok("GET", path, offset=1, limit=2, **search)["items"] == whole["items"][1:3]
        for cursor in ("zz", b"[1,[]]".hex(), b"[1e99,1]".hex()):
            assert api.get(path, params={"cursor": cursor}).status_code == 422


def test_a_cursor_keeps_its_place_when_its_item_is_deleted(sqlite_api):
    sqlite_api.ok("POST", "/items", [{"item_id": name} for name in "bdfh"])
    reading = pages(sqlite_api, "/items", limit=2)
    assert ids(next(reading)) == ["b", "d"]
    sqlite_api.ok("DELETE", "/items/d")
    sqlite_api.ok("POST", "/items", [{"item_id": name} for name in "ae"])
    assert [ids(page) for page in reading] == [["e", "f"], ["h"]]


def test_hidden_items_are_listed_and_counted_apart(sqlite_api):
    entries = [("a", ["x", "y"], False), ("b", ["y"], False), ("c", ["x", "z"], True)]
    sqlite_api.ok(
        "POST", "/items", [{"item_id": i, "categories": c, "hidden": h} for i, c, h in entries]
    )
    assert ids(sqlite_api.ok("GET", "/items", hidden=True)["items"]) == ["c"]
    assert ids(sqlite_api.ok("GET", "/items", hidden=False)["items"]) == ["a", "b"]
    counts = [tuple(row.values()) for row in sqlite_api.ok("GET", "/categories")["items"]]
    assert counts == [("y", 2, 0), ("x", 1, 1), ("z", 0, 1)]


def test_search_ignores_accents_and_punctuation_and_covers_categories(sqlite_api):
    titles = {"a": "Léon: The Professional", "b": "Spider-Man", "c": "Spider Man", "d": "Łódź’s"}
    sqlite_api.ok("POST", "/items", [{"item_id": i, "title": title} for i, title in titles.items()])

    def found(text):
        return "".join(ids(sqlite_api.ok("GET", "/items", q=text)["items"]))

    assert found("leon") == found("LÉON - professional") == "a"
    assert (found("spiderman"), found("spider-man"), found("man spider")) == ("b", "bc", "bc")
    assert found("lodzs") == "d"
    sqlite_api.ok("PUT", "/items/a", {"title": "Nikita", "categories": ["Film-Noir"]})
    assert (found("leon"), found("noir nikita")) == ("", "a")
