"""Where the live signals start from: what a refresh has read in all ratings and events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s, keys_of
from app.domain.scale import Scale
from app.domain.times import DAY
from app.engine.data.activity import ANY_TYPE, EVER, Activity
from app.engine.data.event_types import priors
from app.engine.data.events import Events
from app.engine.data.floods import NO_LIMIT, flood_limit, flooding_day
from app.engine.data.interactions import (
    GONE,
    NO_INTERACTIONS,
    Adjacency,
    InteractionRows,
    newest,
    scale_in_use,
    strengths_of,
)
from app.engine.data.item_statistics import Totals
from app.engine.data.live import WINDOW, Start
from app.engine.data.ratings import Ratings
from app.engine.data.replay import RATINGS, user_day

# The events that have left the memory count as this many people at most. That ends an item's
# newness, and no stuck page can make a hit of it.
MOST_OLDER_PEOPLE = 8
EMPTY = Start(NO_INTERACTIONS, NO_INTERACTIONS.strengths, Totals.of_rows(NO_INTERACTIONS))
_NO_FLOODS: Int64s = np.empty(0, np.int64)


class Statistics(NamedTuple):
    """What both the fit and the live signals take from a pass over all that is in memory.

    `scale` gives strengths, and `older` counts each item's events that are only in the database.
    """

    scale: Scale
    flood_limit: int
    older: Int32s

    @classmethod
    def of(cls, ratings: Ratings, events: Events, scale: Scale) -> Statistics:
        """`scale` is the site's."""
        limit = flood_limit((ratings.by_user, events.by_user), ratings.n_items)
        return cls(scale_in_use(ratings, scale), limit, events.not_held())


@dataclass(frozen=True, eq=False)
class LiveStart:
    """`starts` has ANY_TYPE, and where the site has several kinds of interaction, each type.

    The totals leave out what the ratings add, which every instance knows. `scale` gives strengths.
    The other fields are those of `replay.Rules`.
    """

    scale: Scale
    starts: Mapping[int, Start]
    kinds: int = 0
    flood_limit: int = NO_LIMIT
    floods: Int64s = field(default_factory=_NO_FLOODS.copy)

    @classmethod
    def of(cls, ratings: Ratings, events: Events, statistics: Statistics) -> LiveStart:
        """This reads every rating, and every event in memory."""
        in_use, limit, older = statistics
        types = np.flatnonzero(events.type_counts * priors(events.type_names).worths).tolist()
        kinds = sum(1 << kind for kind in types) | bool(ratings.count) << RATINGS
        activity = Activity.of(ratings, events, in_use, limit)
        if events.count:
            starts = starts_of(activity, ratings, separate(types, ratings), older)
        else:
            rows, totals = newest(ratings, WINDOW), rating_totals(ratings, in_use)
            starts = {ANY_TYPE: Start.of_ratings(InteractionRows.of(rows, in_use), totals)}
        return cls(in_use, starts, kinds, limit, _floods_under_way(activity))

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, Any] = {
            f"{kind}.{place}": array
            for kind, (rows, rated, totals) in self.starts.items()
            for place, array in enumerate((*rows, rated, *totals))
        }
        facts = self.scale.low, self.scale.high, list(self.starts), self.kinds, self.flood_limit
        return arrays | {
            "facts": np.frombuffer(orjson.dumps(facts), np.uint8),
            "floods": self.floods,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> LiveStart:
        low, high, types, kinds, limit = orjson.loads(arrays["facts"].tobytes())
        starts = {}
        for kind in types:
            users, items, strengths, times, rated, *totals = (
                arrays[f"{kind}.{n}"] for n in range(8)
            )
            rows = InteractionRows(users, items, strengths, times)
            starts[kind] = Start(rows, rated, Totals._make(totals))
        return cls(Scale(low, high), starts, kinds, limit, arrays["floods"])


def separate(types: list[int], ratings: Ratings) -> list[int]:
    """Those that need signals of their own: none, where one type is all that the site has."""
    return types if len(types) + bool(ratings.count) > 1 else []


def rating_totals(ratings: Ratings, scale: Scale) -> Totals:
    return Totals.of(Adjacency.of(ratings.by_item, scale))


def starts_of(
    activity: Activity, ratings: Ratings, types: list[int], older: Int32s, until: int = EVER
) -> dict[int, Start]:
    """`ratings` are the activity's before `until`. `older` counts each item's further events."""
    scale, starts = Scale(activity.low, activity.high), {}
    for kind in (ANY_TYPE, *types):
        rows = activity.interactions(kind, until)
        totals, rows = Totals.of_rows(rows), rows.newest(WINDOW)
        if kind == ANY_TYPE:
            items = keys_of(older > 0)
            people = np.outer(older[items].clip(max=MOST_OLDER_PEOPLE), [1.0, 0, 0])
            totals = totals.plus(Totals(items, people, totals.firsts)).dated(rows.items)
            rated = strengths_of(ratings.values_of(rows.users, rows.items), scale)
            starts[kind] = Start(rows, rated, totals.plus(rating_totals(ratings, scale), -1))
        else:
            starts[kind] = unrated(rows, totals.dated(rows.items))
    return starts


def unrated(rows: InteractionRows, totals: Totals) -> Start:
    return Start(rows, np.full_like(rows.strengths, GONE), totals)


def _floods_under_way(activity: Activity) -> Int64s:
    """So that a crawler need not be found out again after each refresh."""
    events, limit, found = activity.events, activity.flood_limit, []
    for user in np.flatnonzero(events.size > limit).tolist():
        span = events.span(user)
        order = events.times[span].argsort(kind="stable")
        day = flooding_day(events.keys[span][order], events.times[span][order], limit)
        found += [user_day(user, day * DAY)] if day >= 0 else []
    return np.array(found, np.int64)
