"""Sort more ratings than fit in memory, keeping one for each user and item."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from app.domain.arrays import Int64s
from app.domain.precedence import contest
from app.domain.rows import CHUNK_ROWS, RatingRows

# Rows sorted at a time. Sorting takes about 100 bytes for each.
RUN_ROWS = 2**20
# A run remembers every so-manyth pair, which is enough to find any range of it on disk.
FENCE_ROWS = 1_024
_RECORD = np.dtype([("user", "i4"), ("item", "i4"), ("value", "i4"), ("time", "i8")])


class SortedFile:
    """Ratings on disk in order of pair, none twice."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0

    def append(self, rows: RatingRows) -> None:
        records = np.empty(len(rows), _RECORD)
        records["user"], records["item"], records["value"], records["time"] = rows.columns
        with self.path.open("ab") as file:
            file.write(records.data)
        self.size += len(rows)

    def read(self, start: int, count: int) -> RatingRows:
        count = min(count, self.size - start)
        records = np.fromfile(self.path, _RECORD, count, offset=start * _RECORD.itemsize)
        return RatingRows.of(records["user"], records["item"], records["value"], records["time"])

    def chunks(self) -> Iterator[RatingRows]:
        for start in range(0, self.size, CHUNK_ROWS):
            yield self.read(start, CHUNK_ROWS)


class Sorter:
    """Takes rows in the file's order, sorts them in runs, and merges the runs range by range."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[RatingRows] = []
        self._waiting_rows = 0
        self._runs: list[tuple[SortedFile, Int64s]] = []

    def add(self, rows: RatingRows) -> None:
        self._waiting.append(rows)
        self._waiting_rows += len(rows)
        if self._waiting_rows >= RUN_ROWS:
            self._write_run()

    def finish(self) -> SortedFile:
        if self._waiting_rows:
            self._write_run()
        if len(self._runs) == 1:
            return self._runs[0][0]
        merged = SortedFile(self._folder / "merged")
        if self._runs:
            fences = np.sort(np.concatenate([fences for _, fences in self._runs]))
            for low, high in pairwise([*fences[:: RUN_ROWS // FENCE_ROWS], 2**62]):
                merged.append(contest(RatingRows.joined(self._between(low, high))).standing)
        for run, _ in self._runs:
            run.path.unlink()
        return merged

    def _write_run(self) -> None:
        rows = RatingRows.joined(self._waiting)
        self._waiting, self._waiting_rows = [], 0
        rows = contest(rows).standing
        run = SortedFile(self._folder / f"run-{len(self._runs)}")
        run.append(rows)
        self._runs.append((run, rows[::FENCE_ROWS].pairs()))

    def _between(self, low: int, high: int) -> Iterator[RatingRows]:
        for run, fences in self._runs:
            start = max(int(np.searchsorted(fences, low)) - 1, 0) * FENCE_ROWS
            rows = run.read(start, int(np.searchsorted(fences, high)) * FENCE_ROWS - start)
            yield rows[slice(*np.searchsorted(rows.pairs(), [low, high]))]
