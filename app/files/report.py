"""What reading a file found."""

from collections.abc import Iterable
from dataclasses import dataclass

from app.domain.errors import InvalidInput

LISTED_BAD_ROWS = 100


@dataclass(frozen=True, slots=True, order=True)
class BadRow:
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Report:
    """`read` counts every data row: those staged, those `repeated` and those `skipped`."""

    read: int
    repeated: int
    skipped: int
    bad_rows: tuple[BadRow, ...]
    reading: str


class BadCell(Exception):
    """A fault of one row, which --skip-bad-rows may pass over. It does not know its line."""


class Tally:
    """Counts rows, and either stops at the first bad one or keeps a list of them."""

    def __init__(self, skip_bad_rows: bool) -> None:
        self._skip_bad_rows = skip_bad_rows
        self._bad_rows: list[BadRow] = []
        self._good = 0
        self._skipped = 0

    def add(self, good: int, bad: Iterable[BadRow]) -> None:
        self._good += good
        for row in sorted(bad):
            if not self._skip_bad_rows:
                raise InvalidInput(
                    f"line {row.line}: {row.message}. To load the other rows, add --skip-bad-rows"
                )
            self._skipped += 1
            if len(self._bad_rows) < LISTED_BAD_ROWS:
                self._bad_rows.append(row)

    def report(self, staged: int, reading: Iterable[str]) -> Report:
        return Report(
            read=self._good + self._skipped,
            repeated=self._good - staged,
            skipped=self._skipped,
            bad_rows=tuple(self._bad_rows),
            reading=f"Read as {'; '.join(reading)}.",
        )
