"""Read, check and stage a file of ratings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.domain.arrays import Int32s
from app.domain.progress import Progress, part_of
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.files.cells import IdReader, read_rating
from app.files.dates import TimeReader
from app.files.formats import opened, scratch_folder
from app.files.layout import CLOCK
from app.files.names import RATINGS
from app.files.options import ReadOptions
from app.files.report import BadCell, BadRow, Report, Tally
from app.files.sorting import SortedFile, Sorter
from app.files.table import Batch, Cell, Table, give_way

# The share of the time that goes before the last sort.
_READING = 0.9
_REMEMBERED_RATINGS = 100_000


@dataclass(frozen=True, slots=True)
class StagedRatings:
    """A checked file. Ids are in order of first appearance, and rows index these lists."""

    user_ids: list[str]
    item_ids: list[str]
    report: Report
    _rows: SortedFile

    @property
    def size(self) -> int:
        return self._rows.size

    def chunks(self) -> Iterator[RatingRows]:
        """Sorted by user and then item, no pair twice. Each call starts from the beginning."""
        return self._rows.chunks()


@contextmanager
def read_ratings(
    path: Path, scale: Scale, options: ReadOptions, progress: Progress
) -> Iterator[StagedRatings]:
    with scratch_folder() as folder:
        yield _stage(path, folder, scale, options, progress)


def _stage(
    path: Path, folder: Path, scale: Scale, options: ReadOptions, progress: Progress
) -> StagedRatings:
    tally, sorter = Tally(options.skip_bad_rows), Sorter(folder)
    with opened(path, folder, RATINGS, options) as table:
        reader = _RowReader(table, scale, options)
        for batch in table.batches(part_of(progress, 0, _READING)):
            rows, bad = reader.read(batch)
            tally.add(len(rows), [*batch.broken, *bad])
            sorter.add(rows)
            give_way()
    staged = sorter.finish()
    progress(1.0)
    report = tally.report(staged.size, reader.reading())
    return StagedRatings(list(reader.user_ids), list(reader.item_ids), report, staged)


class _Memo(dict[Cell, int]):
    """Cells repeat, so each spelling is checked once and the rest are look-ups in C."""

    def __init__(self, read: Callable[[Cell], int]) -> None:
        self._read = read

    def __missing__(self, cell: Cell) -> int:
        self[cell] = number = self._read(cell)
        return number

    def many(self, cells: Sequence[Cell]) -> Int32s:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


class _RowReader:
    def __init__(self, table: Table, scale: Scale, options: ReadOptions) -> None:
        self._table = table
        self.user_ids: dict[str, int] = {}
        self.item_ids: dict[str, int] = {}
        self._user, self._item = IdReader(table, "user"), IdReader(table, "item")
        self._users = _Memo(lambda cell: _number(self.user_ids, self._user(cell)))
        self._items = _Memo(lambda cell: _number(self.item_ids, self._item(cell)))
        self._values = _Memo(lambda cell: read_rating(cell, scale))
        self._times = TimeReader(table, options.date_order)

    def reading(self) -> list[str]:
        table = self._table
        if not self._times.used_clocks:
            table.layout.places.pop(CLOCK, None)
        notes = [*self._user.notes, *self._item.notes, *self._times.notes]
        return [table.form, *table.layout.describe(), *notes]

    def read(self, batch: Batch) -> tuple[RatingRows, list[BadRow]]:
        if CLOCK in batch.columns:
            cells = batch.columns
            cells["timestamp"] = self._times.with_clocks(cells["timestamp"], cells[CLOCK])
        if len(self._values) > _REMEMBERED_RATINGS:
            self._values.clear()
        numbered: list[dict[Any, int]] = [self._users, self._items, self.user_ids, self.item_ids]
        sizes = [len(known) for known in numbered]
        try:
            return self._all_of(batch), []
        except BadCell:
            # An id that only bad rows have must not become a user or an item.
            for known, size in zip(numbered, sizes, strict=True):
                while len(known) > size:
                    known.popitem()
        good, bad = [], []
        for row in self._table.filled(batch):
            try:
                self._check(batch, row)
                good.append(row)
            except BadCell as error:
                bad.append(BadRow(batch.lines[row], str(error)))
            if row % 128 == 0:
                give_way()
        return self._all_of(batch.only(good)), bad

    def _all_of(self, batch: Batch) -> RatingRows:
        if not batch.lines:
            return NO_ROWS
        cells = batch.columns
        values = self._values.many(cells["rating"])
        users, items = self._users.many(cells["user"]), self._items.many(cells["item"])
        if "timestamp" in cells:
            return RatingRows(users, items, values, self._times.many(cells["timestamp"]))
        return RatingRows(users, items, values, np.full(len(values), NO_TIME, np.int64))

    def _check(self, batch: Batch, row: int) -> None:
        cells = batch.columns
        if cells["user"][row] not in self._users:
            self._user(cells["user"][row])
        if cells["item"][row] not in self._items:
            self._item(cells["item"][row])
        self._values[cells["rating"][row]]
        if "timestamp" in cells:
            self._times.one(cells["timestamp"][row])


def _number(ids: dict[str, int], id_: str) -> int:
    return ids.setdefault(id_, len(ids))
