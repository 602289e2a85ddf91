"""Compiles every kernel, or loads it from the cache, so that no request has to."""

from functools import cache

import numpy as np

from app.domain.rows import RatingRows
from app.engine import warming
from app.engine.data.ratings import Ratings
from app.engine.data.user_ids import UserIds
from app.engine.rating import FORMULAS
from app.engine.rating.tables import CELL_BYTES, DeviationTable, Layout, Tables
from app.engine.selection import best


@cache
def warm_up() -> None:
    users, items = np.divmod(np.arange(9), 3)
    before = Ratings.build(RatingRows.of(users, items, 1_000 + 1_000 * items, users))
    ratings = before.apply(RatingRows.of([3, 3], [3, 4], [1_000, 2_000], [3, 3])).after
    ratings.rows()
    UserIds().learn({0: "user"})
    everything = np.arange(ratings.n_items, dtype=np.int32)
    wanted = np.ones(ratings.n_items, np.bool_)
    for cell_bytes in CELL_BYTES:
        tables = Tables(0, DeviationTable(before, Layout(everything[:2], 2, 1_000, cell_bytes)))
        for formula in FORMULAS.values():
            # User 0 shares many raters, so the second hop goes by item; user 3's goes by user.
            for user in (0, 3):
                scores = formula.scores(ratings, tables, ratings.profile(user), everything).values
                formula.terms(ratings, tables, ratings.profile(user), 0)
    best(scores, wanted, everything, 1)
    warming.warm_up()
