"""Transitions: items that people meet within a few steps of each other, summed at a refresh."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel
from app.engine.data.history import LAST, RECENT, SESSION
from app.engine.data.interaction_log import EARLIER, LATER, NO_ENTRY, InteractionLog
from app.engine.data.interactions import InteractionRows, Interactions, interest
from app.engine.data.own_record import SESSION_GAP
from app.engine.grouping import grouped, stable_order
from app.engine.inner_loops import prefetch
from app.engine.sources.item_to_item import ItemToItem
from app.engine.sources.neighbours import Links, keep_strongest, within_budget

# Round values. More links and other discounts moved validation hits by under 1%.
LINKS = 100
LINKS_PER_RATER = 20
POPULARITY_DISCOUNT = 0.3
# A long tail of such items would otherwise take most of the memory.
LINKS_WITH_ONE_RATER = 2
# What an interaction of another session counts for.
OTHER_SESSION = 0.4


class Reach(NamedTuple):
    """Steps to look each way, the weight kept with each step, and the weight of looking back."""

    steps: int
    decay: float
    backwards: float


NEAR_REACH = Reach(20, 0.9, 0.7)
NEXT_REACH = Reach(4, 0.6, 0.15)


def build(interactions: Interactions, reach: Reach) -> Links:
    counts = interactions.by_item.size
    rows = _without_revisions(interactions.newest, len(counts))
    rows = rows.take(stable_order(rows.users))
    places, starts = grouped(rows.items, len(counts))
    wanted = np.minimum(counts.astype(np.int64) * LINKS_PER_RATER, LINKS)
    wanted[counts == 1] = LINKS_WITH_ONE_RATER
    met = np.diff(starts)
    room = within_budget(np.minimum(wanted, 2 * reach.steps * met), met)
    table = Links.with_room(len(counts), int(room.sum()))
    discounts = (np.maximum(counts, 1) ** -POPULARITY_DISCOUNT).astype(np.float32)
    work = np.zeros((2, len(counts)), np.float32)
    reached, chosen = np.empty(len(counts), np.int32), np.empty(LINKS, np.int32)
    _fill(table, rows, places, starts, reach, room, discounts, work, reached, chosen)
    return table


def _without_revisions(rows: InteractionRows, n_items: int) -> InteractionRows:
    """A pair that comes again soon takes no step of its own, as in the live signals."""
    repeats = int(np.count_nonzero(np.diff(np.sort(rows.pairs())) == 0))
    if not repeats:
        return rows
    log = InteractionLog.of(rows, n_items, repeats)
    links = log.entries.links[: log.length]
    return log.rows().take((links[:, EARLIER] != NO_ENTRY) | (links[:, LATER] != NO_ENTRY))


NEAR = ItemToItem(
    partial(build, reach=NEAR_REACH),
    {"transitions, session": (0.7, SESSION), "transitions, recent": (0.7, RECENT)},
)
NEXT = ItemToItem(partial(build, reach=NEXT_REACH), {"transitions, next": (0.7, LAST)})


@kernel
def closeness(gap: int, backwards: float) -> float:
    """Of an interaction that came `gap` after another. Those with one time have no order."""
    return (backwards if gap < 0 else 1.0) * (1.0 if abs(gap) < SESSION_GAP else OTHER_SESSION)


@kernel
def _fill(
    table: Links,
    rows: InteractionRows,
    places: Int64s,
    starts: Int64s,
    reach: Reach,
    room: Int64s,
    discounts: Singles,
    work: Singles,
    reached: Int32s,
    chosen: Int32s,
) -> None:
    """`rows` are by user, oldest first, so a step is the next row. `places` lists them by item."""
    users, items, strengths, times = rows
    sums, weights = work[0], work[1]
    for item in range(len(room)):
        found = 0
        for entry in range(starts[item + 1] - 1, starts[item] - 1, -1):
            row, ahead = places[entry], places[max(entry - 1, 0)]
            prefetch(users, ahead)
            prefetch(items, ahead)
            prefetch(strengths, ahead)
            prefetch(times, ahead)
            for way in range(-1, 2, 2):
                at, kept = row + way, interest(strengths[row])
                for _ in range(reach.steps if kept else 0):
                    if not 0 <= at < len(users) or users[at] != users[row]:
                        break
                    other, weight = items[at], kept * interest(strengths[at])
                    weight *= closeness(times[at] - times[row], reach.backwards)
                    if sums[other] == 0 and weight > 0:
                        reached[found] = other
                        found += 1
                    sums[other] += weight
                    at, kept = at + way, kept * reach.decay
        sums[item] = 0
        for at in range(found):
            weights[at] = sums[reached[at]] * discounts[reached[at]] * discounts[item]
            sums[reached[at]] = 0
        keep_strongest(table, item, reached, weights, weights[:found], chosen[: room[item]])
