"""Similar items: those that the tables link to an item, the more so if their traits agree."""

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.domain.scale import Scale
from app.engine.auto import neighbours
from app.engine.auto.fitted import Fitted
from app.engine.ratings import Ratings

SHARES = {
    neighbours.CO_RATED: 0.2,
    neighbours.CO_LIKED: 0.4,
    neighbours.WALK: 0.3,
    neighbours.NEAR: 0.1,
}


def similarities(
    fitted: Fitted, ratings: Ratings, scale: Scale, item: int
) -> tuple[Int32s, Floats]:
    """The item's neighbours, with scores from 0 to 1."""
    starts, linked, strengths = fitted.table
    if item + 1 >= starts.shape[1]:
        return np.zeros(0, np.int32), np.zeros(0)
    spans = [slice(starts[table, item], starts[table, item + 1]) for table in SHARES]
    parts = [
        strengths[span] * (share / strengths[span].max(initial=1e-12))
        for span, share in zip(spans, SHARES.values(), strict=True)
    ]
    others, places = np.unique(
        np.concatenate([linked[span] for span in spans]), return_inverse=True
    )
    scores = np.bincount(places, np.concatenate(parts), len(others)).astype(np.float64)
    return others[scores > 0].astype(np.int32), scores[scores > 0]
