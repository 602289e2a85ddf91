"""One user's interactions, as the sources read them: each with a weight for every time span."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.domain.scale import Scale
from app.engine.compiled import kernel
from app.engine.data.interactions import LIKED, Strengths, strengths_between, strengths_of
from app.engine.data.own_record import BY_CLOCK, VISITS, WORTH, Weighing, own_records
from app.engine.data.profile import Profile
from app.engine.data.user_events import UserEvents
from app.engine.hashing import key_set

# Ways to weigh a history. A dislike weighs nothing in any of them.
EVERYTHING, LIKES, SESSION, RECENT, LAST = range(5)
# What the last three keep with each newer interaction of the user's.
FADES = (0.93, 0.75, 0.35)
# An interaction that has faded to this share of the newest one is not followed.
NEGLIGIBLE = 0.03
# Only so many of the newest are weighed, which is more than a person has. All count as seen.
MOST_EVENTS = 20_000
_NO_ORDER = np.zeros(0, np.int64)
_NO_RECORDS, _NO_ENTRIES = np.zeros((0, 0), np.float32), np.zeros(0, np.int32)


class History(NamedTuple):
    """`order` lists the entries oldest first, and is empty on a site whose times give no order.

    `weights` has a row for each weighing, and `seen` is the hash set of the items.
    """

    items: Int32s
    times: Int64s
    order: Int64s
    weights: Singles
    seen: Int32s
    # False for a newcomer, and for someone who has only dislikes.
    shows_interest: bool
    strengths: Strengths
    # Both are empty for someone with no events. Otherwise each entry has a row of own_record.py,
    # and each place of `seen` its entry.
    records: Singles
    entries: Int32s

    @classmethod
    def of(cls, profile: Profile, scale: Scale, *, timed: bool) -> History:
        items, values, times, *_ = profile
        order = times.argsort(kind="stable") if timed else _NO_ORDER
        read = _read(items, values, times, order, scale.low, scale.high)
        return cls(items, times, order, *read, _NO_RECORDS, _NO_ENTRIES)

    @classmethod
    def with_events(
        cls, profile: Profile, events: UserEvents, weighing: Weighing, scale: Scale, *, timed: bool
    ) -> History:
        ratings = profile.items, strengths_of(profile.values, scale), profile.times
        if len(events.items) > MOST_EVENTS:
            events = events.since(np.partition(events.times, -MOST_EVENTS)[-MOST_EVENTS])
        # They lie in order of arrival, and no list may depend on that.
        order = np.lexsort((events.values, events.items, events.times))
        own = events.items[order], events.values[order], events.times[order]
        items, strengths, times, records, seen, entries = own_records(*own, weighing, *ratings)
        order = times.argsort(kind="stable") if timed else _NO_ORDER
        weights = _weigh(strengths, times, order)
        shows_interest = _by_worth(weights, records)
        return cls(items, times, order, weights, seen, shows_interest, strengths, records, entries)


@kernel
def _read(
    items: Int32s, values: Int32s, times: Int64s, order: Int64s, low: int, high: int
) -> tuple[Singles, Int32s, bool, Strengths]:
    strengths, shows_interest = strengths_between(values, low, high), False
    for strength in strengths:
        shows_interest |= strength >= 0
    return _weigh(strengths, times, order), key_set(items), shows_interest, strengths


@kernel
def _by_worth(weights: Singles, records: Singles) -> bool:
    """Scale each entry's weights, so that the user's best kind of event counts as a rating does.

    Its likes also count by how often and how lately. Tells whether any entry has a weight.
    """
    best = np.float32(0)
    for entry in range(len(records)):
        best = max(best, records[entry, WORTH] * weights[EVERYTHING, entry])
    for entry in range(len(records) if best else 0):
        record = records[entry]
        for weighing in range(len(weights)):
            share = record[WORTH]
            if weighing == LIKES and record[VISITS]:
                share = np.sqrt(record[WORTH] * max(record[BY_CLOCK], 1e-4))
            weights[weighing, entry] *= share / best
    return bool(best > 0)


@kernel
def _weigh(strengths: Strengths, times: Int64s, order: Int64s) -> Singles:
    weights = np.zeros((SESSION + (len(FADES) if len(order) else 0), len(strengths)), np.float32)
    for entry in range(len(strengths)):
        weights[EVERYTHING, entry] = strengths[entry] >= 0
        weights[LIKES, entry] = strengths[entry] >= LIKED
    for kind in range(len(weights) - SESSION):
        end, remaining, started = len(order), 1.0, 0.0
        while end > 0:
            # Entries with one time are a set, and share their places' weights equally.
            first, total, members = end, 0.0, 0
            while first > 0 and times[order[first - 1]] == times[order[end - 1]]:
                first -= 1
                if strengths[order[first]] >= 0:
                    total, remaining, members = (
                        total + remaining,
                        remaining * FADES[kind],
                        members + 1,
                    )
                    remaining *= remaining > 1e-12
            if members:
                weight = total / members
                started = max(started, weight)
                if weight < NEGLIGIBLE * started:
                    break
                for at in range(first, end):
                    weights[SESSION + kind, order[at]] = weight * weights[EVERYTHING, order[at]]
            end = first
    return weights
