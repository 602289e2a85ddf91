"""The named algorithms, straight from their definitions: plain, exact and slow.

`ratings` maps users to their {item: Fraction}, and `own` is the profile to predict for.
Each formula gives None where there is no evidence.
"""

from fractions import Fraction
from math import sqrt


def mean(values):
    values = list(values)
    return sum(values) / Fraction(len(values))


def side(profile, item):
    distance = profile[item] - mean(profile.values())
    return (distance > 0) - (distance < 0)


def differences(ratings, j, i, on_side=None):
    return [
        rated[j] - rated[i]
        for rated in ratings.values()
        if i in rated and j in rated
        if on_side is None or side(rated, i) == side(rated, j) == on_side != 0
    ]


def slope_one(ratings, own, j):
    deviations = [mean(d) for i in own if i != j and (d := differences(ratings, j, i))]
    return mean(own.values()) + mean(deviations) if deviations else None


def weighted_slope_one(ratings, own, j):
    terms = [d + own[i] for i in own if i != j for d in differences(ratings, j, i)]
    return mean(terms) if terms else None


def bipolar_slope_one(ratings, own, j):
    terms = [d + own[i] for i in own if i != j for d in differences(ratings, j, i, side(own, i))]
    return mean(terms) if terms else None


def cosine(ratings, j, i):
    def centred(item):
        column = {user: rated[item] for user, rated in ratings.items() if item in rated}
        return {user: value - mean(column.values()) for user, value in column.items()}

    a, b = centred(j), centred(i)
    norms = sqrt(sum(x * x for x in a.values()) * sum(x * x for x in b.values()))
    return sum(a[user] * b[user] for user in a if user in b) / norms if norms else 0


def item_cosine(ratings, own, j):
    if not any(differences(ratings, j, i) for i in own):
        return None
    own_mean = mean(own.values())
    return own_mean + sum(cosine(ratings, j, i) * (own[i] - own_mean) for i in own) / len(own)


FORMULAS = {f.__name__: f for f in (slope_one, weighted_slope_one, bipolar_slope_one, item_cosine)}
