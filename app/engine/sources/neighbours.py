"""Sparse tables that link each item to its strongest neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s
from app.engine.compiled import kernel
from app.engine.data.interactions import Singles, select_largest

# The tables, in the order in which they are stacked.
CO_RATED, CO_LIKED, WALK, NEAR, NEXT = range(5)
TABLES = 5


class Table(NamedTuple):
    """Item i has the links starts[i] to starts[i + 1]. Unsigned keys spare a check in each step."""

    starts: Int64s
    items: NDArray[np.uint32]
    weights: Singles

    @classmethod
    def with_room(cls, n_items: int, links: int) -> "Table":
        return cls(
            np.zeros(n_items + 1, np.int64), np.empty(links, np.uint32), np.empty(links, np.float32)
        )


def stacked(tables: Sequence[Table]) -> Table:
    """One table whose `starts` has a row for each of the given ones."""
    sizes = np.array([table.starts[-1] for table in tables])
    return Table(
        np.stack([table.starts for table in tables]) + (np.cumsum(sizes) - sizes)[:, None],
        np.concatenate([table.items[: table.starts[-1]] for table in tables]),
        np.concatenate([table.weights[: table.starts[-1]] for table in tables]),
    )


@kernel
def keep_strongest(
    table: Table, item: int, others: Int32s, weights: Singles, strengths: Singles, chosen: Int32s
) -> None:
    """Write the item's links, strongest first. Items must come in order, and all of them."""
    first = table.starts[item]
    found = select_largest(strengths, chosen)
    for link in range(found):
        # Counting the stronger ones has no branch to mispredict, so it beats a sort at this size.
        strength, place = strengths[chosen[link]], first
        for rival in range(link):
            place += strengths[chosen[rival]] >= strength
        for rival in range(link + 1, found):
            place += strengths[chosen[rival]] > strength
        table.items[place], table.weights[place] = others[chosen[link]], weights[chosen[link]]
    table.starts[item + 1] = first + found
