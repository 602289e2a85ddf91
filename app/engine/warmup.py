"""Compiles every kernel, or loads it from the cache, so that no request has to."""

from dataclasses import replace
from functools import cache

import numpy as np

from app.domain.changes import Changes, LogPosition
from app.domain.events import EventRows
from app.domain.filter_syntax import parse_filter
from app.domain.items import ItemRecord
from app.domain.rows import RatingRows
from app.domain.scale import DEFAULT_SCALE
from app.engine.data.interactions import newest
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit
from app.engine.model import Model
from app.engine.pipeline import recommend
from app.engine.query import Boost, ListQuery, Seen
from app.engine.ranking.validation import ValidationSplit
from app.engine.rating import FORMULAS
from app.engine.rating.tables import CELL_BYTES, DeviationTable, Layout, Tables
from app.engine.text.search import likeness


@cache
def warm_up() -> None:
    warm_up_lists()
    warm_up_formulas()


def warm_up_lists() -> None:
    """Load, fit, change and list a tiny site."""
    scale, size = DEFAULT_SCALE, 8
    users, items = np.divmod(np.arange(size * size), size)
    values = np.where((users + items) % 3, scale.high, scale.low)
    rows, mark = RatingRows.of(users, items, values, np.arange(len(users))), LogPosition(0, 0)
    names: dict[int, str | None] = {key: str(key) for key in range(size)}
    records = {
        key: ItemRecord(key, name, categories=("all",), listed=True) for key, name in names.items()
    }
    model = Model.load(
        Changes(mark, scale, names, records, {}, rows[:-3]), Tables(0), Fitted.empty()
    )
    model = _refreshed(model)
    model = model.after(Changes(mark, scale, ratings=rows[-3:-2]))
    ValidationSplit.choose(model.ratings, scale, newest(model.ratings, len(rows))).remaining()
    recommend(model, ListQuery(user_id=names[size - 1], explain=True))
    recommend(model, ListQuery(similar_to="0", candidates=["1"], category=["all"]))
    unlinked = {size: ItemRecord(size, "new", "title", listed=True)}
    later = model.after(
        Changes(mark, scale, items=unlinked, ratings=replace(rows[:1], items=rows.items[:1] + size))
    )
    recommend(later, ListQuery(similar_to="new"))
    likeness(model.texts.index, rows.items[:1], rows.items[:1])
    _warm_up_events(model, rows)


def _refreshed(model: Model) -> Model:
    fitted = fit(model.ratings, model.events, model.scale, model.fitted, model.refreshed_texts())
    return model.refitted(fitted, model, 0)


def _warm_up_events(model: Model, rows: RatingRows) -> None:
    events = EventRows.of(rows.users, rows.items, rows.users % 2, rows.times, rows.users % 2)
    changes = Changes(model.mark, model.scale, event_types={0: "view", 1: "purchase"})
    model = model.after(replace(changes, events=events[:-4]))
    model = model.after(replace(changes, events=events[-4:-3]))
    model = _refreshed(model)
    recommend(model, ListQuery(user_id="0", seen=Seen.ONLY, include_rated=True, goal="purchase"))
    recommend(model, ListQuery(user_id="0", cart=["0"], seen=Seen.INCLUDE, include_rated=True))
    ruled = ListQuery(user_id="0", include_rated=True, pin=["1"], max_per={"category": 2}, new=1)
    ruled.filters = [parse_filter('category = "all"')]
    ruled.boosts = [Boost(parse_filter("item_id = 5"), 2.0)]
    recommend(model, ruled)


def warm_up_formulas() -> None:
    users, items = np.divmod(np.arange(9), 3)
    before = Ratings.build(RatingRows.of(users, items, 1_000 + 1_000 * items, users))
    ratings = before.apply(RatingRows.of([3, 3], [3, 4], [1_000, 2_000], [3, 3])).after
    ratings.rows()
    everything = np.arange(ratings.n_items, dtype=np.int32)
    # Only a profile that reaches much of the matrix is folded by user.
    FORMULAS["bipolar_slope_one"].scores(before, Tables(0), before.profile(0), everything[:0])
    for cell_bytes in CELL_BYTES:
        tables = Tables(0, DeviationTable(before, Layout(everything[:2], 2, 1_000, cell_bytes)))
        for formula in FORMULAS.values():
            # User 0 shares many raters, so the second hop goes by item; user 3's goes by user.
            for user in (0, 3):
                formula.scores(ratings, tables, ratings.profile(user), everything)
                formula.terms(ratings, tables, ratings.profile(user), 0).value(
                    ratings.profile(user)
                )
