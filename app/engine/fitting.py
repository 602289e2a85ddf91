"""A refresh: tune the ranker on a validation split, then build the tables from all ratings."""

from dataclasses import replace

import numpy as np

from app.domain.rows import NO_ROWS
from app.domain.scale import Scale
from app.engine.data.interactions import newest
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.ranking import tuning
from app.engine.ranking.tables import build_tables
from app.engine.ranking.tuning import FEWEST_CASES, UNTUNED, Tuned
from app.engine.ranking.validation import ValidationSplit
from app.engine.rating.factorisation import ItemMeans

# The tables of what comes next rest on this many of the newest ratings.
HISTORY = 2_000_000


def fit(ratings: Ratings, scale: Scale, previous: Fitted, *, tune: bool = True) -> Fitted:
    """Deterministic. Without `tune`, the previous ranker is kept."""
    history = newest(ratings, HISTORY)
    split = ValidationSplit.choose(ratings, scale, history)
    timed, tuned = previous.timed, Tuned(previous.ranker, previous.trend, previous.quality)
    if previous.ranker is None:
        timed = split.timed or len(split.aside) < FEWEST_CASES
    if tune and np.count_nonzero(split.liked) < FEWEST_CASES:
        timed, tuned = True, UNTUNED
    elif tune:
        timed = split.timed
        tuned = tuning.tune(split, previous.ranker if previous.timed == timed else None)
    lists, means = (ratings.by_user, ratings.by_item), ItemMeans.of(ratings, scale)
    history = history if timed else NO_ROWS
    fitted = build_tables(*lists, history, means, split.scale_in_use, timed=timed)
    return replace(fitted, **tuned._asdict())
