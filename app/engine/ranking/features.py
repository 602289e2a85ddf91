"""What the blend knows about each shortlisted item, and about the moment of the request."""

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.times import SECOND
from app.engine.compiled import kernel, vectorised
from app.engine.data.interactions import Singles
from app.engine.data.item_statistics import COUNT, item_bias
from app.engine.data.item_statistics import LIKES as LIKE_COUNT
from app.engine.ranking.candidates import (
    INTEREST,
    LIKES,
    RECENT,
    SIGNALS,
    WEIGHINGS,
    Reading,
)
from app.engine.rating.embeddings import TRAITS
from app.engine.rating.factorisation import Factors, predict_between
from app.engine.sources import transitions as sequels

# The rows of an item's features. The signals' logarithms come first.
N_SIGNALS = len(SIGNALS)
SUM, PREDICTED, RATERS, BIAS, LIKE_SHARE, RATERS_APART, BIAS_APART = range(N_SIGNALS, N_SIGNALS + 7)
# One row for each way to weigh the profile: the cosine between its traits and the item's.
LIKENESS = N_SIGNALS + 7
FEATURES = LIKENESS + WEIGHINGS
# The entries of the context. The signals' peaks come first.
SIZE, LIKED_SHARE, LIKED_LATELY, ABSENCE, PACE, STREAK, USUAL_RATERS, USUAL_BIAS = range(
    N_SIGNALS, N_SIGNALS + 8
)
CONTEXT = N_SIGNALS + 8
# A signal is linear below this share of its peak, and logarithmic above.
KNEE = 0.02


@vectorised
@kernel
def describe_profile(
    reading: Reading,
    factors: Factors,
    tallies: Singles,
    mean: float,
    now: int,
    items: Int32s,
    times: Int64s,
) -> tuple[Singles, Singles]:
    """The context, and the profile's traits as a unit vector for each weighing."""
    _, units, order, weights = reading
    context, leanings = np.zeros(CONTEXT, np.float32), np.zeros((WEIGHINGS, TRAITS), np.float32)
    for signal in range(len(units)):
        context[signal] = np.log(1e-3 + (1 / units[signal] if units[signal] else 0))
    likes = recent = 0.0
    for entry in range(len(items)):
        item = items[entry]
        traits = factors.traits[factors.slots[item] if item < len(factors.slots) else 0]
        for weighing in range(WEIGHINGS):
            weight, leaning = weights[weighing, entry], leanings[weighing]
            if weight != 0:
                for trait in range(len(traits)):
                    leaning[trait] += weight * traits[trait]
        likes += weights[LIKES, entry]
        weight = weights[RECENT if len(order) else INTEREST, entry]
        if weight != 0:
            recent += weight
            context[LIKED_LATELY] += weight * weights[LIKES, entry]
            context[USUAL_BIAS] += weight * item_bias(tallies, item, mean)
            context[USUAL_RATERS] += weight * _log(tallies[COUNT, item] + np.float32(1))
    for weighing in range(WEIGHINGS):
        square = 1e-24
        for trait in range(TRAITS):
            square += leanings[weighing, trait] ** 2
        for trait in range(TRAITS):
            leanings[weighing, trait] /= np.sqrt(square)
    context[SIZE], context[LIKED_SHARE] = np.log1p(len(items)), (likes + 1) / (len(items) + 2)
    for entry in (LIKED_LATELY, USUAL_BIAS, USUAL_RATERS):
        context[entry] /= max(recent, 1e-9)
    if len(order):
        last, streak = times[order[-1]], 1
        while streak < len(order) and last - times[order[-1 - streak]] < sequels.SITTING:
            streak += 1
        before = times[order[-min(4, len(order))]]
        context[ABSENCE] = np.log1p(max(now - last, 0) / SECOND)
        context[PACE] = np.log1p((last - before) / SECOND)
        context[STREAK] = np.log(streak)
    return context, leanings


@vectorised
@kernel
def describe_items(
    scaled: Singles,
    shares: Singles,
    person: Floats,
    context: Singles,
    leanings: Singles,
    factors: Factors,
    tallies: Singles,
    mean: float,
    items: Int32s,
) -> Singles:
    """A column of features for each item."""
    features = np.zeros((FEATURES, len(items)), np.float32)
    predicted = predict_between(factors, tallies, mean, person, items, 0.0, 1.0)
    for signal in range(N_SIGNALS):
        for at in range(len(items)):
            value = scaled[signal, at]
            size = _log(np.float32(1) + abs(value) * np.float32(1 / KNEE))
            features[signal, at] = size if value > 0 else -size
            features[SUM, at] += shares[signal] * value
    for at in range(len(items)):
        item = items[at]
        count, bias = tallies[COUNT, item], item_bias(tallies, item, mean)
        raters = _log(count + np.float32(1))
        features[PREDICTED, at], features[RATERS, at], features[BIAS, at] = (
            predicted[at],
            raters,
            bias,
        )
        features[LIKE_SHARE, at] = (tallies[LIKE_COUNT, item] + 1) / (count + 2)
        features[RATERS_APART, at] = abs(raters - context[USUAL_RATERS])
        features[BIAS_APART, at] = abs(bias - context[USUAL_BIAS])
        traits = factors.traits[factors.slots[item] if item < len(factors.slots) else 0]
        square = np.float32(1e-24)
        for trait in range(len(traits)):
            square += traits[trait] * traits[trait]
        for weighing in range(WEIGHINGS):
            product = np.float32(0)
            for trait in range(len(traits)):
                product += traits[trait] * leanings[weighing, trait]
            features[LIKENESS + weighing, at] = product / np.sqrt(square)
    return features


@vectorised
@kernel
def _log(value: np.float32) -> np.float32:
    """Near enough to the logarithm for a feature, and made of square roots, which vectorise."""
    root = np.sqrt(np.sqrt(np.sqrt(value)))
    return np.float32(np.float32(4) * (root - np.float32(1) / root))
