"""The log, the item statistics and their running tops, against what a start makes of them."""

import numpy as np
import pytest

from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.times import NO_TIME, SECOND
from app.engine.data import interaction_log, interactions, running_tops
from app.engine.data.item_statistics import HALF_LIVES, MEASURES
from app.engine.hashing import key_set
from tests.engine.sites import HATE, LOVE, Site, guest, noise, with_all


def measures(site):
    live, values = site.model.live, np.empty((MEASURES, len(site.keys)), np.float32)
    live.statistics.measure(0, live.log.step, site.keys, values)
    return values


def started(site):
    return Site.loaded(site.ratings.rows(), site.fitted)


def table(rows):
    return np.column_stack(rows.columns).tolist()


def test_ratings_fed_one_by_one_leave_the_same_state_as_a_start():
    rows = noise(2_500, users=3_000, items=2_000)
    rows = rows[np.unique(rows.times, return_index=True)[1]]
    site = Site.loaded(NO_ROWS)
    for row in table(rows):
        site = site.after(row)
    again = started(site)
    np.testing.assert_allclose(measures(site), measures(again), atol=1e-3)
    for user in rows.users[-20:].tolist():
        profile = site.ratings.profile(user)
        assert site.rank(profile)[1] == pytest.approx(again.rank(profile)[1], rel=0.01)


def test_changes_and_deletions_leave_the_counts_of_a_start():
    site = Site.of(noise(400)).after(*table(noise(400, seed=1)))
    site = site.after(*table(with_all(noise(400, seed=2), values=ABSENT)))
    assert measures(site)[0] == pytest.approx(measures(started(site))[0])
    np.testing.assert_allclose(measures(site.refreshed()), measures(started(site)), rtol=1e-5)


def test_measures_equal_their_formulas():
    rows = noise(900)
    found, liked = measures(Site.loaded(rows)), rows.values >= 4_000
    counts, levels = np.bincount(rows.items), np.bincount(rows.items, (rows.values - HATE) / 4_000)
    assert found[0] == pytest.approx(np.bincount(rows.items, liked) + levels / (counts + 8))
    steps = np.searchsorted(np.sort(rows.times), rows.times)
    for row, half_life in zip(found[1:], HALF_LIVES, strict=True):
        faded = liked * 0.5 ** ((steps.max() - steps) / half_life)
        assert row == pytest.approx(np.bincount(rows.items, faded), rel=1e-4)


def test_running_tops_equal_a_sort_through_any_changes():
    n_items, random = 2 * running_tops.DEPTH, np.random.default_rng(0)
    site, nothing = Site.loaded(noise(16_000, users=10, items=n_items)), key_set(NO_ROWS.items)
    for seed in range(1, 25):
        rows = noise(600, users=10, items=n_items, seed=seed)
        values = np.where(random.random(600) < 0.7, ABSENT, rows.values)
        rows = RatingRows.of(rows.users, rows.items, values, rows.times + seed * 10**6 * SECOND)
        site = site.after(*table(rows))
        statistics = site.model.live.statistics
        records = statistics.records[statistics.rows(site.keys), -MEASURES:]
        for measure, values in enumerate(records.T):
            expected = np.argsort(-values, kind="stable")[: min(np.isfinite(values).sum(), 1_000)]
            found = statistics.leaders(range(measure, measure + 1), 1_000, nothing, ties=False)
            assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("values", [[LOVE] * 30, [LOVE, HATE, ABSENT] * 10 + [LOVE]])
def test_ratings_posted_again_and_again_count_as_posted_once(serial_site, values):
    def posted(values):
        site = serial_site
        for step, value in enumerate(values, 1):
            now = serial_site.ratings.latest + step * SECOND
            site = site.after((300, 5, value, now), (300, 150, value, now))
        return site

    once, often = posted([LOVE]), posted(values)
    np.testing.assert_allclose(measures(often), measures(once), rtol=1e-5)
    assert often.top(guest({5: LOVE}), 50) == once.top(guest({5: LOVE}), 50)


def test_a_rating_posted_again_much_later_moves_to_the_end(serial_site):
    oldest = interactions.newest(serial_site.ratings, 10_000)[:1]
    assert serial_site.ratings.count > interaction_log.RENEWAL
    site = serial_site.after(*table(with_all(oldest, times=serial_site.ratings.latest + 1)))
    np.testing.assert_allclose(measures(site), measures(started(site)), rtol=0.02, atol=1e-6)
    assert measures(site)[1, oldest.items[0]] >= 1


def test_a_deleted_rating_leaves_the_live_signals_at_once_but_not_an_older_version(serial_site):
    now = serial_site.ratings.latest
    linked = serial_site.after((300, 300, LOVE, now + 1), (300, 150, LOVE, now + 2))
    deleted = linked.after((300, 150, ABSENT, now + 3))
    assert "personal" not in deleted.page(guest({300: LOVE}), 300).origins
    assert linked.page(guest({300: LOVE}), 300).origins.count("personal") == 1


def test_older_version_answers_as_before_whatever_comes_later(serial_site):
    profile, now = guest({5: LOVE, 6: LOVE}), serial_site.ratings.latest
    before = serial_site.rank(profile)
    rows = [(300 + at // 2, (6, 150)[at % 2], LOVE, now + at) for at in range(40)]
    later = serial_site.after(*rows)
    assert later.top(profile, 300).index(150) < serial_site.top(profile, 300).index(150)
    np.testing.assert_equal(serial_site.rank(profile), before)


def test_two_successors_of_one_version_do_not_see_each_other():
    site = Site.of(noise(300))
    now = site.ratings.latest
    first = site.after((50, 30, LOVE, now + 1), (50, 1, LOVE, now + 2))
    expected = first.rank(guest({30: LOVE}))
    second = site.after((50, 30, LOVE, now + 1), (50, 2, LOVE, now + 2))
    np.testing.assert_equal(first.rank(guest({30: LOVE})), expected)
    for branch, linked in ((first, 1), (second, 2)):
        items, _, sources = branch.rank(guest({30: LOVE}), 30)
        assert items[sources == "personal"].tolist() == [linked]


def test_erased_user_leaves_no_trace_after_a_refresh():
    rows = noise(500)
    gone = rows.users == 7
    site = Site.of(rows).after(*table(with_all(rows[gone], values=ABSENT)))
    profile = guest({3: LOVE, 4: LOVE})
    never = Site.of(rows[~gone]).rank(profile)[1]
    assert site.refreshed().rank(profile)[1] == pytest.approx(never, rel=1e-3)


@pytest.fixture
def old_hit_and_new_hit():
    """Item 0 had 60 likes long ago, and item 1 has just had 30."""
    items = np.repeat([0, 2, 1], [60, 6_000, 30])
    order = np.arange(len(items))
    values = np.where(items == 2, HATE, LOVE)
    return Site.of(RatingRows.of(order, items, values, (order + 10) * SECOND), tune=False)


def test_popular_is_of_all_time_and_trending_of_late(old_hit_and_new_hit):
    assert old_hit_and_new_hit.top(algorithm="popular") == [0, 1, 2]
    assert old_hit_and_new_hit.top(algorithm="trending") == [1, 0, 2]


@pytest.mark.parametrize("moment", [NO_TIME, SECOND])
def test_old_ratings_that_arrive_now_do_not_trend(old_hit_and_new_hit, moment):
    site = old_hit_and_new_hit.after(*((user, 3, LOVE, moment) for user in range(100)))
    assert site.top(algorithm="popular")[0] == 3
    assert site.top(algorithm="trending")[0] == 1


def test_trending_is_popular_without_times(taste_site):
    trending, popular = (taste_site.rank(None, 200, algorithm=a) for a in ("trending", "popular"))
    np.testing.assert_equal(trending, popular)


def test_ratings_with_one_time_trend_equally_in_whatever_order_they_came():
    site = Site.of(NO_ROWS)
    for user in range(50):
        site = site.after((user, user, LOVE, SECOND))
    assert np.ptp(measures(site)[1:], axis=1).max() == 0


def test_newest_ratings_come_in_order_and_none_is_skipped():
    rows = noise(1_000)
    found = interactions.newest(Site.loaded(rows).ratings, 300)
    assert 200 < len(found) < 400
    assert found.times.tolist() == sorted(rows.times.tolist())[-len(found) :]
