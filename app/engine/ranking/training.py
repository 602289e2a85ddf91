"""Fitting the ranker: softmax regression over each case's candidates, by Adam."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Bools, Int64s, Singles
from app.engine.ranking.features import Layout
from app.engine.ranking.ranker import Ranker, logits

# Twice the units and three times the passes gained nothing on validation splits.
HIDDEN = 32
BATCH = 32
PASSES = 10
FEWEST_STEPS = 300
STEP = 0.01
# The weight penalty is this much over the number of cases, so a small site gets a simple ranker.
# It was the best of 3, 10 and 30 on validation splits.
PENALTY = 30.0
# Fewer cases than this can neither fit a ranker nor tell two apart.
FEWEST_CASES = 200
_SEED = 1
# The spread of features is measured on this many cases.
_SAMPLE = 256


@dataclass(frozen=True, slots=True)
class Cases:
    """Candidates with known answers. `listed` marks the places in use, and `wanted` the answers.

    The features are in half precision, since they are the largest thing that a refresh holds.
    """

    features: NDArray[np.float16]
    contexts: Singles
    listed: Bools
    wanted: Bools

    @classmethod
    def with_room(cls, most: int, names: Layout, width: int) -> Cases:
        return cls(
            np.zeros((most, len(names.features), width), np.float16),
            np.zeros((most, len(names.context)), np.float32),
            np.zeros((most, width), np.bool_),
            np.zeros((most, width), np.bool_),
        )

    def put(self, case: int, features: Singles, context: Singles) -> None:
        places = slice(features.shape[1])
        self.features[case, :, places], self.contexts[case] = features, context
        self.listed[case, places] = True

    def logits(self, ranker: Ranker, case: int) -> Singles:
        return logits(ranker, self.features[case].astype(np.float32), self.contexts[case])


def train(
    cases: Cases, chosen: Int64s, start: Ranker | None = None, passes: int = PASSES
) -> Ranker:
    """On the chosen cases, each of which has an answer among its candidates.

    With a `start`, it learns only what to add to that, which takes fewer cases.
    """
    given = np.where(cases.listed, np.float32(0), np.float32(-np.inf))
    if start is not None:
        for case in chosen:
            given[case] += cases.logits(start, case)
    random = np.random.default_rng(_SEED)
    sample = random.permutation(chosen)[:_SAMPLE]
    centre, unit = _standard(cases.features[sample].transpose(0, 2, 1)[cases.listed[sample]])
    contexts = cases.contexts[chosen]
    context_centre, context_unit = _standard(contexts)

    shape = n_features, n_context = len(centre), len(context_centre)
    flat = np.zeros(n_features + HIDDEN * (n_features + n_context + 2), np.float32)
    linear, from_features, from_context, offsets, output = weights = _parts(flat, *shape)
    from_features[:] = random.normal(0, n_features**-0.5, from_features.shape)
    from_context[:] = random.normal(0, 0.3 * n_context**-0.5, from_context.shape)
    output[:] = random.normal(0, 0.05, HIDDEN)
    gradient, momentum, energy = np.zeros((3, len(flat)), np.float32)
    slopes = _parts(gradient, *shape)
    steps = max(FEWEST_STEPS, passes * len(chosen) // BATCH)
    queue = chosen[:0]
    for step in range(1, steps + 1):
        if len(queue) < BATCH:
            queue = random.permutation(chosen)
        batch, queue = queue[:BATCH], queue[BATCH:]
        features = (cases.features[batch].astype(np.float32) - centre[:, None]) * unit[:, None]
        context = (cases.contexts[batch] - context_centre) * context_unit
        _differentiate(weights, features, context, given[batch], cases.wanted[batch], slopes)
        gradient += PENALTY / len(chosen) * flat
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient * gradient - energy)
        rate = STEP * (1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        flat -= rate * momentum / (np.sqrt(energy) + 1e-8)
        # Unused weights shrink for ever, and denormals would slow every product.
        flat[np.abs(flat) < 1e-8] = 0

    from_features, from_context = from_features * unit, from_context * context_unit
    offsets = offsets - from_features @ centre - from_context @ context_centre
    limits = np.stack([contexts.min(axis=0), contexts.max(axis=0)])
    ranker = Ranker(linear * unit, from_features, from_context, offsets, output.copy(), limits)
    return start.plus(ranker) if start else ranker


def _standard(samples: Singles | NDArray[np.float16]) -> tuple[Singles, Singles]:
    """What to subtract from each column and multiply it by. A constant column is switched off."""
    precise = samples.astype(np.float64)
    spread = precise.std(axis=0)
    unit = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.02), 0)
    return precise.mean(axis=0).astype(np.float32), unit.astype(np.float32)


def _parts(flat: Singles, n_features: int, n_context: int) -> list[Singles]:
    """Views of the weights, in the order of a Ranker's fields."""
    parts = np.split(flat, np.cumsum([n_features, HIDDEN * n_features, HIDDEN * n_context, HIDDEN]))
    parts[1], parts[2] = parts[1].reshape(HIDDEN, -1), parts[2].reshape(HIDDEN, -1)
    return parts


def _differentiate(
    weights: list[Singles],
    features: Singles,
    context: Singles,
    given: Singles,
    wanted: Bools,
    slopes: list[Singles],
) -> None:
    """Write the gradient of the batch's mean cross-entropy into `slopes`."""
    linear, from_features, from_context, offsets, output = weights
    hidden = from_features @ features
    hidden += (context @ from_context.T + offsets)[:, :, None]
    np.maximum(hidden, 0, out=hidden)
    scores = given + linear @ features + output @ hidden
    chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    chances /= chances.sum(axis=1, keepdims=True)
    errors = (chances - wanted / wanted.sum(axis=1, keepdims=True, dtype=np.float32)) / len(scores)
    slopes[0][:] = (features @ errors[:, :, None]).sum(axis=0)[:, 0]
    slopes[4][:] = (hidden @ errors[:, :, None]).sum(axis=0)[:, 0]
    back = (hidden > 0) * errors[:, None, :]
    slopes[1][:] = (back @ features.transpose(0, 2, 1)).sum(axis=0) * output[:, None]
    per_case = back.sum(axis=2) * output
    slopes[2][:] = per_case.T @ context
    slopes[3][:] = per_case.sum(axis=0)
