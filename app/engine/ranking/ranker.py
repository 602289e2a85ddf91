"""The ranker: a linear score plus one small hidden layer, over features and context."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Singles
from app.engine.compiled import kernel, vectorised


class Ranker(NamedTuple):
    """`limits` holds the least and the most of each context entry that the fit saw."""

    linear: Singles
    from_features: Singles
    from_context: Singles
    offsets: Singles
    output: Singles
    limits: Singles

    @classmethod
    def of(cls, weights: list[float]) -> Ranker:
        """With no hidden layer."""
        shapes = (0, 0), (0, 0), 0, 0, (2, 0)
        return cls(np.array(weights, np.float32), *(np.zeros(s, np.float32) for s in shapes))

    @property
    def trained(self) -> bool:
        return len(self.output) > 0

    def plus(self, other: Ranker) -> Ranker:
        """One that gives the sum of the two scores. `other` is trained."""
        if not self.trained:
            return other._replace(linear=self.linear + other.linear)
        units = map(np.concatenate, zip(self[1:5], other[1:5], strict=True))
        return Ranker._make((self.linear + other.linear, *units, self.limits))


@vectorised
@kernel
def logits(ranker: Ranker, features: Singles, context: Singles) -> Singles:
    """One for each column of `features`."""
    size = features.shape[1]
    scores, unit = np.zeros(size, np.float32), np.empty(size, np.float32)
    for feature in range(len(features)):
        weight = ranker.linear[feature]
        for at in range(size):
            scores[at] += weight * features[feature, at]
    for hidden in range(len(ranker.output)):
        offset = ranker.offsets[hidden]
        for entry in range(len(context)):
            seen = min(max(context[entry], ranker.limits[0, entry]), ranker.limits[1, entry])
            offset += ranker.from_context[hidden, entry] * seen
        for at in range(size):
            unit[at] = offset
        # Four features a pass, so that the unit's sums are loaded and stored a quarter as often.
        weights, fours = ranker.from_features[hidden], len(features) // 4 * 4
        for f in range(0, fours, 4):
            a, b, c, d = weights[f], weights[f + 1], weights[f + 2], weights[f + 3]
            for at in range(size):
                unit[at] += (a * features[f, at] + b * features[f + 1, at]) + (
                    c * features[f + 2, at] + d * features[f + 3, at]
                )
        for f in range(fours, len(features)):
            a = weights[f]
            for at in range(size):
                unit[at] += a * features[f, at]
        weight = ranker.output[hidden]
        for at in range(size):
            scores[at] += weight * max(unit[at], np.float32(0))
    return scores
