"""Similar items: those that the tables link to an item, the more so if their traits agree."""

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.engine.fitted import Fitted
from app.engine.rating.embeddings import unit_rows
from app.engine.sources import neighbours

# Being loved by the same people counts most. Having only been rated by them is no likeness, so
# the table of co-rated items is left out.
SHARES = {neighbours.CO_LIKED: 0.55, neighbours.WALK: 0.3, neighbours.NEAR: 0.15}
# What is left of a link between items with nothing else in common, such as a niche film and a hit.
UNRELATED = 0.2


def similarities(fitted: Fitted, item: int) -> tuple[Int32s, Floats]:
    """The item's neighbours, with scores above 0 and up to 1."""
    starts, linked, strengths = fitted.table
    if item + 1 >= starts.shape[1]:
        return np.zeros(0, np.int32), np.zeros(0)
    spans = [slice(starts[table, item], starts[table, item + 1]) for table in SHARES]
    parts = [
        strengths[span] * (share / np.abs(strengths[span]).max(initial=1e-12))
        for span, share in zip(spans, SHARES.values(), strict=True)
    ]
    others, places = np.unique(
        np.concatenate([linked[span] for span in spans]), return_inverse=True
    )
    scores = np.bincount(places, np.concatenate(parts), len(others)).astype(np.float64)
    slots, traits = fitted.factors.slots, fitted.factors.traits
    if len(slots) and slots[item]:
        cosines = unit_rows(traits[slots[others]]) @ unit_rows(traits[slots[[item]]])[0]
        scores *= UNRELATED + (1 - UNRELATED) * cosines.clip(0, 1)
    return others[scores > 0].astype(np.int32), scores[scores > 0]
