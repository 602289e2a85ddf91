"""What every layout does: sift out the bad rows, stage the others, and say how it read them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from app.domain.arrays import Int32s
from app.domain.errors import BadFile
from app.domain.formats import DateOrder
from app.domain.progress import Progress, part_of
from app.domain.scale import Scale
from app.files.report import BadCell, BadRow, Report
from app.files.table import Batch, Cell, Table, give_way, listed, printable

_LISTED_BAD_ROWS = 100
_FIRST_ROWS = 5
# The share of the time that goes before the last sort.
_READING = 0.9
# The number of a cell that names nothing.
NOTHING = -1


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """What a user can say about a file that does not say it itself, as the flags are typed."""

    columns: str | None = None
    skip_bad_rows: bool = False
    date_order: DateOrder | None = None
    encoding: str | None = None
    from_scale: Scale | None = None
    attributes: str | None = None
    event_type: str | None = None


class Memo(dict[Cell, int]):
    """Cells repeat, so each spelling is checked once and the rest are look-ups in C."""

    def __init__(self, read: Callable[[Cell], int]) -> None:
        self._read = read

    def __missing__(self, cell: Cell) -> int:
        self[cell] = number = self._read(cell)
        return number

    def many(self, cells: Sequence[Cell]) -> Int32s:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


class Numbering(Memo):
    """Numbers the names in a column as they first appear."""

    def __init__(self, name_in: Callable[[Cell], str | None]) -> None:
        self.names: dict[str, int] = {}
        self.name_in = name_in

    def __missing__(self, cell: Cell) -> int:
        name = self.name_in(cell)
        self[cell] = number = NOTHING if name is None else self.number(name)
        return number

    def number(self, name: str) -> int:
        return self.names.setdefault(name, len(self.names))


class Layout[Chunk](ABC):
    """Reads a batch in one go, and only if that fails looks at its rows one by one."""

    # Rows staged, without the repeats.
    size: int

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table, self._options = table, options
        self._numberings: list[Numbering] = []
        self.report = Report()

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]:
        """What was staged. Each call starts from the beginning."""

    @abstractmethod
    def _record(self, row: dict[str, Cell]) -> dict[str, Any]:
        """One row as the API would give it, or BadCell."""

    @abstractmethod
    def _add(self, batch: Batch) -> int:
        """Stages the rows and counts them. If any is bad, it stages none and raises BadCell."""

    @abstractmethod
    def _finish(self) -> list[str]:
        """Sets `size`, and gives notes on how values were understood."""

    def _prepared(self, batch: Batch) -> Batch:
        """With whatever a cell takes from other cells."""
        return batch

    def _skip(self, error: BadCell, row: dict[str, Cell]) -> None:
        """`row` is empty if it could not be cut into cells."""
        if not self._options.skip_bad_rows:
            error.skippable = True
            raise error
        if not self.report.skipped:
            self._first_fault = error
        self.report.skipped += 1
        if self.report.skipped <= _LISTED_BAD_ROWS:
            self.report.bad_rows.append(BadRow(error.at, error.message, error.cause))

    def stage(self, progress: Progress) -> None:
        report, good = self.report, 0
        for batch in self._table.batches(part_of(progress, 0, _READING)):
            good += self._sift(self._prepared(batch))
            give_way()
        report.read = good + report.skipped
        if report.skipped > good:
            first = self._first_fault
            cause = f"{first.cause}, and {report.skipped:,} of the {report.read:,} rows are bad"
            raise BadFile("mostly_bad", cause, *first.cures, at=first.at)
        notes = self._finish()
        report.repeated = good - self.size
        report.reading = f"Read as {'; '.join([self._table.form, *self._describe(), *notes])}."
        progress(1.0)

    def _sift(self, batch: Batch) -> int:
        bad: list[tuple[BadCell, dict[str, Cell]]] = [(error, {}) for error in batch.broken]
        known: list[dict[Any, int]] = [*self._numberings, *(n.names for n in self._numberings)]
        sizes = list(map(len, known))
        try:
            count = self._add(batch) if batch.lines else 0
        except BadCell:
            # An id that only bad rows have must not become a user or an item.
            for names, size in zip(known, sizes, strict=True):
                while len(names) > size:
                    names.popitem()
            good = []
            for row in self._table.filled(batch):
                try:
                    self._record(batch.row(row))
                    good.append(row)
                except BadCell as error:
                    error.at = batch.lines[row]
                    bad.append((error, batch.row(row)))
                if row % 32 == 0:
                    give_way()
            batch = batch.only(good)
            count = self._add(batch) if good else 0
        for fault in sorted(bad, key=lambda fault: fault[0].at):
            self._skip(*fault)
        if wanted := _FIRST_ROWS - len(self.report.first_rows):
            rows = islice(self._table.filled(batch), wanted)
            self.report.first_rows += (self._record(batch.row(row)) for row in rows)
        return count

    def _describe(self) -> Iterator[str]:
        columns, report = self._table.columns, self.report
        report.header, report.seems = printable(columns.header), columns.seems
        names = columns.header or [f"column {at + 1}" for at in range(columns.width)]
        chosen = [names[place] for place in columns.places.values()]
        report.columns = dict(zip(columns.places, printable(chosen), strict=True))
        quoted: Callable[[str], str] = repr if columns.header else str
        yield ", ".join(f"{r} from {quoted(n)}" for r, n in report.columns.items()) or "no rows"
        if others := [n for at, n in enumerate(names) if n and at not in columns.places.values()]:
            yield f"ignoring {listed(others) if columns.header else ', '.join(others[:12])}"
