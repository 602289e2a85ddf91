"""The deviation table of the most-rated items. It changes speed, never an answer."""

import math
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from app.domain.arrays import Bools, Int32s
from app.engine.data.columns import with_room
from app.engine.data.ratings import Ratings
from app.engine.rating import dense, paired
from app.engine.rating.dense import NO_SLOT

CELL_BYTES = (2, 4, 8)
# Past this the table holds mostly zeros, and two hops through so few ratings are as quick.
BYTES_PER_RATING = 80
SMALL_TABLE_BYTES = 2**20
# Cells are chosen wide enough for the most-rated item to grow by this factor.
HEADROOM = 1.5
# The table is rebuilt when this much more of the ratings could be inside it.
DRIFT = 0.02
# With this share of the ratings from users who have no other, two hops get a matrix without them.
LONE_SHARE = 0.1
# Reading so many cells, or moving by so many ratings, takes a few milliseconds.
QUICK_CELLS = 8_000_000
QUICK_CHANGES = 100
QUICK_SECONDS = 0.002


@dataclass(frozen=True)
class Layout:
    """Which items get a slot, how many slots there are, and how a cell is stored."""

    items: Int32s
    slots: int
    unit: int
    cell_bytes: int
    skips_lone_users: bool = False

    @classmethod
    def choose(cls, ratings: Ratings, budget: int) -> Layout:
        unit = max(ratings.step, 1)
        largest = _largest_cell(ratings, unit) * HEADROOM
        cell_bytes = next(size for size in CELL_BYTES if largest < 2 ** (8 * size - 1))
        # A user's only rating is in no pair, and an item's only rating is one short hop away.
        lone_users = int(np.count_nonzero(ratings.by_user.size == 1))
        lone_items = int(np.count_nonzero(ratings.by_item.size == 1))
        in_pairs = max(ratings.count - lone_users - lone_items, 0)
        worthwhile = SMALL_TABLE_BYTES + BYTES_PER_RATING * in_pairs * cell_bytes // 2
        rated = ratings.rated_items
        copy_bytes = paired.BYTES_PER_RATING * (ratings.count - lone_users)
        skips = (
            2 * cell_bytes * rated**2 > min(budget, worthwhile)
            and lone_users > LONE_SHARE * ratings.count
            and copy_bytes < budget // 2
        )
        budget -= skips * copy_bytes
        slots = min(
            math.isqrt(min(budget, worthwhile) // (2 * cell_bytes)),
            rated + rated // 32 + 16,
            dense.MOST_SLOTS,
        )
        if largest * ratings.most_raters >= dense.MOST_PACKED:
            slots = 0
        popular = np.argsort(-ratings.by_item.size[ratings.rated], kind="stable")[:slots]
        return cls(ratings.rated[popular], slots, unit, cell_bytes, skips)


class DeviationTable:
    """Sums and counts for every pair of `items`, exact for `ratings`."""

    def __init__(self, ratings: Ratings, layout: Layout) -> None:
        self.items, self.unit = layout.items, layout.unit
        self.cells: dense.Cells = np.zeros(
            (layout.slots, 2 * layout.slots), f"i{layout.cell_bytes}"
        )
        self.slot_of = np.full(ratings.n_items, NO_SLOT, np.int32)
        self.slot_of[self.items] = np.arange(len(self.items))
        self._paired = paired.PairedRatings(ratings) if layout.skips_lone_users else None
        self._settle(ratings)
        if len(self.items):
            dense.fill(self.cells, self.unit, self.items, self.for_hops)

    @property
    def layout(self) -> Layout:
        skips = self._paired is not None
        return Layout(self.items, len(self.cells), self.unit, self.cells.itemsize, skips)

    @property
    def for_hops(self) -> Ratings:
        """A matrix with the same pairs of ratings as `ratings`. Its users' keys mean nothing."""
        return self._paired.ratings if self._paired else self.ratings

    def checksum(self) -> int:
        return zlib.crc32(self.cells.reshape(-1).data)

    def can_hold(self, ratings: Ratings) -> bool:
        return ratings.step % self.unit == 0 and _largest_cell(ratings, self.unit) < 2 ** (
            8 * self.cells.itemsize - 1
        )

    def is_near(self, ratings: Ratings) -> bool:
        """Whether moving there is quick, and adds no items."""
        own = self.ratings
        return (
            abs(ratings.changes - own.changes) <= QUICK_CHANGES
            and ratings.rated_items <= own.rated_items
            and self.can_hold(ratings)
        )

    def move_to(self, ratings: Ratings) -> None:
        """Update for a later or earlier version of the ratings, at the cost of the change."""
        users, items = ratings.differences(self.ratings)
        self._admit_new_items(ratings, items)
        old, new = self.ratings.by_user, ratings.by_user
        work = np.empty((3, len(self.cells)), np.int32)
        dense.update(self.cells, self.unit, self.slot_of, users, old, new, work)
        if self._paired:
            self._paired.move_to(self.ratings, ratings, users)
        self._settle(ratings)

    def _admit_new_items(self, ratings: Ratings, changed: Int32s) -> None:
        """An item with no ratings so far has all-zero cells, so a spare slot is exact for it."""
        if len(self.slot_of) < ratings.n_items:
            more = with_room(ratings.n_items) - len(self.slot_of)
            self.slot_of = np.append(self.slot_of, np.full(more, NO_SLOT, np.int32))
        spare = len(self.cells) - len(self.items)
        if spare and len(new := changed[self.slot_of[changed] == NO_SLOT]):
            new = new[_are_rated(ratings, new) & ~_are_rated(self.ratings, new)][:spare]
            self.slot_of[new] = len(self.items) + np.arange(len(new))
            self.items = np.append(self.items, new)

    def _settle(self, ratings: Ratings) -> None:
        self.ratings = ratings
        held = np.count_nonzero(_are_rated(ratings, self.items))
        self.holds_everything = bool(held == ratings.rated_items)


class Tables:
    """Lends the table to one reader at a time, exact for that reader's version of the ratings."""

    def __init__(self, budget: int, table: DeviationTable | None = None) -> None:
        self.budget = budget
        self._table = table
        self._lock = threading.RLock()
        self._was_busy = False

    @classmethod
    def built(cls, ratings: Ratings, budget: int) -> Tables:
        tables = cls(budget)
        tables.rebuild(ratings)
        return tables

    @contextmanager
    def at(self, ratings: Ratings) -> Iterator[DeviationTable]:
        """An empty table stands in while there is none that fits, and two hops do all the work."""
        with self._lock:
            table = self._table
            if table is not None and table.ratings is not ratings and table.can_hold(ratings):
                try:
                    table.move_to(ratings)
                except BaseException:
                    self._table = None  # It is half updated.
                    raise
            if table is not None and table.ratings is ratings:
                yield table
                return
        yield DeviationTable(ratings, Layout(np.empty(0, np.int32), 0, 1, CELL_BYTES[0]))

    @contextmanager
    def if_at_hand(self, ratings: Ratings, profile_size: int) -> Iterator[bool]:
        """Whether the table alone can answer for such a profile at once. It stays so inside."""
        # One wait in vain is enough: the caller is the event loop.
        self._was_busy = not self._lock.acquire(timeout=0 if self._was_busy else QUICK_SECONDS)
        if self._was_busy:
            yield False
            return
        try:
            table = self._table
            yield (
                table is not None
                and table.holds_everything
                and profile_size * len(table.items) <= QUICK_CELLS
                and (table.ratings is ratings or table.is_near(ratings))
            )
        finally:
            self._lock.release()

    def is_outgrown(self, ratings: Ratings) -> bool:
        table = self._table
        if table is None or not table.can_hold(ratings):
            return True
        counts = ratings.by_item.size
        held = counts[table.items[table.items < len(counts)]].sum()
        best = Layout.choose(ratings, self.budget)
        if best.skips_lone_users and not table.layout.skips_lone_users:
            return True
        possible = counts[best.items].sum()
        return bool(possible - held > DRIFT * ratings.count or held < possible == ratings.count)

    def rebuild(self, ratings: Ratings) -> None:
        self.drop()  # Two tables at once would break the budget.
        table = DeviationTable(ratings, Layout.choose(ratings, self.budget))
        with self._lock:
            self._table = table

    def drop(self) -> None:
        with self._lock:
            self._table = None

    def retire(self) -> None:
        """Give the memory up for good, to a model that is being loaded."""
        self.budget = 0
        self.drop()

    @property
    def exists(self) -> bool:
        return self._table is not None

    @property
    def holds_everything(self) -> bool:
        table = self._table
        return table is not None and table.holds_everything

    @property
    def size(self) -> tuple[int, int]:
        """Items and bytes."""
        table = self._table
        return (0, 0) if table is None else (len(table.items), table.cells.nbytes)


def _are_rated(ratings: Ratings, items: Int32s) -> Bools:
    """The items may be newer than these ratings."""
    known = items < ratings.n_items
    return known & (ratings.by_item.size.take(items, mode="clip") > 0) if known.any() else known


def _largest_cell(ratings: Ratings, unit: int) -> int:
    widest_difference = max(ratings.highest - ratings.lowest, unit) // unit
    return ratings.most_raters * widest_difference
