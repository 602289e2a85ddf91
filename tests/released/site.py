"""An invented site with one of everything that can be stored, and all that a caller sees of it."""

from tests.support.client import path

ALGORITHMS = ("slope_one", "weighted_slope_one", "bipolar_slope_one", "item_cosine")
USERS = ["1", "007", "7", "org/7", "Zoë 🎬", "a b%c?d#e", "=SUM(A1)", "'; --\"\\", "u" * 255, ".."]
ITEMS = ["tent", "stove", "0", "00", "a/b", "日本語", " padded ", "NULL", "i" * 255, "hidden"]
GONE = ["erased-user", "guest"]
MOMENT = 1_700_000_000
# User and item of the ratings that are deleted, a day after MOMENT.
DELETED = [("1", "stove"), ("org/7", "日本語"), ("7", "never rated")]


def fill(api):
    api.rate(
        [
            {
                "user_id": user,
                "item_id": item,
                "rating": (7 * u + 3 * i * i) % 19 - 9 + 0.125 * (i % 3),
                "timestamp": MOMENT + 60 * u + i + 0.25,
            }
            for u, user in enumerate(USERS + GONE)
            for i, item in enumerate([*ITEMS, "deleted item"])
            if (u + i) % 4
        ]
    )
    untimed = "user,item,rating\n007,from a file,-10\n7,from a file,10\n"
    assert api.post("/imports", content=untimed).is_success
    entries = [
        {"item_id": "tent", "title": 'Tent, "two"\nlines \\ é', "categories": ["Out|door", "日本"]},
        {"item_id": "hidden", "title": "Sold out", "hidden": True},
        {"item_id": "unrated", "categories": ["Out|door"]},
        {"item_id": "deleted item", "title": "Recalled"},
    ]
    api.ok("POST", "/items", entries)
    for user, item in DELETED:
        api.ok("DELETE", path("users", user, "ratings", item), timestamp=MOMENT + 86_400)
    for user in ("1", "Zoë 🎬", *GONE):
        for item in ("tent", "a/b", "deleted item", "only dismissed"):
            api.ok("PUT", path("users", user, "dismissed", item))
    api.ok("DELETE", path("users", "1", "dismissed", "a/b"))
    api.ok("POST", path("users", "007", "merge"), {"from": "guest"})
    api.ok("DELETE", path("items", "deleted item"), delete_ratings=True)
    api.ok("DELETE", path("users", "erased-user"))


def portrait(api):
    stats = api.stats()

    def of_each_user(what):
        return {user: api.ok("GET", path("users", user, what))["items"] for user in USERS + GONE}

    fields = ("item_id", "title", "categories", "hidden", "count", "mean")
    pairs = [{"user_id": user, "item_id": "tent"} for user in USERS]
    return {
        "counts": {name: stats[name] for name in ("ratings", "users", "items", "scale")},
        "ratings": of_each_user("ratings"),
        "dismissed": of_each_user("dismissed"),
        "items": [[item[f] for f in fields] for item in api.ok("GET", "/items")["items"]],
        "predictions": {
            name: [
                None if row["raw"] is None else round(row["raw"], 6)
                for row in api.ok("POST", "/predictions", {"pairs": pairs, "algorithm": name})[
                    "items"
                ]
            ]
            for name in ALGORITHMS
        },
    }
