"""What ratings and events share: each row is a user, an item and a time."""

from collections.abc import Iterator

import numpy as np

from app.domain.arrays import Int64s
from app.domain.rows import Columnar
from app.domain.times import NO_TIME
from app.files.header import CLOCK
from app.files.layouts.cells import IdReader
from app.files.layouts.dates import TimeReader
from app.files.layouts.layout import Layout, Numbering, ReadOptions
from app.files.layouts.sorting import Sorter
from app.files.table import Batch, Table


class Pairs[Rows: Columnar](Layout[Rows]):
    """Ids are in order of first appearance. Rows index them, and are sorted by user and item."""

    _sorter: Sorter[Rows]

    def __init__(self, table: Table, options: ReadOptions) -> None:
        super().__init__(table, options)
        self._user, self._item = IdReader(table, "user"), IdReader(table, "item")
        self._users, self._items = Numbering(self._user.read), Numbering(self._item.read)
        self._numberings = [self._users, self._items]
        self._times = TimeReader(table, "timestamp", options.date_order)

    def chunks(self) -> Iterator[Rows]:
        return self._sorted.chunks()

    def _prepared(self, batch: Batch) -> Batch:
        cells = batch.columns
        if CLOCK in cells:
            cells["timestamp"] = self._times.with_clocks(cells["timestamp"], cells[CLOCK])
        return batch

    def _times_of(self, batch: Batch) -> Int64s:
        if "timestamp" in batch.columns:
            return self._times.many(batch.columns["timestamp"])
        return np.full(len(batch.lines), NO_TIME, np.int64)

    def _finish(self) -> list[str]:
        self._sorted = self._sorter.finish()
        self.size = self._sorted.size
        self.user_ids, self.item_ids = list(self._users.names), list(self._items.names)
        for numbering in self._numberings:  # The merge needs their memory.
            numbering.clear()
            numbering.names.clear()
        if not self._times.used_clocks:
            self._table.columns.places.pop(CLOCK, None)
        return [*self._user.notes, *self._item.notes, *(sorted(self._times.notes) or ["no times"])]
