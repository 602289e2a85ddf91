"""Steps on a tiny site that between them call every kernel, which loads or compiles it.

`service/compiling` shares the steps out among processes, so each stands alone and can be run again.
After the very first, the longest of a stage comes first.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from app.domain.changes import Changes, LogPosition
from app.domain.events import EventRows
from app.domain.filter_syntax import parse_filter
from app.domain.items import ItemRecord
from app.domain.rows import RatingRows
from app.domain.scale import DEFAULT_SCALE
from app.engine.data.catalogue import Catalogue
from app.engine.data.interactions import newest
from app.engine.data.ratings import Ratings
from app.engine.fitting import refresh
from app.engine.model import Model
from app.engine.pipeline import recommend
from app.engine.query import Boost, ListQuery, Seen
from app.engine.ranking.validation import ValidationSplit
from app.engine.rating import FORMULAS
from app.engine.rating.tables import CELL_BYTES, DeviationTable, Layout, Tables
from app.engine.text.index import Texts
from app.engine.text.search import likeness
from app.engine.text.tables import NO_TEXT_TABLES

_SIZE, _FLOOD = 8, 600
_USERS, _ITEMS = np.divmod(np.arange(_SIZE * _SIZE), _SIZE)
_VALUES = np.where((_USERS + _ITEMS) % 3, DEFAULT_SCALE.high, DEFAULT_SCALE.low)
_ROWS = RatingRows.of(_USERS, _ITEMS, _VALUES, np.arange(len(_USERS)))
_EVENTS = EventRows.of(_ROWS.users, _ROWS.items, _ROWS.users % 2, _ROWS.times, _ROWS.users % 2)
_NOTHING = Changes(LogPosition(0, 0), DEFAULT_SCALE)
# Who has yet to rate a few items.
_LAST_USER = str(_SIZE - 1)


def _records(*categories: str) -> dict[int, ItemRecord]:
    return {
        key: ItemRecord(key, str(key), categories=categories, listed=True) for key in range(_SIZE)
    }


def _loaded(*categories: str) -> Model:
    """A category is text, so with none it needs none of those kernels."""
    users: dict[int, str | None] = {key: str(key) for key in range(_SIZE)}
    everything = replace(_NOTHING, users=users, items=_records(*categories), ratings=_ROWS[:-3])
    return Model.load(everything, Tables(0))


def _refreshed(model: Model) -> Model:
    return model.refitted(refresh(model))


def _with_events(model: Model) -> Model:
    changes = replace(_NOTHING, event_types={0: "view", 1: "purchase"})
    model = model.after(replace(changes, events=_EVENTS[:-4]))
    return model.after(replace(changes, events=_EVENTS[-4:-3]))


def _load_ratings() -> None:
    ratings = Ratings.build(_ROWS)
    ValidationSplit.choose(ratings, DEFAULT_SCALE, newest(ratings, len(_ROWS))).remaining()
    model = _refreshed(_loaded())
    # For writing a snapshot, and for catching up from one.
    next(model.after(replace(_NOTHING, ratings=_ROWS[-3:-2])).ratings.chunks())


def _list_before_a_fit() -> None:
    recommend(_loaded(), ListQuery(user_id=_LAST_USER))


def _list_by_ratings() -> None:
    model = _refreshed(_loaded())
    recommend(model, ListQuery(user_id=_LAST_USER))
    recommend(model, _ruled())


def _read_text() -> None:
    catalogue = Catalogue().updated(_records("all"))
    texts = Texts.of(NO_TEXT_TABLES, catalogue).refreshed(catalogue)
    likeness(texts.index, _ROWS.items[:1], _ROWS.items[:1])  # As the fit of a larger site does.


def _list_by_text() -> None:
    model = _refreshed(_loaded("all"))
    recommend(model, ListQuery(user_id=_LAST_USER))
    recommend(model, ListQuery(user_id=_LAST_USER, candidates=["1"], category=["all"]))


def _change_events() -> None:
    # The many items of one day are a flood.
    day = EventRows.of(0, np.arange(_FLOOD), 0, 1)
    items = {key: ItemRecord(key, str(key)) for key in range(_SIZE, _FLOOD)}
    _with_events(_loaded()).after(replace(_NOTHING, items=items, events=day)).restarted()


def _fit_everything() -> None:
    _refreshed(_loaded("all"))
    _refreshed(_with_events(_loaded("all")))


def _list_by_events() -> None:
    for categories in ((), ("all",)):
        model, own = _refreshed(_with_events(_loaded(*categories))), partial(ListQuery, user_id="0")
        recommend(model, own(seen=Seen.ONLY, include_rated=True, goal="purchase"))
        recommend(model, own(cart=["0"], seen=Seen.INCLUDE, include_rated=True))
        recommend(model, _ruled())


def _ruled() -> ListQuery:
    ruled = ListQuery(user_id="0", include_rated=True, pin=["1"], max_per={"category": 2}, new=1)
    ruled.filters = [parse_filter('category = "all" OR item_id != 3')]
    ruled.boosts = [Boost(parse_filter("item_id = 5"), 2.0)]
    return ruled


def _filter_before_a_fit() -> None:
    recommend(_loaded(), _ruled())
    recommend(_loaded(), ListQuery(user_id=_LAST_USER, candidates=["1"]))


def _find_similar() -> None:
    model = _refreshed(_loaded("all"))
    recommend(model, ListQuery(user_id=_LAST_USER, explain=True))
    recommend(model, ListQuery(similar_to="0", candidates=["1"], category=["all"]))
    unlinked = {_SIZE: ItemRecord(_SIZE, "new", "title", listed=True)}
    rating = replace(_ROWS[:1], items=_ROWS.items[:1] + _SIZE)
    later = model.after(replace(_NOTHING, items=unlinked, ratings=rating))
    recommend(later, ListQuery(similar_to="new"))


def _use_formula(name: str, cell_bytes: int) -> None:
    users, items = np.divmod(np.arange(9), 3)
    before = Ratings.build(RatingRows.of(users, items, 1_000 + 1_000 * items, users))
    ratings = before.apply(RatingRows.of([3, 3], [3, 4], [1_000, 2_000], [3, 3])).after
    ratings.rows()
    everything, formula = np.arange(ratings.n_items, dtype=np.int32), FORMULAS[name]
    tables = Tables(0, DeviationTable(before, Layout(everything[:2], 2, 1_000, cell_bytes)))
    # User 0 shares many raters, so the second hop goes by item; user 3's goes by user.
    for profile in map(ratings.profile, (0, 3)):
        formula.scores(ratings, tables, profile, everything)
        formula.terms(ratings, tables, profile, 0).value(profile)
    # Only a profile that reaches much of the matrix is folded by user.
    formula.scores(before, Tables(0), before.profile(0), everything[:0])


STAGES: tuple[tuple[Callable[[], None], ...], ...] = (
    # All that loads and writes need, and the default lists of a site that has only ratings.
    (
        _load_ratings,  # They are loaded and fitted while the others compile.
        _list_before_a_fit,
        _list_by_ratings,
        _change_events,
        _read_text,
        _fit_everything,
        _filter_before_a_fit,
    ),
    # The default lists of any site.
    (_list_by_text, _list_by_events),
    (
        _find_similar,
        *(partial(_use_formula, name, size) for size in CELL_BYTES for name in FORMULAS),
    ),
)


def stages_needed(model: Model) -> int:
    """For its default lists."""
    return 1 if model.texts.is_empty and not model.events.count else 2
