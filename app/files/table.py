"""The shape that every format is brought to: batches of cells that know their lines."""

import re
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from app.domain.progress import Progress, unwatched
from app.files.report import BadCell

# RecBole writes a column's type after its name.
_NO_PART_OF_A_NAME = re.compile(r":(token|float)(_seq)?$|[\W_]")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
# How programs spell a missing number or time, in lower case.
NO_VALUE = frozenset(("", "-", "null", "\\n", "none", "nan", "nat", "na", "n/a"))


@dataclass(frozen=True, slots=True)
class NotText:
    """A JSON list, object, boolean or NaN, or the number of an attribute."""

    spelling: str


# None is a cell that the row does not have, which differs from an empty one.
Cell = str | NotText | None


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


class Batch(NamedTuple):
    """Rows as columns, by role, and the rows among them that could not be cut into cells."""

    lines: Sequence[int]
    columns: dict[str, Sequence[Cell]]
    broken: Sequence[BadCell] = ()

    def row(self, index: int) -> dict[str, Cell]:
        return {role: cells[index] for role, cells in self.columns.items()}

    def only(self, rows: Sequence[int]) -> Batch:
        columns = {role: [cells[row] for row in rows] for role, cells in self.columns.items()}
        return Batch([self.lines[row] for row in rows], dict(columns), self.broken)


@dataclass(slots=True)
class Columns:
    """`places` gives each role's column. `header` is empty where the file has none."""

    places: dict[str, int]
    header: list[str] = field(default_factory=list)
    width: int = 0
    first_line: int = 1
    # The kind of record that they look like.
    seems: str | None = None
    # Further roles, and the names of their columns.
    taken: dict[str, str] = field(default_factory=dict)

    @property
    def start(self) -> str:
        line = self.first_line
        return f"header on line {line - 1}" if self.header else f"no header, data from line {line}"

    def take(self) -> None:
        """JSON's keys may turn up at any line, so it calls this again."""
        for role, name in self.taken.items():
            if places := places_called(name, self.header):
                self.places.setdefault(role, places[0])

    def name(self, role: str) -> str:
        place = self.places.get(role, len(self.header))
        return self.header[place] if place < len(self.header) else ""

    def batch(self, rows: Sequence[Row], broken: Sequence[BadCell] = ()) -> Batch:
        columns = {
            role: [row.cells[place] if place < len(row.cells) else None for row in rows]
            for role, place in self.places.items()
        }
        return Batch([row.line for row in rows], dict(columns), broken)


@dataclass(slots=True)
class Table:
    """An opened file. `batches` starts from the first data row each time that it is called.

    `exact` text is JSON's, where spaces and apostrophes always belong to the value.
    """

    form: str
    columns: Columns
    batches: Callable[[Progress], Iterator[Batch]]
    exact: bool = False

    def cells(self, role: str) -> Iterator[tuple[int, str]]:
        """A pass over one column: each row's line and text."""
        for batch in self.batches(unwatched) if role in self.columns.places else ():
            for row in self.filled(batch):
                yield batch.lines[row], spelling(batch.columns[role][row]).strip()
            give_way()

    def sample(self, role: str) -> list[str]:
        return [text for _, text in islice(self.cells(role), 1_000) if text]

    def filled(self, batch: Batch) -> Sequence[int]:
        """The rows that are neither empty nor the header again, as in files joined end to end."""
        if self.exact:
            return range(len(batch.lines))
        header = [self.columns.name(role) for role in batch.columns]
        rows = (
            [cell.strip() if isinstance(cell, str) else "" for cell in row]
            for row in zip(*batch.columns.values(), strict=True)
        )
        return [index for index, row in enumerate(rows) if any(row) and row != header]


def give_way() -> None:
    """Hand the interpreter to any thread that waits for it.

    Python would do so only after 5 ms, and a request needs it several times. Called between
    batches, this keeps an import inside a serving process from being felt. A command reads on
    the main thread, where nobody is waiting.
    """
    if threading.current_thread() is not threading.main_thread():
        time.sleep(1e-6)


def plain(name: str) -> str:
    """`User-ID`, `userId` and `user id` are one name."""
    return _NO_PART_OF_A_NAME.sub("", unicodedata.normalize("NFKC", name[:200]).casefold())


def places_called(wanted: str, names: Sequence[str]) -> list[int]:
    exact, key = [place for place, name in enumerate(names) if name == wanted], plain(wanted)
    return exact or [place for place, name in enumerate(names) if key and key == plain(name)]


def spelling(cell: Cell) -> str:
    return cell.spelling if isinstance(cell, NotText) else cell or ""


def number_in(cell: Cell) -> float | None:
    text = unicodedata.normalize("NFKC", spelling(cell)).strip().replace(",", ".").replace("−", "-")
    return float(text) if len(text) <= 100 and _DECIMAL.fullmatch(text) else None


def shown(cell: Cell) -> str:
    """A cell as a message quotes it: short, and safe to print."""
    text = spelling(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if names[12:] else "")


def printable(names: Sequence[str]) -> list[str]:
    """A header as an answer can carry it: short, and with no stray byte."""
    return [name[:200].encode(errors="replace").decode() for name in names[:1_000]]
