"""Slope One terms from the table where it has both items, and by two hops where it does not."""

from collections.abc import Callable

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s
from app.engine.compiled import kernel
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.rating import hops
from app.engine.rating.dense import NO_SLOT, Cells
from app.engine.rating.tables import Tables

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
        held, outside, slot_of = table.items, table.outside, table.slot_of
        slots, own = _inside(slot_of, items, values)
        by_slot = np.zeros((2, _last_wanted(held, wanted) + 1))
        from_table(table.cells, table.unit, slots, own, by_slot)
        sums, counts = _by_item(by_slot, slot_of, ratings.n_items)
        # Read under the lock, because the next reader may give these items slots.
        rest = slot_of[items] == NO_SLOT if len(slots) < len(items) else None
    if rest is not None and by_slot.size:
        # The table may know items that are newer than these ratings.
        held = held[held < ratings.n_items]
        held = held[wanted[held]]
        more = by_hops(ratings, items[rest], values[rest], held)
        sums[held] += more[0]
        counts[held] += more[1]
    if len(outside) and len(outside := outside[wanted[outside]]):
        sums[outside], counts[outside] = by_hops(ratings, items, values, outside)
    return sums, counts


@kernel
def _inside(slot_of: Int32s, items: Int32s, values: Int32s) -> tuple[Int32s, Int32s]:
    """The slots and values of the ratings whose items are in the table."""
    slots, own, found = np.empty_like(items), np.empty_like(values), 0
    for at in range(len(items)):
        slots[found], own[found] = slot_of[items[at]], values[at]
        found += slots[found] != NO_SLOT
    return slots[:found], own[:found]


@kernel
def _last_wanted(held: Int32s, wanted: Bools) -> int:
    """Slots go by popularity, so a list that needs many raters skips the end of every row."""
    slot = len(held) - 1
    while slot >= 0 and not (held[slot] < len(wanted) and wanted[held[slot]]):
        slot -= 1
    return slot


@kernel
def _by_item(by_slot: Floats, slot_of: Int32s, n_items: int) -> tuple[Floats, Floats]:
    sums, counts = np.zeros(n_items), np.zeros(n_items)
    for item in range(n_items):
        if 0 <= slot_of[item] < by_slot.shape[1]:
            sums[item], counts[item] = by_slot[0, slot_of[item]], by_slot[1, slot_of[item]]
    return sums, counts
