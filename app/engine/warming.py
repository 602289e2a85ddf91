"""Compiling every kernel before the first request."""

import numpy as np

from app.domain.rows import RatingRows
from app.domain.scale import DEFAULT_SCALE
from app.engine.auto import Auto
from app.engine.data.interaction_log import newest
from app.engine.data.interactions import select_largest
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit
from app.engine.ranking.validation import Trial


def warm_up() -> None:
    """Run every kernel on a tiny site."""
    scale, size = DEFAULT_SCALE, 8
    users, items = np.divmod(np.arange(size * size), size)
    values = np.where((users + items) % 3, scale.high, scale.low)
    rows = RatingRows.of(users, items, values, np.arange(len(users)))
    edit = Ratings.build(rows[:-2]).apply(rows[-2:-1])
    ratings = edit.after
    Trial.choose(ratings, scale, newest(ratings, size * size)).remaining()
    auto = Auto.start(edit.before, scale, fit(edit.before, scale, Fitted.empty())).after(edit)
    profile, keys = ratings.profile(size - 1), np.arange(size, dtype=np.int32)
    allowed = np.ones(size, np.bool_)
    auto.rank(ratings, profile, allowed, keys, 2 * size)
    auto.predict(ratings, profile, keys)
    auto.explainer(profile)(size - 1)
    auto.similar(ratings, 0, allowed, keys, size)
    select_largest(np.ones(size, np.float32), keys)
