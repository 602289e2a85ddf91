"""Baskets: the chance that an order, or a visit, with one item also has another."""

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel
from app.engine.data.history import EVERYTHING
from app.engine.data.interactions import Baskets, Interactions
from app.engine.grouping import stable_order
from app.engine.sources.item_to_item import ItemToItem
from app.engine.sources.neighbours import Links, keep_strongest, within_budget

SIGNAL = "baskets"
LINKS = 100
# A basket counts by its size to this power, and by half for each such share of all baskets that
# came after it. Both are in the middle of a plateau, on a validation split of a shop's orders.
SIZE_DISCOUNT = 0.5
HALF_LIFE = 0.3
# An item starts with this much weight of empty baskets, so one order does not make a certainty.
DAMPING = 0.3
# Only an item's newest baskets count, and no longer ones than this, so the work is linear.
MOST_BASKETS = 2_000
MOST_LINES = 300


def build(interactions: Interactions) -> Links:
    n_items, lines = len(interactions.by_item.size), interactions.baskets
    sizes, weights = _weighed(lines)
    counts = np.bincount(lines.items, minlength=n_items)
    others = np.bincount(lines.items, sizes[lines.baskets] - 1, n_items).astype(np.int64)
    room = within_budget(np.minimum(others, LINKS), counts)
    table = Links.with_room(n_items, int(room.sum()))
    by_item = lines.baskets[stable_order(lines.items)]
    ends = np.append(0, np.cumsum(sizes)), np.append(0, np.cumsum(counts))
    _fill(table, lines.items, by_item, *ends, weights, room)
    return table


def usual_chances(lines: Baskets, n_items: int) -> Singles:
    """For each item, the mean of the links to it: its chance beside any item at all."""
    sizes, weights = _weighed(lines)
    chances = np.bincount(lines.items, (weights * (sizes - 1))[lines.baskets], n_items)
    return np.asarray(chances / max(float(weights @ sizes), 1e-9), np.float32)


SOURCE = ItemToItem(build, {SIGNAL: (0.4, EVERYTHING)}, needs_events=True)


def _weighed(lines: Baskets) -> tuple[Int64s, Singles]:
    """Each basket's size and weight."""
    sizes = np.bincount(lines.baskets)
    ages = np.linspace(1, 0, len(sizes))
    weights = np.maximum(sizes, 2) ** -SIZE_DISCOUNT * 0.5 ** (ages / HALF_LIFE)
    return sizes, np.where(sizes > MOST_LINES, 0, weights).astype(np.float32)


@kernel
def _fill(
    table: Links,
    items: Int32s,
    baskets: Int32s,
    basket_starts: Int64s,
    item_starts: Int64s,
    weights: Singles,
    room: Int64s,
) -> None:
    sums, chances = np.zeros(len(room), np.float32), np.empty(len(room), np.float32)
    reached, chosen = np.empty(len(room) + 1, np.int32), np.empty(LINKS, np.int32)
    for item in range(len(room)):
        total, found, end = DAMPING, 0, item_starts[item + 1]
        for basket in baskets[max(item_starts[item], end - MOST_BASKETS) : end]:
            weight = weights[basket]
            total += weight
            for line in range(basket_starts[basket], basket_starts[basket + 1] if weight else 0):
                reached[found] = items[line]
                found += sums[items[line]] == 0
                sums[items[line]] += weight
        sums[item] = 0
        for at in range(found):
            chances[at], sums[reached[at]] = sums[reached[at]] / total, 0
        keep_strongest(table, item, reached, chances, chances[:found], chosen[: room[item]])
