"""Sort more ratings or events than fit in memory by user and item, dropping the repeats."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from app.domain.arrays import Int64s
from app.domain.rows import CHUNK_ROWS, Columnar

# Rows sorted at a time. Sorting takes about 100 bytes for each.
RUN_ROWS = 2**20
# A run remembers every so-manyth pair, which is enough to find any range of it on disk.
FENCE_ROWS = 1_024


class SortedFile[Rows: Columnar]:
    """Rows on disk in order of pair, none twice."""

    def __init__(self, path: Path, empty: Rows) -> None:
        self.path, self.size, self._kind = path, 0, type(empty)
        self._record = np.dtype([("", column.dtype) for column in empty.columns])
        self._fields = self._record.names or ()

    def append(self, rows: Rows) -> None:
        records = np.empty(len(rows), self._record)
        for field, column in zip(self._fields, rows.columns, strict=True):
            records[field] = column
        with self.path.open("ab") as file:
            file.write(records.data)
        self.size += len(rows)

    def read(self, start: int, count: int) -> Rows:
        count = min(count, self.size - start)
        records = np.fromfile(self.path, self._record, count, offset=start * self._record.itemsize)
        return self._kind.of(*(records[field] for field in self._fields))

    def chunks(self) -> Iterator[Rows]:
        for start in range(0, self.size, CHUNK_ROWS):
            yield self.read(start, CHUNK_ROWS)


class Sorter[Rows: Columnar]:
    """Takes rows in the file's order, sorts them in runs, and merges the runs range by range."""

    def __init__(self, folder: Path, empty: Rows, settle: Callable[[Rows], Rows]) -> None:
        """`settle` sorts rows by pair, and drops those that others repeat or replace."""
        self._folder, self._empty, self._settle = folder, empty, settle
        self._waiting: list[Rows] = []
        self._waiting_rows = 0
        self._runs: list[tuple[SortedFile[Rows], Int64s]] = []

    def add(self, rows: Rows) -> None:
        self._waiting.append(rows)
        self._waiting_rows += len(rows)
        if self._waiting_rows >= RUN_ROWS:
            self._write_run()

    def finish(self) -> SortedFile[Rows]:
        if self._waiting_rows:
            self._write_run()
        if len(self._runs) == 1:
            return self._runs[0][0]
        merged = SortedFile(self._folder / "merged", self._empty)
        if self._runs:
            fences = np.sort(np.concatenate([fences for _, fences in self._runs]))
            for low, high in pairwise([*fences[:: RUN_ROWS // FENCE_ROWS], 2**62]):
                merged.append(self._settle(self._empty.joined(self._between(low, high))))
        for run, _ in self._runs:
            run.path.unlink()
        return merged

    def _write_run(self) -> None:
        rows = self._empty.joined(self._waiting)
        self._waiting, self._waiting_rows = [], 0
        rows = self._settle(rows)
        run = SortedFile(self._folder / f"run-{len(self._runs)}", self._empty)
        run.append(rows)
        self._runs.append((run, rows[::FENCE_ROWS].pairs()))

    def _between(self, low: int, high: int) -> Iterator[Rows]:
        for run, fences in self._runs:
            start = max(int(np.searchsorted(fences, low)) - 1, 0) * FENCE_ROWS
            rows = run.read(start, int(np.searchsorted(fences, high)) * FENCE_ROWS - start)
            yield rows[slice(*np.searchsorted(rows.pairs(), [low, high]))]
