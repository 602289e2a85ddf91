"""Each kernel against a plain twin."""

from collections import defaultdict

import numpy as np
import pytest

from app.engine.data.interaction_log import Journal, newest
from app.engine.data.interactions import LIKED, select_largest
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.ranking import candidates as signals
from app.engine.ranking import training
from app.engine.ranking.features import CONTEXT, FEATURES
from app.engine.ranking.ranker import Blend, logits
from app.engine.rating import factorisation as factors
from app.engine.sources import ease
from app.engine.sources import rp3beta as walk
from app.engine.sources import transitions as sequels
from tests.engine.auto.sites import LOVE, SCALE, noise

ROWS = noise(700, users=40, items=30)
RATINGS = Ratings.build(ROWS)
LEVELS = np.full((40, 30), -1.0)
LEVELS[ROWS.users, ROWS.items] = (ROWS.values - SCALE.low) / (SCALE.high - SCALE.low)
INTEREST = np.clip(2.5 * LEVELS - 0.25, 0, 1)
COUNTS = RATINGS.by_item.size


def dense(starts, table):
    matrix = np.zeros((len(starts) - 1,) * 2)
    for item, row in enumerate(matrix):
        links = slice(starts[item], starts[item + 1])
        row[table.items[links]] = table.weights[links]
    return matrix


def assert_table(table, expected):
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(dense(table.starts, table), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("wanted", [0, 1, 7, 100, 600])
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_selection_equals_a_sort_even_with_ties(wanted, decimals):
    values = np.random.default_rng(0).normal(size=500).round(decimals).astype(np.float32)
    chosen = np.empty(wanted, np.int32)
    chosen = chosen[: select_largest(values, chosen)]
    assert len(set(chosen)) == len(chosen)
    assert sorted(values[chosen], reverse=True) == sorted(values[values > 0], reverse=True)[:wanted]


def test_blocked_inverse_equals_lapacks():
    sample = np.random.default_rng(0).normal(size=(400, 301))
    matrix = sample.T @ sample + 50 * np.eye(301)
    inverse = matrix.astype(np.float32)
    ease.invert(inverse)
    np.testing.assert_allclose(inverse, np.linalg.inv(matrix), atol=1e-7)


@pytest.mark.parametrize("lowest", [0.0, LIKED])
def test_ease_table_equals_the_formula(lowest):
    rated = (lowest <= LEVELS).astype(float)
    sizes = rated.sum(axis=1)
    weights = np.maximum(sizes, 1) ** -ease.USER_DISCOUNT
    gram = rated.T * (weights * sizes.sum() / (weights @ sizes)) @ rated
    inverse = np.linalg.inv(gram + np.diag(gram.diagonal() * ease.PENALTY_PER_RATER + ease.PENALTY))
    assert_table(ease.build(RATINGS.by_user, COUNTS, SCALE, lowest), -inverse / inverse.diagonal())


def test_walk_table_equals_the_formula():
    discounts = COUNTS**-walk.POPULARITY_DISCOUNT
    expected = INTEREST.T / RATINGS.by_user.size @ INTEREST * np.outer(discounts, discounts)
    assert_table(walk.build(RATINGS.by_user, RATINGS.by_item, SCALE), expected)


def test_sequel_table_equals_a_count_over_each_history():
    history, (steps, decay, backwards) = newest(RATINGS, 1_000), sequels.NEXT_REACH
    by_user, expected = defaultdict(list), np.zeros((30, 30))
    for user, item, _, time in zip(*history.columns, strict=True):
        for distance, (earlier, then) in enumerate(by_user[user][: -steps - 1 : -1]):
            weight = decay**distance * INTEREST[user, item] * INTEREST[user, earlier]
            weight *= 1 if time - then < sequels.SITTING else sequels.OTHER_SITTING
            expected[earlier, item] += weight
            expected[item, earlier] += weight * (backwards if time > then else 1)
        by_user[user].append((item, time))
    discounts = COUNTS**-sequels.POPULARITY_DISCOUNT
    table = sequels.build(Journal.of(history), COUNTS, SCALE, sequels.NEXT_REACH)
    assert_table(table, expected * np.outer(discounts, discounts))


def test_table_signals_are_the_weighted_profile_times_the_table(serial_site):
    auto, profile = serial_site.auto, serial_site.ratings.profile(4)
    table = auto.fitted.table
    reading = signals.read(table, auto.live, profile, timed=True)
    for signal, row, unit in zip(signals.SIGNALS, reading.values, reading.units, strict=True):
        if signal.table != signals.NOT_A_TABLE:
            links = dense(table.starts[signal.table], table)[profile.items]
            np.testing.assert_allclose(row, reading.weights[signal.weighing] @ links, atol=1e-5)
        assert np.delete(row, profile.items).max() * unit == pytest.approx(1)


def test_ratings_with_one_time_share_their_weight(serial_site):
    auto, fade = serial_site.auto, signals.FADES[0]
    items, times = np.arange(4, dtype=np.int32), np.array([5, 9, 1, 5])
    profile = Profile.of(items, np.full(4, LOVE, np.int32), times)
    weights = signals.read(auto.fitted.table, auto.live, profile, timed=True).weights
    shared = (fade + fade**2) / 2
    assert weights[signals.SITTING] == pytest.approx([shared, 1, fade**3, shared])


def test_posterior_equals_a_plain_solve():
    random, width = np.random.default_rng(0), factors.WIDTH
    vectors, variances = random.random((2, 50, width), np.float32)
    rows, targets = random.integers(50, size=600, dtype=np.int32), random.random(600, np.float32)
    precision, expected = np.eye(width) * 3 + 0.1, random.random(width)
    block, system = np.empty((width + 2, factors.CHUNK), np.float32), np.empty((width, width + 1))
    factors.solve(rows, targets, vectors, variances, precision, expected, block, system)
    design, doubt = vectors[rows].astype(float), variances[rows].sum(axis=0)
    design[:, factors.BIAS], doubt[factors.BIAS] = 1, 0
    covariance = np.linalg.inv(design.T @ design + np.diag(doubt) + precision)
    mean = covariance @ (design.T @ (targets - vectors[rows, factors.BIAS]) + precision @ expected)
    np.testing.assert_allclose(system, np.column_stack([covariance, mean]), atol=1e-5)


def plain_logits(weights, features, context):
    linear, from_features, from_context, offsets, output = weights
    hidden = from_features @ features + (from_context @ context + offsets)[:, None]
    return linear @ features + output @ np.maximum(hidden, 0)


def random_weights(random):
    return random.normal(0, 0.2, FEATURES + training.HIDDEN * (FEATURES + CONTEXT + 2))


def test_blend_equals_the_formula_with_the_context_held_to_what_it_saw():
    random = np.random.default_rng(0)
    weights = training._parts(random_weights(random).astype(np.float32))
    features, context = (
        random.random((FEATURES, 37), np.float32),
        random.random(CONTEXT, np.float32),
    )
    limits = np.repeat(np.float32([[0.2], [0.7]]), CONTEXT, axis=1)
    expected = plain_logits(weights, features, context.clip(0.2, 0.7))
    np.testing.assert_allclose(
        logits(Blend(*weights, limits), features, context), expected, atol=1e-5
    )


def test_gradient_equals_the_slope_of_the_loss():
    random = np.random.default_rng(0)
    flat, direction = random_weights(random), random_weights(random)
    features, contexts = random.normal(size=(3, FEATURES, 9)), random.normal(size=(3, CONTEXT))
    listed, wanted = np.tile(np.arange(9) < 7, (3, 1)), np.tile(np.arange(9) < 2, (3, 1))

    def loss(flat):
        weights = training._parts(flat)
        scores = np.array(
            [plain_logits(weights, *case)[:7] for case in zip(features, contexts, strict=True)]
        )
        return np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[:, :2].mean(axis=1))

    gradient = np.zeros_like(flat)
    training._differentiate(
        training._parts(flat), features, contexts, listed, wanted, training._parts(gradient)
    )
    slope = (loss(flat + 1e-6 * direction) - loss(flat - 1e-6 * direction)) / 2e-6
    assert gradient @ direction == pytest.approx(slope, rel=1e-4)
