import numpy as np
import pytest

from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.profile import NO_PROFILE
from tests.engine.auto.sites import (
    HATE,
    KIND,
    LOVE,
    ODD_SITES,
    Site,
    guest,
    noise,
    red_and_blue,
    with_all,
)


def test_prediction_follows_the_users_taste():
    site = Site.of(red_and_blue(timed=False))
    red, blue = site.predict(guest({0: LOVE, 3: HATE}), 1, 4)
    assert red > 4.5
    assert blue < 1.5


def test_planted_factors_are_recovered_to_near_the_noise():
    random = np.random.default_rng(0)
    truth = random.normal(size=(300, 3)) @ random.normal(size=(3, 80))
    users, items = np.nonzero(random.random(truth.shape) < 0.4)
    values = (truth[users, items] + random.normal(0, 0.5, len(users))) * 1_000
    rows = RatingRows.of(users, items, values, [NO_TIME] * len(users))
    site = Site.of(rows, tune=False, scale=Scale.between(-20, 20))
    guesses = [site.predict(site.ratings.profile(user), *range(80)) for user in range(300)]
    assert np.sqrt(np.mean((guesses - truth) ** 2)) < 0.3 < truth.std() / 4


def test_new_ratings_of_an_item_move_its_prediction_before_a_refresh(taste_site):
    profile = guest({0: LOVE, 1: LOVE, KIND: HATE})
    panned = taste_site.after(*((user, 2, HATE, NO_TIME) for user in range(500, 600)))
    assert panned.predict(profile, 2) < taste_site.predict(profile, 2) - 1


def test_stranger_and_unrated_item_have_no_evidence(taste_site):
    site = taste_site.after((0, 201, LOVE, NO_TIME))
    items = np.array([200, 201], np.int32)
    values, support = site.auto.predict(site.ratings, guest({0: LOVE}), items)
    assert (np.isnan(values).tolist(), support.tolist()) == ([True, False], [0, 1])
    values, support = site.auto.predict(site.ratings, NO_PROFILE, items)
    assert (np.isnan(values).tolist(), support.tolist()) == ([True, True], [0, 0])


def test_site_where_every_rating_is_the_same_predicts_that_rating():
    site = Site.of(with_all(noise(500), values=4_000))
    assert site.predict(site.ratings.profile(0), *range(30)) == pytest.approx(4, abs=1e-3)


@pytest.mark.parametrize("name", ODD_SITES)
def test_predictions_on_odd_sites_are_near_the_scale(name):
    rows = ODD_SITES[name]
    site = Site.of(rows, tune=False)
    values = site.predict(site.ratings.profile(int(rows.users[0])), *rows.items)
    assert ((values > 0.5) & (values < 5.5)).all()
