"""Lists that once were wrong in a way that any user would notice."""

import random

import pytest

from tests.support.client import eventually, for_guest, ids

FANS = "".join(
    f"h{n}: horrorA5 horrorB5 horrorC5; c{n}: {{0}}A5 {{0}}B5 {{0}}C5;" for n in range(10)
)


@pytest.mark.parametrize("other", ["comedy", "western"])
@pytest.mark.parametrize("stars", [0.5, 1, 2.5])
def test_after_one_bad_horror_film_the_other_kind_leads(sqlite_api, other, stars):
    sqlite_api.rate(FANS.format(other) + f"me: horrorA{stars}")
    listed = sqlite_api.recommend("me", explain=True)
    assert ids(listed[:3]) == [f"{other}{part}" for part in "ABC"]
    assert not any(entry["because"] or entry["source"] == "personal" for entry in listed)


@pytest.mark.parametrize("rating", [0.5, 1, 3])
def test_order_lines_with_one_low_rating_are_popular_by_their_buyers(sqlite_api, rating):
    buyers = {"a": 2, "b": 30, "c": 9, "d": 17}
    lines = [f"u{n},{item},{rating}\n" for item, count in buyers.items() for n in range(count)]
    lines += [f"v{n},{item},{rating}\n" for item in "xy" for n in range(5)]
    sqlite_api.post("/imports", content="user,item,rating\n" + "".join(lines)).raise_for_status()
    assert ids(sqlite_api.ok("GET", "/popular")["items"]) == list("bdcxya")
    assert ids(for_guest(sqlite_api, {"x": rating}))[0] == "y"


def test_ratings_posted_thirty_times_give_the_lists_of_posting_them_once(sqlite_api):
    api, rng = sqlite_api, random.Random(0)
    pairs = {(rng.randrange(150), int(200 * rng.random() ** 2)): None for _ in range(3_000)}
    api.rate(
        [
            {"user_id": user, "item_id": item, "rating": rng.randint(2, 5), "timestamp": 10**9 + at}
            for at, (user, item) in enumerate(pairs)
        ]
    )
    api.refresh()
    repeat = [{"user_id": "spam", "item_id": item, "rating": 5} for item in (3, 190)]

    def lists():
        shared = [api.ok("GET", route, k=50)["items"] for route in ("/trending", "/popular")]
        return list(map(ids, [for_guest(api, {"3": 5}, k=50), for_guest(api, {}), *shared]))

    api.rate(repeat)
    once, refreshed_at = lists(), api.stats()["worker"]["refreshed_at"]
    # Few enough changes that no refresh comes between.
    for _ in range(29):
        api.rate(repeat)
    assert (lists(), api.stats()["worker"]["refreshed_at"]) == (once, refreshed_at)


def test_a_restart_with_another_scale_refits(serve, sqlite_url):
    rows = [{"user_id": n // 20, "item_id": n % 47, "rating": 1 + n % 5} for n in range(2_000)]
    with serve(sqlite_url) as api:
        api.rate(rows)
        api.refresh()
        api.service.upkeep.saver.request().result()
        before = api.stats()["worker"]["refreshed_at"]
    with serve(sqlite_url, rating_max=10) as api:
        eventually(lambda: api.stats()["worker"]["changes_since_refresh"] == 0)
        assert api.stats()["scale"] == [0.5, 10]
        assert api.stats()["worker"]["refreshed_at"] != before


def test_source_is_true_of_each_entry(sqlite_api):
    api = sqlite_api
    untimed = "user,item,rating\na,X,5\na,NEAR,5\nb,KIN,5\nc,HIT,5\nd,HIT,5\nme,X,1\n"
    api.post("/imports", content=untimed).raise_for_status()
    api.ok(
        "POST", "/items", [{"item_id": i, "categories": ["kind"]} for i in ("X", "KIN", "FRESH")]
    )
    api.refresh()

    def sources(route, **parameters):
        return {e["item_id"]: e["source"] for e in api.ok("GET", route, **parameters)["items"]}

    expected = {"NEAR": "similar", "KIN": "category", "FRESH": "new", "HIT": "popular"}
    assert sources("/items/X/similar") == expected
    assert sources("/items/X/similar", algorithm="item_cosine") == {"NEAR": "similar"}
    assert set(sources("/users/me/recommendations").values()) == {"popular", "new"}
    api.rate("e: KIN5")
    assert [item for item, source in sources("/trending").items() if source == "trending"] == [
        "KIN"
    ]


@pytest.mark.parametrize("route", ["/popular", "/users/a/recommendations", "/items/X/similar"])
@pytest.mark.parametrize("parameter", ["category", "require_category"])
def test_an_unknown_category_gets_a_note_with_the_near_match(sqlite_api, route, parameter):
    sqlite_api.ok("PUT", "/items/Y", {"categories": ["Children", "Comedy"]})

    def ask(name):
        return sqlite_api.ok("GET", route, **{parameter: name})

    for slip in ("children", "Childern"):
        note = f'no item is in the category "{slip}"; did you mean "Children"?'
        assert (ask(slip)["items"], ask(slip)["notes"]) == ([], [note])
    assert ask("Tools")["notes"] == ['no item is in the category "Tools"']
    assert "notes" not in ask("Children")


def test_a_catalogue_with_no_history_gives_similar_items_and_guest_lists(sqlite_api):
    api = sqlite_api
    titles = ["Oak chair", "Red wool scarf", "Steel pan", "Oak table", "Wool hat", "Steel pot"]
    api.ok("POST", "/items", [{"item_id": n, "title": title} for n, title in enumerate(titles)])
    for item, kin in ("03", "14", "25"):
        assert ids(api.ok("GET", f"/items/{item}/similar")["items"])[0] == kin
        assert ids(for_guest(api, {item: 5}))[0] == kin
        for body in ({"events": [{"item_id": item, "type": "view"}]}, {"cart": [item]}):
            assert ids(api.ok("POST", "/recommendations", body)["items"])[0] == kin


def test_new_text_makes_a_refresh_due_and_new_prices_do_not(sqlite_api):
    api, worker = sqlite_api, sqlite_api.service.worker
    api.ok("POST", "/items", [{"item_id": n, "title": f"w{n % 50} {n}"} for n in range(1_500)])
    eventually(lambda: worker.model.texts.described == 1_500)
    texts = worker.model.texts
    api.ok("POST", "/items", [{"item_id": n, "attributes": {"price": n}} for n in range(1_500)])
    assert worker.model.texts is texts
