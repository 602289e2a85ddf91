"""Filters, paging, guests and reasons, in every kind of list."""

import random
from fractions import Fraction

import pytest

from app.engine.predictions import ALGORITHMS
from tests.support import reference
from tests.support.client import ids, parse_ratings

ITEMS = [f"i{n}" for n in range(40)]
USERS = [f"u{n}" for n in range(15)]
CATEGORIES = ["common", "usual", "rare"]
KINDS = [
    *((route, name) for route in ("get", "post") for name in ALGORITHMS),
    *(("/items/i0/similar", name) for name in ("auto", "item_cosine")),
    ("/popular", None),
    ("/trending", None),
]


class Shop:
    """A service under random changes, beside a plain record of what it should hold."""

    def __init__(self, api, seed):
        self.api, self.rng = api, random.Random(seed)
        self.ratings = {user: {} for user in USERS}
        self.dismissed = {user: set() for user in USERS}
        self.categories, self.hidden = {}, set()
        for item in ITEMS:
            self.edit(item)
        self.rate(120)

    def rate(self, count):
        rows = [
            (self.rng.choice(USERS), self.rng.choice(ITEMS[:34]), self.rng.randint(1, 5))
            for _ in range(count)
        ]
        self.api.rate([{"user_id": u, "item_id": i, "rating": r} for u, i, r in rows])
        for user, item, value in rows:
            self.ratings[user][item] = Fraction(value)

    def edit(self, item):
        chosen = [
            c
            for c, share in zip(CATEGORIES, (0.7, 0.4, 0.12), strict=True)
            if self.rng.random() < share
        ]
        hidden = self.rng.random() < 0.15
        self.api.ok("PUT", f"/items/{item}", {"categories": chosen, "hidden": hidden})
        self.categories[item] = set(chosen)
        (self.hidden.add if hidden else self.hidden.discard)(item)

    def change(self):
        self.rate(1)
        self.edit(self.rng.choice(ITEMS))
        user, item, on = self.rng.choice(USERS), self.rng.choice(ITEMS), self.rng.random() < 0.8
        self.api.ok("PUT" if on else "DELETE", f"/users/{user}/dismissed/{item}")
        (self.dismissed[user].add if on else self.dismissed[user].discard)(item)

    def filters(self, route):
        rng = self.rng
        chosen = {
            "category": rng.sample(CATEGORIES, rng.choice([0, 0, 1, 2])),
            "require_category": rng.sample(CATEGORIES, rng.choice([0, 0, 0, 1, 2])),
            "exclude": rng.sample([*ITEMS, "unknown"], rng.choice([0, 8])),
            "include_rated": rng.random() < 0.3,
            "min_ratings": rng.choice([1, 4]),
        }
        if route == "post" and rng.random() < 0.6:
            chosen["candidates"] = rng.choices(
                [*ITEMS, "unknown", "other"], k=rng.choice([0, 5, 30])
            )
        return chosen

    def eligible(self, route, algorithm, user, filters):
        def passes(item):
            categories = self.categories.get(item, set())
            return (
                item not in {*self.hidden, *self.dismissed[user], *filters["exclude"]}
                and (filters["include_rated"] or item not in self.ratings[user])
                and (not filters["category"] or categories & set(filters["category"]))
                and categories >= set(filters["require_category"])
            )

        items = set(filter(passes, filters.get("candidates", ITEMS)))
        if "similar" in route:
            co_rated = {i for i in items if reference.differences(self.ratings, i, "i0")}
            return (items if algorithm == "auto" else co_rated) - {"i0"}
        if algorithm in reference.FORMULAS and "candidates" not in filters:
            formula = reference.FORMULAS[algorithm]
            return {i for i in items if formula(self.ratings, self.ratings[user], i) is not None}
        return items

    def ask(self, route, algorithm, user, **filters):
        filters |= {"algorithm": algorithm} if algorithm else {}
        if route == "post":
            return self.api.ok("POST", "/recommendations", {"user_id": user, **filters})
        if route == "get":
            return self.api.ok("GET", f"/users/{user}/recommendations", **filters)
        return self.api.ok("GET", route, user_id=user, **filters)


def test_no_mix_of_filters_and_changes_gives_a_leak_an_overlap_or_a_short_page(api):
    shop, compared = Shop(api, seed=5), 0
    for route, algorithm in KINDS * 8:
        shop.change()
        user, filters, k = shop.rng.choice(USERS), shop.filters(route), shop.rng.choice([3, 7, 20])
        expected = shop.eligible(route, algorithm, user, filters)
        whole = shop.ask(route, algorithm, user, k=1_000, **filters)
        assert sorted(ids(whole["items"])) == sorted(expected), (route, algorithm, filters)
        for offset in range(0, len(expected) + 1, k):
            page = shop.ask(route, algorithm, user, k=k, offset=offset, **filters)
            assert len(page["items"]) == min(k, len(expected) - offset)
            if page["refreshed_at"] == whole["refreshed_at"]:
                assert page["items"] == whole["items"][offset : offset + k]
                compared += 1
    assert compared > 200


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_guests_ratings_are_as_good_a_profile_and_are_not_stored(sqlite_api, algorithm):
    shop = Shop(sqlite_api, seed=1)
    sqlite_api.refresh()
    own = [{"item_id": item, "rating": float(value)} for item, value in shop.ratings["u1"].items()]
    before = sqlite_api.stats()["position"]
    guest = sqlite_api.ok("POST", "/recommendations", {"ratings": own, "algorithm": algorithm})
    stored = sqlite_api.top("u1", algorithm=algorithm)
    assert (guest["user_id"], guest["position"]) == (None, before)
    if algorithm == "auto":  # The order of a guest's ratings counts, and a batch has none.
        assert len(set(ids(guest["items"])) & set(stored)) >= 7
    else:
        assert ids(guest["items"]) == stored


def test_given_ratings_go_on_top_of_the_users_and_count_in_no_table(sqlite_api):
    sqlite_api.rate("a: X3 Y4 Z1; b: X1 Z2")
    given = [{"item_id": i, "rating": r} for i, r in (("X", 2), ("unknown", 5), ("X", 5))]
    body = {"user_id": "b", "ratings": given, "algorithm": "slope_one"}
    (entry,) = sqlite_api.ok("POST", "/recommendations", body)["items"]
    assert entry["score"] == (5 + 2 + 5) / 3 + (1 + 3) / 2


@pytest.mark.parametrize("algorithm", ["auto", "weighted_slope_one"])
def test_candidates_keep_rated_items_and_put_unknown_ones_last(sqlite_api, algorithm):
    sqlite_api.rate("a: X3 Y4 Z1; b: X3 Z1; c: LONE5")
    body = {"user_id": "b", "candidates": ["unknown", "Z", "Y", "Y"], "algorithm": algorithm}
    listed = sqlite_api.ok("POST", "/recommendations", body)["items"]
    assert (sorted(ids(listed[:2])), listed[2]["item_id"], listed[2]["score"]) == (
        ["Y", "Z"],
        "unknown",
        None,
    )
    assert ids(
        sqlite_api.ok("POST", "/recommendations", body | {"include_rated": False})["items"]
    ) == ["Y", "unknown"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_reasons_name_the_rating_that_the_item_owes_its_place_to(sqlite_api, algorithm):
    fans = "".join(
        f"f{n}: TENT4.5 STOVE5 BOOK1; g{n}: TENT1 STOVE1 PEN4; h{n}: PEN5 INK5;" for n in range(8)
    )
    sqlite_api.rate(fans + "me: TENT5 INK4 MUG1")
    sqlite_api.refresh()
    listed = {
        e["item_id"]: e for e in sqlite_api.recommend("me", algorithm=algorithm, explain=True)
    }
    assert listed["STOVE"]["because"][0] == {"item_id": "TENT", "rating": 5}
    assert "MUG" not in ids(listed["STOVE"]["because"])
    assert "because" not in sqlite_api.recommend("me", algorithm=algorithm)[0]


def test_reasons_are_the_largest_terms_of_the_formula(sqlite_api):
    shop = Shop(sqlite_api, seed=2)
    own = shop.ratings["u3"]
    for entry in sqlite_api.recommend("u3", algorithm="weighted_slope_one", explain=True):
        lifts = {
            i: sum(d + own[i] - reference.mean(own.values()) for d in found)
            for i in own.keys() - shop.hidden
            if (found := reference.differences(shop.ratings, entry["item_id"], i))
        }
        assert [lifts[i] for i in ids(entry["because"])] == sorted(lifts.values(), reverse=True)[:3]


def test_popular_is_of_all_time_and_trending_of_late(sqlite_api):
    history = [("CLASSIC", 5)] * 300 + [("FILLER", 2)] * 3_000 + [("HIT", 5)] * 100
    sqlite_api.rate(
        [
            {"user_id": n, "item_id": item, "rating": value, "timestamp": 10**9 + 3_600 * n}
            for n, (item, value) in enumerate(history)
        ]
    )
    for route, first in (("popular", "CLASSIC"), ("trending", "HIT")):
        entry = sqlite_api.ok("GET", f"/{route}")["items"][0]
        assert (entry["item_id"], entry["source"]) == (first, route)


def test_similar_by_cosine_scores_the_similarity(sqlite_api):
    text = "a: X5 Y4 Z1; b: X1 Y2 Z5; c: X3 Y5; d: W3"
    sqlite_api.rate(text)
    plain = {}
    for row in parse_ratings(text):
        plain.setdefault(row["user_id"], {})[row["item_id"]] = Fraction(row["rating"])
    listed = sqlite_api.ok("GET", "/items/X/similar", algorithm="item_cosine")["items"]
    assert {e["item_id"]: e["score"] for e in listed} == pytest.approx(
        {i: reference.cosine(plain, "X", i) for i in "YZ"}
    )
    assert ids(sqlite_api.ok("GET", "/items/unknown/similar")["items"]) == ids(
        sqlite_api.ok("GET", "/popular")["items"]
    )
