"""Lists of real films that once were wrong in a way that any user would notice."""

import pytest

from tests.support.client import for_guest, ids
from tests.support.data import DATA, needs_data, ratings_file
from tests.support.serving import serving

CHECKS = []


def check(*cases):
    """Has the one test below call it, with the arguments of each case."""

    def register(function):
        CHECKS.extend((function, case) for case in cases or [()])
        return function

    return register


@pytest.fixture
def films(tmp_path):
    with serving(f"sqlite:///{tmp_path}/films.db", tmp_path) as api:
        api.post(
            "/imports", content=ratings_file("ml-latest-small").read_bytes()
        ).raise_for_status()
        catalogue = (DATA / "ml-latest-small" / "movies.csv").read_bytes()
        api.post("/imports?items=true", content=catalogue).raise_for_status()
        # It may wait for a first refresh too, which on a busy machine outlasts the usual timeout.
        api.post("/admin/refresh", timeout=600).raise_for_status()
        yield api


@check(({"4896": 1}, ["5816", "8368", "40815"]), ({"4993": 2, "5952": 2}, ["7153"]))
def a_dislike_does_not_pull_in_the_sequels(films, disliked, sequels):
    newcomer = ids(for_guest(films, {}, k=1_000))
    listed = for_guest(films, disliked, k=1_000, explain=True)
    assert not any(entry["because"] for entry in listed)
    for sequel in sequels:
        passed = set(newcomer[: newcomer.index(sequel)]) - disliked.keys()
        assert ids(listed).index(sequel) >= len(passed)
    assert set(sequels).isdisjoint(ids(for_guest(films, {"1": 5, "3114": 5} | disliked)))
    assert set(sequels) & set(ids(for_guest(films, dict.fromkeys(disliked, 5))))


@check(["25"], ["1"], ["414"])
def a_reason_is_a_liked_item_among_the_listed_items_near_neighbours(films, user):
    listed = films.recommend(user, explain=True)
    assert any(entry["because"] for entry in listed)
    for entry in listed:
        near = ids(films.ok("GET", f"/items/{entry['item_id']}/similar", k=20)["items"])
        assert set(ids(entry["because"])) <= set(near)
        assert all(reason["rating"] >= 4 for reason in entry["because"])


@check()
def a_guest_who_likes_only_an_item_like_no_other_gets_a_newcomers_list(films):
    films.ok("PUT", "/items/unrated", {"title": "Zxqv"})
    assert ids(for_guest(films, {"unrated": 5})) == ids(for_guest(films, {}))


@check()
def a_childs_page_has_childrens_films(films):
    similar = ids(films.ok("GET", "/items/1/similar")["items"])
    genres = [set(films.ok("GET", f"/items/{item}")["categories"]) for item in similar]
    assert all("Children" in own for own in genres[:5])
    assert not set().union(*genres) & {"Horror", "Thriller", "Crime"}


@check()
def a_new_sequel_is_on_its_prequels_page_and_in_a_fans_list_at_once(films):
    genres = films.ok("GET", "/items/1")["categories"]
    films.ok("PUT", "/items/sequel", {"title": "Toy Story 4", "categories": genres})
    assert "sequel" in ids(films.ok("GET", "/items/1/similar", k=5)["items"])
    assert "1" in ids(films.ok("GET", "/items/sequel/similar", k=3)["items"])
    fan = for_guest(films, {"1": 5, "3114": 5, "78499": 5}, k=20, explain=True)
    (entry,) = (entry for entry in fan if entry["item_id"] == "sequel")
    assert "1" in ids(entry["because"])
    assert "sequel" not in ids(for_guest(films, {"593": 5, "47": 5}, k=100))
    films.ok("DELETE", "/items/sequel")


@check()
def one_persons_likes_lead_nobody_elses_list(films):
    junk = [f"junk{n}" for n in range(3)]
    films.rate([{"user_id": "spam", "item_id": item, "rating": 5} for item in junk])
    listed = {item for user in range(1, 611, 3) for item in films.top(user)}
    films.ok("DELETE", "/users/spam")
    assert listed.isdisjoint(junk)


@needs_data
def test_lists_of_films(films, subtests):
    """As one test, because each worker that had a case would fit the site again."""
    for function, arguments in CHECKS:
        with subtests.test(f"{function.__name__} {arguments}"):
            function(films, *arguments)
