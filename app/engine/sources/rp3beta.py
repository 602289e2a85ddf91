"""RP3β, for the long tail: a random walk from an item to its users and on to their items.

After Paudel, Christoffel, Newell and Bernstein, 2016. Each step is weighted by its
interest, so the walk never passes through a dislike. It covers every item, however rare.
"""

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel, unsigned, wide
from app.engine.data.history import EVERYTHING
from app.engine.data.interactions import STRONGEST, Adjacency, Interactions, interest
from app.engine.inner_loops import LINE, borrowing, prefetch
from app.engine.scatter import add_at
from app.engine.sources.item_to_item import ItemToItem
from app.engine.sources.neighbours import Links, keep_strongest, within_budget

# A rare item has little to say, and a long tail of full rows would fill the memory.
LINKS = 64
LINKS_PER_RATER = 8
# The β of RP3β: a middling value, since the ranker weighs popularity for itself.
POPULARITY_DISCOUNT = 0.4
# Longer lists are sampled evenly, which keeps the work linear in the number of ratings.
MOST_RATERS = 500
MOST_ITEMS = 400


def build(interactions: Interactions) -> Links:
    by_user, by_item = interactions.by_user, interactions.by_item
    n_items = len(by_item.size)
    wanted = np.minimum(by_item.size.astype(np.int64) * LINKS_PER_RATER, LINKS)
    room = within_budget(wanted, by_item.size)
    table = Links.with_room(n_items, int(room.sum()))
    discounts = (np.maximum(by_item.size, 1) ** -POPULARITY_DISCOUNT).astype(np.float32)
    _fill(table, by_user, by_item, room, discounts)
    return table


# It adds little to a long history.
SOURCE = ItemToItem(build, {"RP3beta": (0.5, EVERYTHING)}, budget=2_400)


@kernel
def _fill(
    table: Links, by_user: Adjacency, by_item: Adjacency, room: Int64s, discounts: Singles
) -> None:
    n_items = len(room)
    sums, weights = np.zeros(n_items, np.float32), np.empty(n_items + MOST_ITEMS, np.float32)
    reached, chosen = np.empty(n_items + MOST_ITEMS, np.int32), np.empty(LINKS, np.int32)
    everything, interests = np.empty(n_items, np.int32), np.empty(2 * STRONGEST + 1, np.float32)
    for item in range(n_items):
        everything[item] = item
    for at in range(len(interests)):
        interests[at] = interest(at - STRONGEST)
    for item in range(n_items):
        found = _walk(by_user, by_item, item, interests, sums, reached, weights)
        sums[item], own, others = 0, discounts[item], reached
        if found < n_items:
            # An item that was reached again finds its sum taken, and no weight makes no link.
            for at in range(found):
                other = unsigned(reached[at])
                weights[at], sums[other] = sums[other] * discounts[other] * own, 0
        else:
            others = everything
            for at in range(n_items):
                weights[at], sums[at] = sums[at] * discounts[at] * own, 0
        keep_strongest(table, item, others, weights, weights[:found], chosen[: room[item]])


@borrowing
@kernel
def _walk(
    by_user: Adjacency,
    by_item: Adjacency,
    item: int,
    interests: Singles,
    sums: Singles,
    reached: Int32s,
    terms: Singles,
) -> int:
    """Add the item's walks to `sums`, and list where they end until there are as many as items."""
    raters, found = by_item.size[item], 0
    stride, end = raters // MOST_RATERS + 1, by_item.start[item] + raters
    for at in range(by_item.start[item], end, stride):
        if at + 2 * stride < end:
            prefetch(by_user.start, by_item.keys[at + 2 * stride])
            prefetch(by_user.size, by_item.keys[at + 2 * stride])
            ahead = by_item.keys[at + stride]
            for line in range(0, min(by_user.size[ahead], MOST_ITEMS), LINE):
                prefetch(by_user.keys, by_user.start[ahead] + line)
                prefetch(by_user.strengths, by_user.start[ahead] + line)
        user = by_item.keys[at]
        first, size = by_user.start[user], by_user.size[user]
        step = size // MOST_ITEMS + 1
        share = np.float32(interest(by_item.strengths[at]) * stride * step / size)
        if share == 0:
            continue
        last = found
        for to in range(first + (item + user) % step, first + size, step):
            reached[unsigned(last)] = by_user.keys[unsigned(to)]
            terms[unsigned(last)] = interests[unsigned(by_user.strengths[unsigned(to)] + STRONGEST)]
            last += 1
        add_at(sums, reached, terms, wide(found), wide(last), share, np.float32(0))
        found = min(last, len(sums))
    return found
