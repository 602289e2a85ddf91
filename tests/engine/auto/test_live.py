import numpy as np
import pytest

from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.times import NO_TIME, SECOND
from app.engine.auto import Auto
from app.engine.data import interaction_log as journal
from app.engine.data import item_statistics as tallies
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit
from app.engine.selection import Source
from tests.engine.auto.sites import HATE, LOVE, SCALE, Site, guest, noise, with_all


def table(rows):
    return np.column_stack(rows.columns).tolist()


def test_ratings_fed_one_by_one_leave_the_same_state_as_a_start():
    rows = noise(2_500, users=3_000, items=2_000)
    rows = rows[np.unique(rows.times, return_index=True)[1]]
    site = Site.of(NO_ROWS)
    for row in table(rows):
        site = site.after(row)
    started = Site(site.ratings, Auto.start(site.ratings, SCALE, Fitted.empty()))
    np.testing.assert_allclose(site.auto.live.tallies, started.auto.live.tallies, atol=1e-3)
    for user in rows.users[-20:].tolist():
        profile = site.ratings.profile(user)
        assert site.rank(profile)[1] == pytest.approx(started.rank(profile)[1], rel=0.01)


def test_changes_and_deletions_leave_the_counts_of_a_start():
    site = Site.of(noise(400)).after(*table(noise(400, seed=1)))
    site = site.after(*table(with_all(noise(400, seed=2), values=ABSENT)))
    started = Auto.start(site.ratings, SCALE, Fitted.empty())
    assert site.auto.popular(site.ratings) == pytest.approx(started.popular(site.ratings))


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
        assert items[sources == Source.PERSONAL].tolist() == [linked]


def test_erased_user_leaves_no_trace_after_a_refresh():
    rows = noise(500)
    gone = rows.users == 7
    site = Site.of(rows).after(*table(with_all(rows[gone], values=ABSENT)))
    auto = site.auto.refitted(fit(site.ratings, SCALE, site.auto.fitted), site.ratings)
    profile = guest({3: LOVE, 4: LOVE})
    never = Site.of(rows[~gone]).rank(profile)[1]
    assert Site(site.ratings, auto).rank(profile)[1] == pytest.approx(never, rel=1e-3)


@pytest.fixture
def old_hit_and_new_hit():
    """Item 0 had 60 likes long ago, and item 1 has just had 30."""
    items = np.repeat([0, 2, 1], [60, 6_000, 30])
    order = np.arange(len(items))
    values = np.where(items == 2, HATE, LOVE)
    return Site.of(RatingRows.of(order, items, values, (order + 10) * SECOND), tune=False)


def test_popular_is_of_all_time_and_trending_of_late(old_hit_and_new_hit):
    auto, ratings = old_hit_and_new_hit.auto, old_hit_and_new_hit.ratings
    assert np.argsort(-auto.popular(ratings)).tolist() == [0, 1, 2]
    assert np.argsort(-auto.trending(ratings)).tolist() == [1, 0, 2]


@pytest.mark.parametrize("moment", [NO_TIME, SECOND])
def test_old_ratings_that_arrive_now_do_not_trend(old_hit_and_new_hit, moment):
    site = old_hit_and_new_hit.after(*((user, 3, LOVE, moment) for user in range(100)))
    assert site.auto.popular(site.ratings).argmax() == 3
    assert site.auto.trending(site.ratings).argmax() == 1


def test_trending_is_popular_without_times(taste_site):
    auto, ratings = taste_site.auto, taste_site.ratings
    assert (auto.trending(ratings) == auto.popular(ratings)).all()


def test_ratings_with_one_time_trend_equally_in_whatever_order_they_came():
    site = Site.of(NO_ROWS)
    for user in range(50):
        site = site.after((user, user, LOVE, SECOND))
    assert np.ptp(site.auto.live.tallies[tallies.TREND :], axis=1).max() == 0


def test_newest_ratings_come_in_order_and_none_is_skipped():
    rows = noise(1_000)
    found = journal.newest(Ratings.build(rows), 300)
    assert 200 < len(found) < 400
    assert found.times.tolist() == sorted(rows.times.tolist())[-len(found) :]
