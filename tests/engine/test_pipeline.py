import numpy as np
import pytest

from app.domain.rows import NO_ROWS, RatingRows
from app.domain.times import NO_TIME, SECOND
from app.engine.data.profile import NO_PROFILE
from app.engine.fitting import refresh
from app.engine.reasons import liked_neighbours
from tests.engine.sites import (
    BLUE,
    HATE,
    KIND,
    LOVE,
    ODD_SITES,
    RED,
    Site,
    guest,
    id_of,
    noise,
    red_and_blue,
)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("loved", RED + BLUE)
def test_newcomer_who_loves_one_item_is_offered_its_kind_first(timed, loved):
    kind = RED if loved in RED else BLUE
    top = Site.of(red_and_blue(timed=timed)).top(guest({loved: LOVE}), 2)
    assert {*top, loved} == set(kind)


@pytest.mark.parametrize("timed", [False, True])
def test_hated_item_does_not_pull_in_its_kind(timed):
    assert set(Site.of(red_and_blue(timed=timed)).top(guest({0: HATE}), 3)) == set(BLUE)


def test_hated_item_does_not_pull_in_its_kind_on_a_tuned_site(taste_site):
    assert taste_site.fitted.ranker.trained
    assert {item // KIND for item in taste_site.top(guest({0: HATE, KIND: LOVE}))} == {1}


def test_lists_are_personal_before_the_first_refresh():
    site = Site.loaded(red_and_blue(timed=True))
    assert set(site.top(guest({3: LOVE}), 2)) == {4, 5}


def test_crowd_beats_one_enthusiast():
    common, good, rare = 0, 2, 1
    table = [
        (user, *rating, NO_TIME)
        for user in range(50)
        for rating in ((common, 3_000), (good, 4_500))
    ]
    table += [(50, common, HATE, NO_TIME), (50, rare, LOVE, NO_TIME)]
    assert Site.of(RatingRows.from_table(table)).top(guest({common: 3_000})) == [good, rare]


def test_list_follows_the_users_newest_rating(serial_site):
    assert serial_site.top(guest({10: LOVE, 11: LOVE, 200: LOVE, 201: LOVE}), 1) == [202]
    assert serial_site.top(guest({200: LOVE, 201: LOVE, 10: LOVE, 11: LOVE}), 1) == [12]


def test_item_first_rated_after_the_refresh_is_offered_at_once(serial_site):
    now, new = serial_site.ratings.latest, 300
    table = [
        (user, item, LOVE, now + (2 * user + step) * SECOND)
        for user in range(300, 305)
        for step, item in enumerate((new, new + 1))
    ]
    items, _, sources = serial_site.after(*table).rank(guest({new: LOVE}), 1)
    assert (items.tolist(), sources.tolist()) == ([new + 1], ["personal"])


def test_empty_site_has_an_empty_list():
    assert Site.of(NO_ROWS).top(NO_PROFILE) == []


@pytest.mark.parametrize("name", ODD_SITES)
def test_list_is_full_ordered_and_a_prefix_of_any_longer_one(name):
    rows = ODD_SITES[name]
    site = Site.of(rows)
    allowed = np.random.default_rng(0).random(len(site.keys)) < 0.8
    for profile in (NO_PROFILE, site.ratings.profile(int(rows.users[0])), guest({0: HATE})):
        items, scores, sources = site.rank(profile, 1_000, allowed)
        eligible = set(rows.items[allowed[rows.items]].tolist()) - set(profile.items.tolist())
        assert sorted(items.tolist()) == sorted(eligible)
        assert np.isfinite(scores).all()
        assert len(sources) == len(items)
        order = list(zip(-scores.round(9), items, strict=True))
        assert order == sorted(order)
        for count in (1, 10, 150):
            assert site.rank(profile, count, allowed)[0].tolist() == items[:count].tolist()


def test_stranger_gets_trending_items_or_popular_ones_without_times(serial_site, taste_site):
    assert set(serial_site.rank(NO_PROFILE)[2].tolist()) == {"trending"}
    assert set(taste_site.rank(NO_PROFILE)[2].tolist()) == {"popular"}


def test_catalogue_of_65000_rare_items_gets_personal_lists():
    items = np.tile(np.arange(65_000), 2)
    users = np.concatenate([np.arange(65_000) // 5, 13_000 + np.arange(65_000) // 5])
    site = Site.of(RatingRows.of(users, items, [LOVE] * 130_000, [NO_TIME] * 130_000), tune=False)
    assert set(site.top(guest({64_000: LOVE}), 4)) == {64_001, 64_002, 64_003, 64_004}
    assert sum(array.nbytes for array in site.fitted.arrays().values()) < 10 * 2**20
    assert len(site.top(guest(dict.fromkeys(range(50_000), LOVE)))) == 10


def test_tables_fitted_on_a_larger_catalogue_are_not_trusted(taste_site):
    made = refresh(taste_site.model, tune=False)
    assert taste_site.model.can_use(made)
    assert not Site.loaded(noise(100)).model.can_use(made)


def test_reasons_are_the_liked_items_among_the_items_near_neighbours(taste_site):
    for item in (2, KIND + 2):
        loved, lukewarm, hated, *_, far = taste_site.top(count=30, similar_to=id_of(item))
        profile = guest({far: LOVE, loved: LOVE, lukewarm: 3_000, hated: HATE})
        items, shares = liked_neighbours(taste_site.page(profile), item)
        assert items[shares > 0].tolist() == [loved]


def test_reasons_include_what_only_the_newest_ratings_link(serial_site):
    now = serial_site.ratings.latest
    site = serial_site.after((300, 300, LOVE, now + 1), (300, 301, LOVE, now + 2))
    items, shares = liked_neighbours(site.page(guest({7: LOVE, 300: LOVE})), 301)
    assert items[shares > 0].tolist() == [300]


def test_similar_items_are_of_the_same_kind_and_allowed(taste_site):
    allowed = taste_site.keys % 2 == 1
    items, scores, _ = taste_site.rank(NO_PROFILE, 10, allowed, similar_to=id_of(KIND))
    assert [(item // KIND, item % 2) for item in items] == [(1, 1)] * 10
    assert (np.diff(scores) <= 0).all()


@pytest.mark.parametrize("timed", [False, True])
def test_item_loved_by_the_other_camp_is_not_similar(timed):
    site = Site.of(red_and_blue(timed=timed))
    assert set(site.top(count=2, similar_to=id_of(0))) == {1, 2}
