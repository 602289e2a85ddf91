"""What a refresh learns from events, and what one visitor cannot do to everyone's lists."""

from dataclasses import replace

import numpy as np
import pytest

from app.domain.events import EventRows
from app.domain.rows import NO_ROWS
from app.domain.times import NO_TIME, SECOND
from app.engine.fitted import CART, RETURNING, Fitted
from app.engine.query import Seen
from tests.engine.shops import BREAD, SHELF, regulars, shop
from tests.engine.sites import ODD_SITES, TYPES, Site, events_of, id_of, log, tastes

INCLUDE = {"seen": Seen.INCLUDE, "include_rated": True}
SHOP = shop()
END = int(SHOP.times.max()) // SECOND


@pytest.fixture(scope="module")
def site():
    return Site.of(NO_ROWS, events=SHOP)


def test_a_refresh_learns_that_a_type_is_noise(site):
    worths = dict(zip(TYPES, site.fitted.event_ranking.worths, strict=False))
    assert worths["ping"] < 0.15 < 0.5 < worths["view"]


def test_lists_keep_to_the_users_own_shelves_and_beat_each_source(site):
    shelves = [item // SHELF // 2 == user % 4 for user in range(40) for item in site.listed(user)]
    assert np.mean(shelves) > 0.7
    assert site.fitted.quality.auto >= site.fitted.quality.best_source.score > 0


def test_there_is_a_ranker_for_each_thing_to_ask_and_a_snapshot_keeps_them(site):
    assert {
        RETURNING,
        CART,
        str(TYPES.index("purchase")),
    } <= site.fitted.event_ranking.rankers.keys()
    copy = Site(replace(site.model, fitted=Fitted.from_arrays(site.fitted.arrays())))
    for query in ({}, INCLUDE | {"goal": "purchase"}, {"cart": [id_of(3)]}):
        assert copy.listed(5, **query) == site.listed(5, **query)


def test_a_goal_ranks_by_the_chance_of_that_event(site):
    def with_bread(goal):
        return np.mean([BREAD in site.listed(user, 3, **INCLUDE, goal=goal) for user in range(40)])

    assert with_bread("purchase") > 0.8 > 0.2 > with_bread("view")


def test_together_gives_the_match_and_similar_the_shelf(site):
    items = range(SHELF)
    together = [site.listed(count=3, cart=[id_of(item)]) for item in items]
    assert np.mean([found[0] == item + SHELF for item, found in enumerate(together)]) > 0.9
    assert np.mean([BREAD in found[:1] for found in together]) < 0.1
    similar = [other for item in items for other in site.listed(count=5, similar_to=id_of(item))]
    assert np.mean(np.array(similar) < SHELF) > 0.5


def test_a_cart_of_unknown_items_gets_a_newcomers_list(site):
    assert site.listed(cart=["unknown"]) == site.listed()


def test_a_customer_of_another_shelf_gets_their_cart_completed_as_a_guest_does(site):
    cart = {"cart": [id_of(3), id_of(7)], **INCLUDE}
    for user in (None, 1, 2, 3):
        assert set(site.listed(user, 2, **cart)) == {3 + SHELF, 7 + SHELF}


@pytest.mark.parametrize("come_back", [True, False])
def test_it_learns_whether_people_come_back(come_back):
    site = Site.of(NO_ROWS, events=regulars(weeks=15, come_back=come_back))
    own = [
        np.isin(site.listed(user, 5, **INCLUDE), site.model.events.of_user(user).items).mean()
        for user in range(30)
    ]
    assert np.mean(own) > 0.9 if come_back else np.mean(own) < 0.1


# A crawler, a reloaded page, a wholesale order, and a page that is reloaded years after the log.
NUISANCES = [
    [(900, item, "view", END + item) for item in range(BREAD + 1)],
    [(901, 7, "view", END + at) for at in range(10_000)],
    [(902, item, "purchase", END, 1) for item in range(1_000)],
    [(903, 60, "view", 50 * END + at) for at in range(10_000)],
]


def test_one_visitor_cannot_steer_everyone(site):
    def lists(site):
        return [site.listed(user) for user in (None, *range(60))]

    def overlap(other):
        return np.mean([np.isin(*pair).mean() for pair in zip(before, lists(other), strict=True)])

    before = lists(site)
    for rows in NUISANCES:
        events, visitor = log(*rows), rows[0][0]
        for part in np.array_split(np.arange(len(events)), 40):
            site = site.after_events(events[part])
        assert overlap(site) >= 0.95
        assert len(site.model.events.of_user(visitor).items) == len(events)
        assert not set(site.listed(visitor)) & set(events.items.tolist())
    assert overlap(site.refreshed()) >= 0.95


def test_events_with_no_times_tune_by_hold_out():
    rows = tastes()
    events = events_of(rows[rows.values == rows.values.max()], "purchase")
    assert (events.times == NO_TIME).all()
    site = Site.of(NO_ROWS, events=events)
    assert not site.fitted.timed
    assert site.fitted.quality.auto > 2 * site.fitted.quality.popular
    assert not len(site.model.live.log.rows().users)


def test_a_few_events_leave_a_site_of_ratings_tuned_on_its_ratings(taste_site):
    site = taste_site.after_events(log((900, 3, "view", 1), (900, 4, "view", 2))).refreshed()
    assert site.fitted.ranker.trained
    assert site.fitted.event_ranking is None
    assert max(site.listed(900)) < 40


def test_ratings_and_events_tune_one_model():
    rows = tastes(300)
    viewers = EventRows.of(rows.users + 300, rows.items, 0, rows.times)[rows.values > 3_000]
    site = Site.of(rows, events=viewers)
    assert site.fitted.event_ranking is not None
    assert site.fitted.quality.auto > 2 * site.fitted.quality.popular
    assert max(site.listed(300)) < 40
    assert max(site.top(site.ratings.profile(0))) < 40


@pytest.mark.parametrize("name", ODD_SITES)
@pytest.mark.parametrize("kind", ["purchase", "return"])
def test_odd_logs_give_whole_lists_with_no_repeats(name, kind):
    site = Site.of(NO_ROWS, events=events_of(ODD_SITES[name], kind))
    items = np.count_nonzero(site.model.existing)
    for query in (INCLUDE, INCLUDE | {"goal": "purchase"}, INCLUDE | {"cart": ["none"]}):
        listed = site.listed(0, **query)
        assert len(set(listed)) == len(listed) == min(10, items)


def test_of_a_very_long_history_the_newest_events_are_weighed_and_all_are_seen(site, monkeypatch):
    monkeypatch.setattr("app.engine.data.history.MOST_EVENTS", 5)
    own = site.model.events.of_user(1)
    weighed = site.request(site.ratings.profile(1), 1).history.items
    assert own.items[own.times.argmax()] in weighed
    assert len(weighed) < 10 < len(set(own.items))
    assert set(own.items).isdisjoint(site.listed(1, 50))
