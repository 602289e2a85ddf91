"""Statistics of an experiment that stay valid however often they are looked at.

The interval is an asymptotic confidence sequence with a normal mixture boundary (Waudby-Smith,
Arbour, Sinha, Kennedy and Ramdas 2024, "Time-uniform central limit theory and asymptotic confidence
sequences"). It holds every ratio of two rates whose score statistic z has

    z² < (1 + 1/r) (log(1 + r) + 2 log(1/alpha)),    r = SPREAD² * information.

The score statistic, unlike Wald's, stays sound with few conversions or none. The check of the split
is the Dirichlet-multinomial test of Lindon and Malek 2022, "Anytime-valid inference for multinomial
count data".

Arrays have the variants on their last axis, so that many experiments can go through at once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from app.domain.arrays import Bools, Floats, Int64s

ALPHA = 0.05
# The mixture's standard deviation, as a log ratio. Any value is valid, and lifts of about this size
# are found soonest.
SPREAD = 0.15
# A warning casts doubt on the whole experiment, so it has to be rarely wrong.
SPLIT_ALPHA = 0.001
# The Dirichlet prior's weight, in users: it expects a faulty split to be off by a few points.
SPLIT_PRIOR = 100
# The usual rule of thumb. With fewer, the rates are too rough to plan from.
LEAST_CONVERSIONS = 10
# With no larger difference in sight, the users needed are those for this one.
PLANNED_LIFT = 0.05
NO_WINNER = -1
# Bounds are sought within this log ratio, to about ten digits.
_WIDEST, _HALVINGS = 30.0, 40


@dataclass(frozen=True)
class Comparison:
    """Each variant against the control. A lift with nothing to go on is NaN or infinite."""

    lift: Floats
    low: Floats
    high: Floats
    winner: Int64s


def compare(
    users: ArrayLike, converted: ArrayLike, control: int, *, lower_wins: bool = False
) -> Comparison:
    """The best of the variants that beat the control wins. The control must beat them all."""
    n, x = np.asarray(users, float), np.asarray(converted, float)
    n0, x0 = n[..., [control]], x[..., [control]]
    is_control = np.arange(n.shape[-1]) == control
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (x / n) / (x0 / n0)
        limit = _boundary(_information(n, x, n0, x0), n.shape[-1])
        ends = []
        for side in (-_WIDEST, _WIDEST):
            inside, outside = np.log(ratio).clip(-_WIDEST, _WIDEST), np.full_like(ratio, side)
            for _ in range(_HALVINGS):
                middle = (inside + outside) / 2
                rejected = _score(np.exp(middle), n, x, n0, x0) >= limit
                inside = np.where(rejected, inside, middle)
                outside = np.where(rejected, middle, outside)
            ends.append(np.where(outside == side, np.expm1(side * np.inf), np.expm1(outside)))
        low, high = ends
        better, worse = (high < 0, low > 0) if lower_wins else (low > 0, high < 0)
        best = np.where(better, -x / n if lower_wins else x / n, -np.inf).argmax(-1)
    otherwise = np.where((worse | is_control).all(-1), control, NO_WINNER)
    return Comparison(ratio - 1, low, high, np.where(better.any(-1), best, otherwise))


def users_needed(users: ArrayLike, converted: ArrayLike, control: int) -> float | None:
    """For one undecided experiment: how many more, in all, until its leading challenger is decided.

    That is at the present rates, so it is a rough guide. None while there is nothing to go on.
    """
    n, x = np.asarray(users, float), np.asarray(converted, float)
    if not n.all():
        return None
    leader = int(np.where(np.arange(len(n)) == control, -1, x / n).argmax())
    pair = [leader, control]
    if not LEAST_CONVERSIONS <= x[pair].sum() < n[pair].sum():
        return None
    counts = n[leader], x[leader], n[control], x[control]
    variance, information = _variance(*counts), _information(*counts)
    seen = _score(np.float64(1), *counts)
    # Once that lift is nearly ruled out, it is one of half the interval's reach.
    planned = min(np.log1p(PLANNED_LIFT) ** 2 / variance, _boundary(information, len(n)) / 4)
    growth = 1.05 ** np.arange(1, 600)
    enough = growth * max(seen, planned) >= _boundary(information * growth, len(n))
    return float(n.sum() * (growth[enough.argmax()] - 1))


def is_split_off(users: ArrayLike, shares: ArrayLike) -> Bools:
    """Whether the users are not divided as the shares say: a sample ratio mismatch."""
    n, expected = np.asarray(users, float), np.asarray(shares, float)
    prior = SPLIT_PRIOR * expected
    mixture = (gammaln(prior + n) - gammaln(prior)).sum(-1)
    mixture += gammaln(SPLIT_PRIOR) - gammaln(SPLIT_PRIOR + n.sum(-1))
    return np.asarray(mixture - n @ np.log(expected) >= -np.log(SPLIT_ALPHA))


def _variance(n: Floats, x: Floats, n0: Floats, x0: Floats) -> Floats:
    """Of the log ratio, if the two rates are the same."""
    pooled = (x + x0) / (n + n0)
    return (1 - pooled) / pooled * (1 / n + 1 / n0)


def _information(n: Floats, x: Floats, n0: Floats, x0: Floats) -> Floats:
    """1 / Var(log ratio), but no more than at a rate of a half.

    Near a rate of 1 a few users would pass for many, long before z is close to normal.
    """
    return 1 / np.maximum(_variance(n, x, n0, x0), 1 / n + 1 / n0)


def _boundary(information: Floats, variants: int) -> Floats:
    """The comparisons with the control share ALPHA equally, as Bonferroni has it."""
    r = SPREAD**2 * information
    return np.asarray((1 + 1 / r) * (np.log1p(r) + 2 * np.log((variants - 1) / ALPHA)))


def _score(ratio: Floats | np.float64, n: Floats, x: Floats, n0: Floats, x0: Floats) -> Floats:
    """z², with the variance at the likeliest two rates that have this ratio."""
    b = ratio * (n + x0) + x + n0
    root = np.sqrt(np.maximum(b**2 - 4 * ratio * (n + n0) * (x + x0), 0))
    p0 = 2 * (x + x0) / (b + root)
    p = ratio * p0
    variance = p * (1 - p) / n + ratio**2 * p0 * (1 - p0) / n0
    return np.asarray((x / n - ratio * x0 / n0) ** 2 / variance)
