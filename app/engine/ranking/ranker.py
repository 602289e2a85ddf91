"""The blend: a linear score plus one small hidden layer, over features and context."""

from typing import NamedTuple

import numpy as np

from app.engine.compiled import kernel, vectorised
from app.engine.data.interactions import Singles
from app.engine.ranking.features import CONTEXT, FEATURES, PREDICTED, SUM

# Untuned, a list goes by the sum of the signals and leans towards what the user would rate well.
# A stronger lean lost nDCG on validation splits.
DEFAULT_SUM = 2.0
DEFAULT_PREDICTED = 3.0


class Blend(NamedTuple):
    """`limits` holds the least and the most of each context entry that the fit saw."""

    linear: Singles
    from_features: Singles
    from_context: Singles
    offsets: Singles
    output: Singles
    limits: Singles

    @classmethod
    def default(cls) -> "Blend":
        linear = np.zeros(FEATURES, np.float32)
        linear[SUM], linear[PREDICTED] = DEFAULT_SUM, DEFAULT_PREDICTED
        shapes = (0, FEATURES), (0, CONTEXT), 0, 0, (2, CONTEXT)
        return cls(linear, *(np.zeros(shape, np.float32) for shape in shapes))

    @property
    def tuned(self) -> bool:
        return len(self.output) > 0


@vectorised
@kernel
def logits(blend: Blend, features: Singles, context: Singles) -> Singles:
    """One for each column of `features`."""
    size = features.shape[1]
    scores, unit = np.zeros(size, np.float32), np.empty(size, np.float32)
    for feature in range(FEATURES):
        for at in range(size):
            scores[at] += blend.linear[feature] * features[feature, at]
    for hidden in range(len(blend.output)):
        offset = blend.offsets[hidden]
        for entry in range(CONTEXT):
            seen = min(max(context[entry], blend.limits[0, entry]), blend.limits[1, entry])
            offset += blend.from_context[hidden, entry] * seen
        for at in range(size):
            unit[at] = offset
        for feature in range(FEATURES):
            weight = blend.from_features[hidden, feature]
            for at in range(size):
                unit[at] += weight * features[feature, at]
        weight = blend.output[hidden]
        for at in range(size):
            scores[at] += weight * max(unit[at], np.float32(0))
    return scores
