"""Slope One terms from the table where it has both items, and by two hops where it does not."""

from collections.abc import Callable

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s
from app.engine.compiled import kernel
from app.engine.exact import hops
from app.engine.exact.dense import NO_SLOT, Cells
from app.engine.exact.tables import Tables
from app.engine.profile import Profile
from app.engine.ratings import Ratings

FromTable = Callable[[Cells, int, Int32s, Int32s, Floats], None]
ByHops = Callable[[Ratings, Int32s, Int32s, Int32s], tuple[Floats, Floats]]


def differences(
    ratings: Ratings, tables: Tables, item: int, others: Int32s
) -> tuple[Floats, Floats]:
    """dev_ji c_ji and c_ji for one item j and several i; zeros for i = j."""
    sums, counts = np.zeros((2, len(others)))
    with tables.at(ratings) as table:
        slots, own = table.slot_of[others], table.slot_of[item]
        inside = (slots != NO_SLOT) & (own != NO_SLOT)
        if own != NO_SLOT:
            cells = table.cells[own].reshape(-1, 2)[slots[inside]]
            sums[inside], counts[inside] = cells[:, 0] * -float(table.unit), cells[:, 1]
    if not inside.all():
        sums[~inside], counts[~inside] = hops.differences(ratings, item, others[~inside])
    return sums, counts


def totals(
    ratings: Ratings,
    tables: Tables,
    profile: Profile,
    wanted: Bools,
    from_table: FromTable,
    by_hops: ByHops,
) -> tuple[Floats, Floats]:
    """For every wanted item, a sum and a count over the profile. The slow part holds no lock."""
    items, values = profile.items, profile.values
    with tables.at(ratings) as table:
        held, outside, slots = table.items, table.outside, table.slot_of.take(items)
        inside = slots != NO_SLOT
        by_slot = np.zeros((2, len(held)))
        from_table(table.cells, table.unit, slots[inside], values[inside], by_slot)
        sums, counts = np.empty((2, ratings.n_items))
        _by_item(by_slot, table.slot_of, sums, counts)
    if len(held) and not inside.all():
        # The table may know items that are newer than these ratings.
        held = held[held < ratings.n_items]
        held = held[wanted[held]]
        more = by_hops(ratings, items[~inside], values[~inside], held)
        sums[held] += more[0]
        counts[held] += more[1]
    if len(outside) and len(outside := outside[wanted[outside]]):
        sums[outside], counts[outside] = by_hops(ratings, items, values, outside)
    return sums, counts


@kernel
def _by_item(by_slot: Floats, slot_of: Int32s, sums: Floats, counts: Floats) -> None:
    for item in range(len(sums)):
        slot = slot_of[item]
        sums[item] = 0 if slot == NO_SLOT else by_slot[0, slot]
        counts[item] = 0 if slot == NO_SLOT else by_slot[1, slot]
