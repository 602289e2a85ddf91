"""Where a table's data starts, what each of its columns is, and which kind of record it holds."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from app.domain.errors import BadFile
from app.files.table import (
    NO_VALUE,
    Columns,
    Row,
    listed,
    number_in,
    places_called,
    plain,
    printable,
)

# The rows that a table is judged from; the header must be among the first of them.
HEAD_ROWS = 200
_ROWS_ABOVE_HEADER = 30
# What R, Spark and spreadsheets call a column that has no name.
_UNNAMED = ("V", "X", "_c", "Column", "column", "col")
# A name, another beside which it means something else, and what: Shopify's number of an order,
# WooCommerce's of an order's line, and Google Analytics' price.
_BESIDE = {
    "name": ("lineitemname", "ordernumber"),
    "itemid": ("itemproductid", "lineid"),
    "value": ("eventname", "eventvalue"),
}
# The role of a column of times beside one of dates.
CLOCK = "time of day"
_DATE = re.compile("^date|date$")
_mistake = partial(BadFile, "bad_option", at="--columns")


def option_words(text: str | None) -> list[str]:
    """Of --columns or --attributes. A word with a comma in it goes in double quotes."""
    return [word for line in csv.reader(io.StringIO(text, newline="")) for word in line]


@dataclass(frozen=True, slots=True)
class Kind:
    """What the files of one kind of record look like."""

    name: str
    # How to import one.
    flag: str
    # For each role, its names from the most telling to the least. Equals are the user's to settle.
    roles: dict[str, tuple[frozenset[str], ...]]
    # It needs one role out of each group.
    required: tuple[tuple[str, ...], ...]
    # The sets of roles that give its header away, and the test of a row that has no header.
    telling: tuple[set[str], ...]
    resembles: Callable[[Sequence[str]], bool]
    # The places of a table with no header, from its rows, its width and its separator.
    by_position: Callable[[Sequence[Row], int, str], dict[str, int]]
    # Its names in a zip of several files.
    members: str
    example: str
    # The role that is a number in every row, and so tells data from a header.
    numeric: str | None = None

    def rank(self, role: str, name: str) -> int | None:
        return next((at for at, names in enumerate(self.roles[role]) if plain(name) in names), None)

    def missing(self, roles: Collection[str]) -> list[str]:
        return [group[0] for group in self.required if set(group).isdisjoint(roles)]


class Finder:
    """Finds one kind's columns. `words` are those of --columns."""

    def __init__(self, kind: Kind, kinds: Sequence[Kind], words: Sequence[str] = ()) -> None:
        self.kind, self._kinds = kind, kinds
        self.places: dict[str, int] = {}
        self.names: dict[str, str] = {}
        # Roles that no column is to have, from `description=-`.
        self._without: set[str] = set()
        # Where an id alone makes a row, nearly any file would pass.
        self.lenient = len(kind.required) == 1
        for place, word in enumerate(words):
            if plain(word) not in ("", "skip", "ignore"):
                self._learn(place, word)
        if self.places and self.names:
            raise _mistake(f"go either by position ({kind.example}) or by name (item=NAME)")
        if missing := kind.missing(self.places or kind.roles.keys() - self._without):
            raise _mistake(f"{' and '.join(missing)} must be among them, as in {kind.example}")

    def columns(self, rows: Sequence[Row], separator: str = "") -> Columns:
        """Judge a table from its first rows that are not empty."""
        if not rows:
            raise BadFile("empty", "the file is empty", "check the export that made it")
        header, _ = self.header(rows)
        if header is None:
            rows = self._below_titles(rows)
            if _is_numbering(rows):
                return self._by_position(rows[1:], separator, index=not rows[0].cells[0].strip())
            if not self.names and not self._starts_with_names(rows):
                return self._by_position(rows, separator)
            header = rows[0]
        if len(rows) == 1 and sum(map(is_number, header.cells)) > 1:
            cure = "keep the file's line ends, which curl does with '--data-binary' but not '-d'"
            raise BadFile("unreadable", "the header and the rows are all on one line", cure)
        names = [cell.strip() for cell in header.cells]
        if names[0] == "#" and len(names) == _usual_width(rows) + 1:  # a header in a comment
            del names[0]
        return self.by_name(names, header.line)

    def header(self, rows: Sequence[Row]) -> tuple[Row | None, int]:
        """The row that names the most roles, and how many it names."""
        best, most = None, 0
        only_titles_above = True
        for row in rows[:_ROWS_ABOVE_HEADER]:
            cells = [cell for cell in row.cells[:1_000] if cell.strip()]
            known = len(self._candidates(cells))
            # One known word can be chance, such as a film called "Show", unless it comes first.
            by_chance = known == 1 and (not only_titles_above or any(map(is_number, cells)))
            # So can two: `user,item,4` is a rating.
            if known > most and not by_chance and not (known < 3 and self.has_number(row)):
                best, most = row, known
            only_titles_above &= len(cells) == 1
        if most == 1 and best and len(best.cells) < _usual_width(rows):
            return None, 0
        return best, most

    def has_number(self, row: Row) -> bool:
        return self.kind.numeric is not None and is_number(self._cell(row, self.kind.numeric))

    def by_name(self, names: list[str], line: int) -> Columns:
        seems = next((kind for kind in self._kinds if Finder(kind, ())._is_told_by(names)), None)
        places = self._given(len(names), line) or self._places_among(names, line, seems)
        return Columns(places, names, len(names), line + 1, seems.name if seems else None)

    def _learn(self, place: int, word: str) -> None:
        called, by_name, name = map(str.strip, word.partition("="))
        roles = self.kind.roles
        meant = (role for role in roles if self.kind.rank(role, called) is not None)
        if not (role := plain(called) if plain(called) in roles else next(meant, None)):
            raise _mistake(f"{called!r} is none of {', '.join(roles)}", "write - to skip a column")
        if role in self.places or role in self.names:
            raise _mistake(f"{role} is given twice", "give it once")
        if name == "-":
            self._without.add(role)
        elif by_name:
            self.names[role] = name
        else:
            self.places[role] = place

    def _given(self, width: int, line: int) -> dict[str, int]:
        if (count := max(self.places.values(), default=-1) + 1) > width:
            cause = f"it names {count} columns, but line {line} has {width}"
            raise _mistake(cause, "give one word for each column")
        return dict(self.places)

    def _candidates(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For each role that some column could have, the columns with the best claim to it."""
        found = {role: places_called(name, names) for role, name in self.names.items()}
        keys = list(map(plain, names))
        keys = [_BESIDE[k][1] if k in _BESIDE and _BESIDE[k][0] in keys else k for k in keys]
        for role, ranks in self.kind.roles.items():
            taken = {place for places in found.values() for place in places}
            for known in () if role in self.names or role in self._without else ranks:
                if places := [
                    at for at, key in enumerate(keys) if key in known and at not in taken
                ]:
                    found[role] = places
                    break
        return {role: found[role] for role in self.kind.roles if found.get(role)}

    def _is_told_by(self, names: Sequence[str]) -> bool:
        return any(map(set(self._candidates(names)).issuperset, self.kind.telling))

    def _places_among(self, names: Sequence[str], line: int, seems: Kind | None) -> dict[str, int]:
        found = self._candidates(names)
        missing = [*self.kind.missing(found), *(role for role in self.names if role not in found)]
        if seems and seems is not self.kind and (missing or self.lenient) and not self.names:
            raise self._other_kind(seems, f"{listed(names)} are the columns of {seems.name}", line)
        for role in missing:
            wanted = f"called {self.names[role]!r}" if role in self.names else f"for the {role}"
            raise self._doubt(f"no column {wanted} among {listed(names)}", role, names, line)
        for role, places in found.items():
            if len(places) > 1:
                cause = f"each of {listed([names[at] for at in places])} could be the {role}"
                raise self._doubt(cause, role, names, line)
        chosen = {role: places[0] for role, places in found.items()}
        date = plain(names[chosen["timestamp"]]) if "timestamp" in chosen else ""
        clocks = places_called(_DATE.sub("time", date), names) or places_called("time", names)
        return chosen | {CLOCK: clocks[0]} if clocks and _DATE.search(date) else chosen

    def _by_position(self, rows: Sequence[Row], separator: str, index: bool = False) -> Columns:
        """`index` says that a data frame has put its row numbers first."""
        line, width = rows[0].line, _usual_width(rows)
        widest = max(len(row.cells) for row in rows)
        rows = [Row(row.line, row.cells[index:] or [""]) for row in rows]
        alike = {kind.name: sum(kind.resembles(row.cells) for row in rows) for kind in self._kinds}
        seems = next((kind for kind in self._kinds if 2 * alike[kind.name] > len(rows)), self.kind)
        if not (places := self._given(widest, line)):
            if seems is not self.kind:
                cause = f"there is no header, and {listed(rows[0].cells)} looks like {seems.name}"
                raise self._other_kind(seems, cause, line)
            found = self.kind.by_position(rows, width - index, separator).items()
            places = {role: at + index for role, at in found if role not in self._without}
        return Columns(places, [], max(width, max(places.values()) + 1), line, seems.name)

    def _below_titles(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Without a header to go by, only a comment or a lone cell above wider rows is a title."""
        lone_is_data = self.lenient and (_usual_width(rows) == 1 or len(self.places) == 1)
        for index, row in enumerate(rows[:_ROWS_ABOVE_HEADER]):
            cells = [cell.strip() for cell in row.cells if cell.strip()]
            lone = len(cells) == 1 and not lone_is_data and not cells[0][0].isdigit()
            if not lone and cells[0] != "#" and not cells[0].startswith("# "):
                return rows[index:]
        return rows

    def _starts_with_names(self, rows: Sequence[Row]) -> bool:
        first = rows[0].cells
        if self.kind.numeric:
            word = plain(self._cell(rows[0], self.kind.numeric))
            return word not in NO_VALUE and not any(map(is_number, first))
        # No column must be a number, but most ids have a digit.
        digits = [any(map(str.isdigit, self._cell(row, "item"))) for row in rows[1:]]
        return bool(digits) and all(digits) and not any(map(str.isdigit, "".join(first)))

    def _cell(self, row: Row, role: str) -> str:
        place = self.places.get(role, list(self.kind.roles).index(role))
        return "".join(row.cells[place : place + 1])

    def _doubt(self, cause: str, role: str, names: Sequence[str], line: int) -> BadFile:
        cure = f"say which it is with --columns {role}=NAME"
        in_order = f"name them all in order, as in --columns {self.kind.example}"
        error = BadFile("columns", cause, cure, in_order, at=line)
        error.facts |= {"role": role, "header": printable(names)}
        return error

    def _other_kind(self, seems: Kind, cause: str, line: int) -> BadFile:
        anyway = f"if it does hold {self.kind.name}, add --columns {self.kind.example}"
        error = BadFile("wrong_kind", cause, f"import it {seems.flag}", anyway, at=line)
        error.facts["seems"] = seems.name
        return error


def is_number(cell: str) -> bool:
    return number_in(cell) is not None


def not_plainly(row: Row, expected: str, example: str) -> BadFile:
    cause = f"there is no header, and {listed(row.cells)} is not plainly {expected}"
    cure = f"name the columns in order, as in --columns {example}, where - skips one"
    return BadFile("columns", cause, cure, at=row.line)


def _is_numbering(rows: Sequence[Row]) -> bool:
    """pandas heads its columns 0,1,2. That is also a rating, but then user 0 would have more."""
    cells = [cell.strip() for cell in rows[0].cells if cell.strip()]
    styles = list(product(_UNNAMED, (0, 1)))
    if not rows[0].cells[0].strip() or all(row.cells[0].strip() != "0" for row in rows[1:]):
        styles.append(("", 0))
    numberings = ([f"{stem}{first + n}" for n in range(len(cells))] for stem, first in styles)
    return len(rows) > 1 and len(cells) > 1 and cells in numberings


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))
