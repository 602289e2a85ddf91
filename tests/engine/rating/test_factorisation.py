import numpy as np
import pytest

from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.profile import NO_PROFILE
from app.engine.predictions import raw_predictions
from app.engine.rating import embeddings, factor_fitting, factorisation
from tests.engine.sites import (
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


@pytest.mark.parametrize("most", [10**6, 4_000], ids=["from everyone", "first from a sample"])
def test_planted_factors_are_recovered_to_near_the_noise(most, monkeypatch):
    monkeypatch.setattr(factor_fitting, "MOST_RATINGS", most)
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
    values, support = raw_predictions(site.model, "auto", guest({0: LOVE}), items)
    assert (np.isnan(values).tolist(), support.tolist()) == ([True, False], [0, 1])
    values, support = raw_predictions(site.model, "auto", NO_PROFILE, items)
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


def test_posterior_equals_a_plain_solve():
    random, width = np.random.default_rng(0), factorisation.WIDTH
    vectors, variances = random.random((2, 50, width), np.float32)
    rows, targets = random.integers(50, size=600, dtype=np.int32), random.random(600, np.float32)
    precision, expected = np.eye(width) * 3 + 0.1, random.random(width)
    block, system = (
        np.empty((width + 2, factorisation.CHUNK), np.float32),
        np.empty((width, width + 1)),
    )
    factorisation.solve(rows, targets, vectors, variances, precision, expected, block, system)
    design, unsure = vectors[rows].astype(float), variances[rows].sum(axis=0)
    design[:, factorisation.BIAS], unsure[factorisation.BIAS] = 1, 0
    covariance = np.linalg.inv(design.T @ design + np.diag(unsure) + precision)
    mean = covariance @ (
        design.T @ (targets - vectors[rows, factorisation.BIAS]) + precision @ expected
    )
    np.testing.assert_allclose(system, np.column_stack([covariance, mean]), atol=1e-5)


def test_a_prediction_equals_the_formula_with_the_user_solved_plainly(taste_site):
    slots, vectors, variances, embedded, precision, prior = taste_site.fitted.factors
    ratings, profile = taste_site.ratings, taste_site.ratings.profile(3)
    counts, overall = ratings.by_item.size, (ratings.total / ratings.count - HATE) / (LOVE - HATE)
    means = ((ratings.item_sums - counts * HATE) / (LOVE - HATE) + 8 * overall) / (counts + 8)
    design = np.column_stack([vectors[slots, :-1], np.ones(len(slots))])
    known, own = means + vectors[slots, -1], profile.items
    taste = embedded[slots[own]].sum(axis=0)
    expected = np.append(taste / np.linalg.norm(taste), [np.log1p(len(own)), 1]) @ prior
    unsure = np.diag(np.append(variances[slots[own], :-1].sum(axis=0), 0))
    user = np.linalg.solve(
        design[own].T @ design[own] + unsure + precision,
        design[own].T @ ((profile.values - HATE) / (LOVE - HATE) - known[own])
        + precision @ expected,
    )
    found = taste_site.predict(profile, *taste_site.keys)
    assert found == pytest.approx(1 + 4 * (known + design @ user), abs=1e-3)


def test_a_round_of_the_embeddings_equals_two_matrix_products():
    rows, rated = noise(500), np.zeros((40, 30))
    rated[rows.users, rows.items] = 1
    vectors = np.random.default_rng(0).random((30, 4), np.float32)
    sums, image = np.empty((40, 4), np.float32), np.zeros_like(vectors)
    keys = np.arange(40, dtype=np.int32)
    embeddings._there_and_back(Site.loaded(rows).ratings.by_user, keys, keys, vectors, sums, image)
    np.testing.assert_allclose(sums, rated @ vectors, rtol=1e-5)
    np.testing.assert_allclose(image, rated.T / rated.sum(axis=1) @ sums, rtol=1e-5)


def test_visitors_past_the_most_users_still_count_in_an_items_prediction(monkeypatch):
    monkeypatch.setattr(factor_fitting, "MOST_USERS", 100)
    visitors = RatingRows.from_table([(user, 1, HATE, NO_TIME) for user in range(60, 1_000)])
    site = Site.of(RatingRows.joined([red_and_blue(timed=False), visitors]), tune=False)
    panned, red, blue = site.predict(guest({0: LOVE, 3: HATE}), 1, 2, 4)
    assert red > 4.5 > 1.5 > blue
    assert panned < red - 0.5
