"""Sparse tables that link each item to its strongest neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s, Singles
from app.engine.compiled import kernel, vectorised
from app.engine.inner_loops import borrowing
from app.engine.selection import select_largest

NO_SLOT = 0
# Of one table, which is then 48 MB. It leaves 100 links for each of 60,000 items.
MOST_LINKS = 6_000_000


class Links(NamedTuple):
    """Item i has the links starts[i] to starts[i + 1], strongest first.

    Unsigned targets spare a check in each step.
    """

    starts: Int64s
    targets: NDArray[np.uint32]
    weights: Singles

    @classmethod
    def with_room(cls, n_items: int, links: int) -> Links:
        return cls(
            np.zeros(n_items + 1, np.int64), np.empty(links, np.uint32), np.empty(links, np.float32)
        )


class Neighbours(NamedTuple):
    """Links whose targets are slots: `items` gives a slot's key, and `slots` the reverse.

    The more links lead to an item, the lower its slot, so that most votes land in one short array.
    """

    starts: Int64s
    targets: NDArray[np.uint32]
    weights: Singles
    slots: Int32s
    items: Int32s

    @classmethod
    def of(cls, links: Links) -> Neighbours:
        """From links whose targets are keys."""
        starts, used = links.starts, slice(links.starts[-1])
        incoming = np.bincount(links.targets[used], minlength=len(starts) - 1)
        items = np.argsort(-incoming, kind="stable")[: np.count_nonzero(incoming)]
        slots = np.full(len(incoming), NO_SLOT, np.int32)
        slots[items] = 1 + np.arange(len(items))
        targets = slots[links.targets[used]].view(np.uint32)
        keys = np.append(0, items).astype(np.int32)
        return cls(starts, targets, links.weights[used].copy(), slots, keys)

    def of_item(self, item: int) -> tuple[Int32s, Singles]:
        """Its neighbours' keys and weights. An item that is newer than the table has none."""
        span = slice(*self.starts[item : item + 2]) if item < len(self.slots) else slice(0)
        return self.items[self.targets[span]], self.weights[span]


NO_NEIGHBOURS = Neighbours.of(Links.with_room(0, 0))


def within_budget(wanted: Int64s, evidence: Int32s | Int64s) -> Int64s:
    """The links that each item may have. Past MOST_LINKS in all, they go by its evidence.

    So the tail gives way first, and an item that wants any keeps one.
    """
    room, per_row = wanted, float(wanted.max(initial=0))
    least = max(MOST_LINKS, int(np.count_nonzero(wanted)))
    while room.sum() > least:
        per_row *= 0.9
        room = np.minimum(wanted, np.ceil(evidence * per_row).astype(np.int64))
    return room


@borrowing
@vectorised
@kernel
def keep_strongest(
    links: Links, item: int, others: Int32s, weights: Singles, strengths: Singles, chosen: Int32s
) -> None:
    """Write the item's links, strongest first. Items must come in order, and all of them."""
    first = links.starts[item]
    found = select_largest(strengths, chosen)
    for link in range(found):
        # Counting the stronger ones has no branch to mispredict, so it beats a sort at this size.
        strength, place = strengths[chosen[link]], first
        for rival in range(link):
            place += strengths[chosen[rival]] >= strength
        for rival in range(link + 1, found):
            place += strengths[chosen[rival]] > strength
        links.targets[place], links.weights[place] = others[chosen[link]], weights[chosen[link]]
    links.starts[item + 1] = first + found
