"""The engine that serves, driven by keys instead of ids."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from app.domain.arrays import Floats, Int32s
from app.domain.rows import RatingRows
from app.engine.auto import Auto
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit
from app.engine.page import rank_by_formula
from app.engine.predictions import AUTO
from app.engine.ranking.gain import TOP
from app.engine.rating import FORMULAS
from app.engine.rating.baseline import baseline
from app.engine.rating.formula import estimate
from app.engine.rating.tables import Tables
from app.engine.selection import best
from app.evaluation.measures import NO_ITEM
from app.evaluation.splits import SEED, Split

POPULAR, TRENDING = "popular", "trending"
TABLE_BYTES = 256 * 2**20


class Engine:
    """It knows a split's training ratings, and whatever it is fed later."""

    def __init__(self, split: Split, algorithms: Sequence[str]) -> None:
        self.scale = split.scale
        self.ratings = Ratings.build(split.train, *split.shape)
        self._auto = Auto.start(self.ratings, self.scale, Fitted.empty())
        self._tables = Tables(TABLE_BYTES)
        self._algorithms = algorithms
        # Keys follow the order of the file, which could give away the answer to a tie.
        shuffle = np.random.default_rng(SEED).permutation
        self._id_rank = shuffle(self.ratings.n_items).astype(np.int32)

    def refresh(self, *, tune: bool) -> None:
        """Predictions do not depend on tuning."""
        if AUTO in self._algorithms:
            fitted = fit(self.ratings, self.scale, self._auto.fitted, tune=tune)
            self._auto = self._auto.refitted(fitted, self.ratings)
        if FORMULAS.keys() & self._algorithms:
            self._tables.rebuild(self.ratings)

    def feed(self, rows: RatingRows) -> None:
        if len(rows):
            edit = self.ratings.apply(rows)
            self.ratings, self._auto = edit.after, self._auto.after(edit)

    def recommend(self, algorithm: str, profile: Profile) -> Int32s:
        """TOP items, with default parameters."""
        ratings, auto, id_rank = self.ratings, self._auto, self._id_rank
        allowed = ratings.by_item.size > 0
        allowed[profile.items] = False
        if algorithm == AUTO:
            items = auto.rank(ratings, profile, allowed, id_rank, TOP)[0]
        elif algorithm in FORMULAS:
            score = partial(FORMULAS[algorithm].scores, ratings, self._tables, profile)
            items, _ = rank_by_formula(ratings, lambda w: score(w).values, allowed, id_rank, TOP)
        else:
            measure = auto.trending if algorithm == TRENDING else auto.popular
            items = best(measure(ratings), allowed, id_rank, TOP)
        return np.append(items, np.full(TOP - len(items), NO_ITEM, np.int32))

    def predict(self, algorithm: str, profile: Profile, items: Int32s) -> Floats:
        """What the service shows: the baseline where there is no evidence, held to the scale."""
        ratings, tables, scale = self.ratings, self._tables, self.scale
        if algorithm == AUTO:
            raw = self._auto.predict(ratings, profile, items)[0]
        else:
            raw = estimate(FORMULAS[algorithm], ratings, tables, profile, items).values
        if np.isnan(raw.sum()):
            raw = np.where(np.isnan(raw), baseline(ratings, scale, profile, items), raw)
        return np.minimum(np.maximum(raw, scale.minimum), scale.maximum)
