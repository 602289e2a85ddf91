"""A refresh: tune the rankers on a validation split, then build the tables from everything."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.domain import times
from app.domain.arrays import Int32s, keys_of
from app.domain.rows import NO_ROWS
from app.domain.scale import Scale
from app.engine.data.activity import Activity
from app.engine.data.columns import padded
from app.engine.data.events import Events
from app.engine.data.floods import NO_LIMIT
from app.engine.data.interactions import newest
from app.engine.data.live_start import LiveStart, Statistics
from app.engine.data.ratings import Ratings
from app.engine.data.timeline import Timeline
from app.engine.data.user_events import UserEvents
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
from app.engine.text.index import Texts

# With fewer events for each rating, they would give few cases, so the ratings tune the ranker.
LEAST_EVENT_SHARE = 0.05
# The most events that tuning reads: of one user, and in all (a sixteenth of the default memory).
LONGEST_RECALLED, MOST_RECALLED = 2_000, 500_000
_UNTUNED_ON_EVENTS = UNTUNED._replace(event_ranking=EventRanking())


# The whole histories of these users, some of whose events have left the memory.
type Recall = Callable[[Sequence[int]], Mapping[int, UserEvents]]


def refresh(
    model: Model, recall: Recall | None = None, *, tune: bool = True, reread: bool = True
) -> Refresh:
    """Deterministic. Without `tune`, the previous rankers are kept.

    Without `reread`, the text keeps its tables even if they are stale.
    """
    texts, previous = model.refreshed_texts() if reread else model.texts, model.fitted
    if previous.shape.text != (texts.described > 0):
        # Its rankers have other features.
        learned = previous.event_ranking and EventRanking()
        previous = replace(previous, **UNTUNED._replace(event_ranking=learned)._asdict())
    statistics = Statistics.of(model.ratings, model.events, model.scale)
    fitted = replace(_fit(model, statistics, previous, texts, recall, tune=tune), text=texts.tables)
    fitted = replace(fitted, text_trust=text_trust(fitted, texts.index))
    start = LiveStart.of(model.ratings, model.events, statistics)
    return Refresh(fitted, start, model.mark, times.now())


def _fit(
    model: Model,
    statistics: Statistics,
    previous: Fitted,
    texts: Texts,
    recall: Recall | None,
    *,
    tune: bool,
) -> Fitted:
    ratings, events, scale = model.ratings, model.events, model.scale
    if not events.count:
        timed, tuned = _tuned_on_ratings(ratings, scale, previous, texts, tune=tune)
        lists, means = (ratings.by_user, ratings.by_item), ItemMeans.of(ratings, scale)
        history = newest(ratings, HISTORY) if timed else NO_ROWS
        fitted = build_tables(*lists, history, means, statistics.scale, timed=timed)
        return replace(fitted, **tuned._asdict())
    ratings, events, keys = _without_absent_users(ratings, events)
    timeline = Timeline.of(events, statistics.flood_limit)
    reading = Activity.of(ratings, events, statistics.scale, NO_LIMIT)
    if timeline.size < LEAST_EVENT_SHARE * ratings.count and previous.event_ranking is None:
        timed, tuned = _tuned_on_ratings(ratings, scale, previous, texts, tune=tune)
    elif tune:
        split = EventSplit.choose(ratings, timeline, reading, events.type_names, scale)
        histories = _recalled(split, model.events, keys, recall) if recall else {}
        split = replace(split, texts=texts, histories=histories, older=statistics.older)
        timed, tuned = _tuned_on_events(split, previous)
        del split, histories
    elif previous.event_ranking and previous.ranker:
        timed, tuned = previous.timed, Tuned.of(previous)
    else:
        size, last_times = to_set_aside(ratings, timeline)
        timed, tuned = size < FEWEST_CASES or can_replay(last_times, size), _UNTUNED_ON_EVENTS
    fitted = build_event_tables(ratings, timeline, reading, scale, timed=timed)
    return replace(fitted, **tuned._asdict())


def _without_absent_users(ratings: Ratings, events: Events) -> tuple[Ratings, Events, Int32s]:
    """With the others numbered anew, where most have nothing in memory. No table names a user.

    It also gives the key that each number stands for.
    """
    lists = events.by_user
    present = keys_of((ratings.by_user.size > 0) | (padded(lists.size, ratings.n_users) > 0))
    if 2 * len(present) > ratings.n_users or ratings.count > events.held:
        return ratings, events, np.arange(ratings.n_users, dtype=np.int32)
    rows, known = ratings.rows(), present[present < len(lists.size)]
    rows = replace(rows, users=present.searchsorted(rows.users).astype(np.int32))
    lists = lists._replace(start=lists.start[known], size=lists.size[known])
    ratings = Ratings.build(rows, len(present), ratings.n_items)
    return ratings, replace(events, by_user=lists), present


def _recalled(
    split: EventSplit, stored: Events, keys: Int32s, recall: Recall
) -> dict[int, UserEvents]:
    """Lists are served from whole histories, so the ranker must learn from such.

    Memory alone would show it nobody who comes back after a long time.
    """
    if not split.timed or stored.held == stored.count:
        return {}
    numbers, room = dict[int, int](), MOST_RECALLED
    for number in split.askers.tolist():
        key = keys.item(number)
        if stored.lacks(key) and (size := stored.stored_for(key)) <= min(room, LONGEST_RECALLED):
            numbers[key], room = number, room - size
    recalled = recall(list(numbers)) if numbers else {}
    return {numbers[key]: whole for key, whole in recalled.items()}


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
