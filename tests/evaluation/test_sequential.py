"""Simulated experiments, each looked at 30 times, through the statistics that results use."""

import numpy as np
import pytest
from scipy.stats import norm

from app.evaluation.sequential import NO_WINNER, compare, is_split_off, users_needed

LOOKS = 30


def simulate(rates, users, shares=None, experiments=1_000):
    """Users and conversions so far, by experiment, look and variant. `users` are a variant's."""
    chance, shares = np.random.default_rng(14), shares or [1 / len(rates)] * len(rates)
    arrivals = chance.multinomial(users * len(rates) // LOOKS, shares, (experiments, LOOKS))
    return arrivals.cumsum(1), chance.binomial(arrivals, rates).cumsum(1)


@pytest.mark.parametrize(
    ("rates", "users", "shares"),
    [
        ([0.1, 0.1], 12_000, None),
        ([0.1] * 4, 12_000, None),
        ([0.01, 0.01], 3_000, [0.95, 0.05]),
        ([0.9, 0.9], 300, [0.1, 0.9]),
        ([0.99, 0.99], 3_000, [0.99, 0.01]),
        ([0.3, 0.3], 3_000_000, None),
    ],
)
def test_with_no_true_difference_at_most_one_in_twenty_ever_names_a_winner(rates, users, shares):
    winners = compare(*simulate(rates, users, shares), 0).winner
    wrong = (winners != NO_WINNER).any(1).mean()
    print(f"\n{rates}, {users:,} users a variant: {wrong:.1%} name a winner")
    assert wrong <= 0.05


def test_a_fixed_sample_test_fails_the_same_looks():
    n, x = simulate([0.1, 0.1], 12_000)
    rates = x / n
    z = np.diff(rates)[..., 0] / np.sqrt((rates * (1 - rates) / n).sum(-1))
    wrong = (abs(z) > norm.ppf(0.975)).any(1).mean()
    print(f"\nan ordinary test: {wrong:.1%} name a winner")
    assert wrong > 0.2


def test_a_rise_from_10_to_12_percent_is_found_and_always_inside_the_interval():
    found = compare(*simulate([0.1, 0.12], 12_000), 0)
    power = (found.winner[:, -1] == 1).mean()
    print(f"\n10% against 12%: {power:.1%} find it")
    assert power >= 0.9
    assert ((found.low[..., 1] < 0.2) & (found.high[..., 1] > 0.2)).all(1).mean() >= 0.95


@pytest.mark.parametrize(
    ("converted", "winner"),
    [
        ([0, 0, 0], NO_WINNER),
        ([1_000, 1_000, 1_000], NO_WINNER),
        ([0, 300, 0], 1),
        ([100, 300, 400], 2),
        ([300, 100, 290], NO_WINNER),
        ([300, 100, 0], 0),
    ],
)
def test_the_best_that_beats_the_control_wins_and_the_control_must_beat_all(converted, winner):
    assert compare([1_000] * 3, converted, 0).winner == winner


def test_for_a_goal_such_as_refunds_the_lower_rate_wins():
    assert compare([1_000] * 2, [300, 100], 0, lower_wins=True).winner == 1


def test_a_variant_with_no_users_decides_nothing():
    assert compare([500, 0], [400, 0], 0).winner == NO_WINNER
    assert users_needed([500, 0], [400, 0], 0) is users_needed([9, 9], [0, 0], 0) is None


def test_a_first_conversion_gives_no_estimate_of_the_users_needed():
    assert users_needed([2, 2], [1, 0], 0) is None


def test_the_users_needed_are_those_at_which_the_same_rates_decide():
    users, converted = np.array([1_000, 1_000]), np.array([100, 120])
    growth = 1 + users_needed(users, converted, 0) / users.sum()
    assert compare(users * growth, converted * growth, 0).winner == 1
    assert compare(users * growth * 0.9, converted * growth * 0.9, 0).winner == NO_WINNER
    assert users_needed(users, [100, 100], 0) > 10 * users.sum() * growth


def test_the_split_is_rarely_doubted_unless_a_variant_loses_users():
    sound, _ = simulate([0, 0], 12_000, [0.8, 0.2], experiments=5_000)
    assert is_split_off(sound, [0.8, 0.2]).any(1).mean() <= 0.001
    assert is_split_off(sound[:, -1] * [1, 0.85], [0.8, 0.2]).mean() > 0.99
