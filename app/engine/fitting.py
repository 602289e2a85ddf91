"""A refresh: tune the rankers on a validation split, then build the tables from everything."""

from dataclasses import replace

import numpy as np

from app.domain import times
from app.domain.arrays import keys_of
from app.domain.rows import NO_ROWS
from app.domain.scale import Scale
from app.engine.data.activity import Activity
from app.engine.data.columns import padded
from app.engine.data.events import Events
from app.engine.data.floods import NO_LIMIT
from app.engine.data.interactions import newest, scale_in_use
from app.engine.data.live_start import LiveStart, settings_for
from app.engine.data.ratings import Ratings
from app.engine.data.timeline import Timeline
from app.engine.fitted import EventRanking, Fitted
from app.engine.model import Model
from app.engine.ranking import event_tuning, tuning
from app.engine.ranking.contest import UNTUNED, Tuned
from app.engine.ranking.event_validation import EventSplit, can_replay, to_set_aside
from app.engine.ranking.tables import HISTORY, build_event_tables, build_tables
from app.engine.ranking.text_trust import text_trust
from app.engine.ranking.training import FEWEST_CASES
from app.engine.ranking.validation import ValidationSplit
from app.engine.rating.factorisation import ItemMeans
from app.engine.refresh import Refresh
from app.engine.text.index import NO_TEXTS, Texts

# With fewer events for each rating, they would give few cases, so the ratings tune the ranker.
LEAST_EVENT_SHARE = 0.05
_UNTUNED_ON_EVENTS = UNTUNED._replace(event_ranking=EventRanking())


def refresh(model: Model, *, tune: bool = True, reread: bool = True) -> Refresh:
    """Without `reread`, the text keeps its tables even if they are stale."""
    data = model.ratings, model.events, model.scale
    fitted = fit(*data, model.fitted, model.refreshed_texts() if reread else model.texts, tune=tune)
    return Refresh(fitted, LiveStart.of(*data), model.mark, times.now())


def fit(
    ratings: Ratings,
    events: Events,
    scale: Scale,
    previous: Fitted,
    texts: Texts = NO_TEXTS,
    *,
    tune: bool = True,
) -> Fitted:
    """Deterministic. Without `tune`, the previous rankers are kept. `texts` brings its tables."""
    if previous.shape.text != (texts.described > 0):
        # Its rankers have other features.
        learned = previous.event_ranking and EventRanking()
        previous = replace(previous, **UNTUNED._replace(event_ranking=learned)._asdict())
    fitted = replace(_fit(ratings, events, scale, previous, texts, tune=tune), text=texts.tables)
    return replace(fitted, text_trust=text_trust(fitted, texts.index))


def _fit(
    ratings: Ratings, events: Events, scale: Scale, previous: Fitted, texts: Texts, *, tune: bool
) -> Fitted:
    if not events.count:
        timed, tuned = _tuned_on_ratings(ratings, scale, previous, texts, tune=tune)
        lists, means = (ratings.by_user, ratings.by_item), ItemMeans.of(ratings, scale)
        history = newest(ratings, HISTORY) if timed else NO_ROWS
        fitted = build_tables(*lists, history, means, scale_in_use(ratings, scale), timed=timed)
        return replace(fitted, **tuned._asdict())
    in_use, flood_limit = settings_for(ratings, events, scale)
    ratings, events = _without_absent_users(ratings, events)
    timeline = Timeline.of(events, flood_limit)
    reading = Activity.of(ratings, events, in_use, NO_LIMIT)
    if timeline.size < LEAST_EVENT_SHARE * ratings.count and previous.event_ranking is None:
        timed, tuned = _tuned_on_ratings(ratings, scale, previous, texts, tune=tune)
    elif tune:
        split = EventSplit.choose(ratings, timeline, reading, events.type_names, scale)
        timed, tuned = _tuned_on_events(replace(split, texts=texts), previous)
        del split
    elif previous.event_ranking and previous.ranker:
        timed, tuned = previous.timed, Tuned.of(previous)
    else:
        size, last_times = to_set_aside(ratings, timeline)
        timed, tuned = size < FEWEST_CASES or can_replay(last_times, size), _UNTUNED_ON_EVENTS
    fitted = build_event_tables(ratings, timeline, reading, scale, timed=timed)
    return replace(fitted, **tuned._asdict())


def _without_absent_users(ratings: Ratings, events: Events) -> tuple[Ratings, Events]:
    """With the others numbered anew, where most have nothing in memory. No table names a user."""
    lists = events.by_user
    present = keys_of((ratings.by_user.size > 0) | (padded(lists.size, ratings.n_users) > 0))
    if 2 * len(present) > ratings.n_users or ratings.count > events.held:
        return ratings, events
    rows, known = ratings.rows(), present[present < len(lists.size)]
    rows = replace(rows, users=present.searchsorted(rows.users).astype(np.int32))
    lists = lists._replace(start=lists.start[known], size=lists.size[known])
    return Ratings.build(rows, len(present), ratings.n_items), replace(events, by_user=lists)


def _tuned_on_ratings(
    ratings: Ratings, scale: Scale, previous: Fitted, texts: Texts, *, tune: bool
) -> tuple[bool, Tuned]:
    split = replace(ValidationSplit.choose(ratings, scale, newest(ratings, HISTORY)), texts=texts)
    kept = UNTUNED if previous.event_ranking else Tuned.of(previous)
    if not tune:
        unknown = kept.ranker is None
        return split.timed or len(split.aside) < FEWEST_CASES if unknown else previous.timed, kept
    if np.count_nonzero(split.liked) < FEWEST_CASES:
        return True, UNTUNED
    return split.timed, tuning.tune(split, kept.ranker if previous.timed == split.timed else None)


def _tuned_on_events(split: EventSplit, previous: Fitted) -> tuple[bool, Tuned]:
    if len(split.asked) < FEWEST_CASES:
        return split.timed or split.aside.size < FEWEST_CASES, _UNTUNED_ON_EVENTS
    return split.timed, event_tuning.tune(split, previous)
