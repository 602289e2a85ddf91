import pytest

ITEM = "/items/tent", {"title": "Tent"}, {"title": "Dome"}
PLACEMENT = "/placements/home", {"parameters": {"k": 3}}, {"parameters": {"k": 4}}


def put(api, url, body, tag):
    return api.put(url, json=body, headers={"If-Match": tag}).status_code


@pytest.mark.parametrize(("url", "first", "second"), [ITEM, PLACEMENT])
def test_a_put_with_a_tag_neither_undoes_a_change_nor_a_deletion(api, url, first, second):
    api.ok("PUT", url, first)
    tag = api.get(url).headers["etag"]
    assert put(api, url, second, f"W/{tag}") == 412
    assert put(api, url, second, f'"another", {tag}') == 200
    assert put(api, url, first, tag) == 412
    assert api.ok("GET", url).items() >= second.items()
    assert put(api, url, first, "*") == 200
    api.ok("DELETE", url)
    assert [put(api, url, first, one) for one in (tag, "*")] == [412, 412]
    assert api.get(url).status_code == 404


def test_ratings_leave_an_items_tag_as_it_is(sqlite_api):
    sqlite_api.rate("a: tent4")
    tag = sqlite_api.get("/items/tent").headers["etag"]
    sqlite_api.rate("b: tent2")
    assert put(sqlite_api, "/items/tent", {"title": "Tent"}, tag) == 200
