"""What comes next: items that people rate within a few steps of each other.

The tables sum up the site's history at a refresh. `echo` asks the journal instead, so it knows
what other people did a second ago, and whose last few items were like this user's.
"""

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.scale import Scale
from app.domain.times import SECOND
from app.engine.compiled import kernel
from app.engine.data.interaction_log import (
    EARLIER,
    ITEM,
    LATER,
    NO_EVENT,
    SAME_ITEM,
    VALUE,
    Events,
    Journal,
)
from app.engine.data.interactions import Singles, interest, level
from app.engine.sources.neighbours import Table, keep_strongest

# Round values. More links, a wider echo and other discounts all moved validation hits by under 1%.
LINKS = 100
LINKS_PER_RATER = 20
POPULARITY_DISCOUNT = 0.3
# Steps to look each way, the weight kept with each step, and the weight of looking back.
NEAR_REACH = (20, 0.9, 0.7)
NEXT_REACH = (4, 0.6, 0.15)
# The echo follows the last raters of the user's last items, so many steps each way.
ECHO_ITEMS = 5
ECHO_RATERS = 30
ECHO_STEPS = 10
ECHO_STEP_DECAY = 0.85
ECHO_BACKWARDS = 0.5
ECHO_RATER_DECAY = 0.8
# Ratings further apart than this are of another sitting, and count for less.
SITTING = 3_600 * SECOND
OTHER_SITTING = 0.4


def build(journal: Journal, counts: Int32s, scale: Scale, reach: tuple[int, float, float]) -> Table:
    n_items = len(counts)
    room = np.minimum(counts.astype(np.int64) * LINKS_PER_RATER, LINKS)
    table = Table.with_room(n_items, int(room.sum()) if journal.length else 0)
    if journal.length:
        discounts = (np.maximum(counts, 1) ** -POPULARITY_DISCOUNT).astype(np.float32)
        work = np.zeros((2, n_items), np.float32)
        reached, chosen = np.empty(n_items, np.int32), np.empty(LINKS, np.int32)
        bounds = scale.low, scale.high
        _fill(table, journal.events, *bounds, reach, room, discounts, work, reached, chosen)
    return table


@kernel
def _fill(
    table: Table,
    events: Events,
    low: int,
    high: int,
    reach: tuple[int, float, float],
    room: Int64s,
    discounts: Singles,
    work: Singles,
    reached: Int32s,
    chosen: Int32s,
) -> None:
    links, times, _, heads = events
    steps, decay, backwards = reach
    sums, weights = work[0], work[1]
    for item in range(len(room)):
        event, found = heads[item] if item < len(heads) else NO_EVENT, 0
        while event != NO_EVENT:
            for way in range(EARLIER, LATER + 1):
                at, closeness = links[event, way], interest(level(links[event, VALUE], low, high))
                for _ in range(steps):
                    if at == NO_EVENT:
                        break
                    other, gap = links[at, ITEM], abs(times[at] - times[event])
                    weight = closeness * interest(level(links[at, VALUE], low, high))
                    weight *= 1.0 if way == LATER or gap == 0 else backwards
                    weight *= 1.0 if gap < SITTING else OTHER_SITTING
                    if sums[other] == 0 and weight > 0:
                        reached[found] = other
                        found += 1
                    sums[other] += weight
                    at, closeness = links[at, way], closeness * decay
            event = links[event, SAME_ITEM]
        sums[item] = 0
        for at in range(found):
            weights[at] = sums[reached[at]] * discounts[reached[at]] * discounts[item]
            sums[reached[at]] = 0
        keep_strongest(table, item, reached, weights, weights[:found], chosen[: room[item]])


@kernel
def echo(
    events: Events,
    length: int,
    low: int,
    high: int,
    item: int,
    moment: int,
    weight: float,
    own: Singles,
    alike: Singles,
    lately: Singles,
) -> None:
    """Add votes for what the item's last raters rated around it.

    In `alike` a rater counts by how much of that is also in `own`, the user's recent items; in
    `lately`, by how few have rated the item since. The user's own event, at `moment`, is left out.
    """
    links, times, _, heads = events
    event = heads[item] if item < len(heads) else NO_EVENT
    while event >= length:
        event = links[event, SAME_ITEM]
    others, votes = np.empty(2 * ECHO_STEPS, np.int32), np.empty(2 * ECHO_STEPS, np.float32)
    freshness = 1.0
    for _ in range(ECHO_RATERS):
        if event == NO_EVENT:
            break
        if times[event] != moment:
            found, overlap = 0, 0.0
            agreement = weight * interest(level(links[event, VALUE], low, high))
            for way in range(EARLIER, LATER + 1):
                at, closeness = links[event, way], agreement
                for _ in range(ECHO_STEPS):
                    if at == NO_EVENT or at >= length:
                        break
                    other, gap = links[at, ITEM], abs(times[at] - times[event])
                    vote = closeness * interest(level(links[at, VALUE], low, high))
                    vote *= 1.0 if way == LATER or gap == 0 else ECHO_BACKWARDS
                    vote *= 1.0 if gap < SITTING else OTHER_SITTING
                    others[found], votes[found] = other, vote
                    found, overlap = found + 1, overlap + own[other]
                    at, closeness = links[at, way], closeness * ECHO_STEP_DECAY
            for at in range(found):
                alike[others[at]] += votes[at] * (0.1 + overlap) ** 2
                lately[others[at]] += votes[at] * freshness
            freshness *= ECHO_RATER_DECAY
        event = links[event, SAME_ITEM]
