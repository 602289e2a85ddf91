"""Attributes out of a catalogue: the columns that --attributes names, and an export's own."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from app.domain.attributes import LARGEST_NUMBER, AttributeChanges, check_attributes, check_name
from app.domain.errors import BadFile, InvalidInput
from app.domain.progress import unwatched
from app.files.guard import unguarded
from app.files.header import option_words
from app.files.layouts import categories
from app.files.layouts.cells import TRUTH, read_text
from app.files.report import BadCell
from app.files.table import NO_VALUE, Cell, NotText, Table, give_way, listed, shown, spelling

_TYPES = NUMBER, BOOLEAN, LIST, TEXT = "number", "boolean", "list", "text"
_TRUTH_WORDS = ("true", "false", "yes", "no", "t", "f")
_NO_VALUE = NO_VALUE | {"#n/a"}
_CURRENCY = re.compile(r"^[$€£¥₹] ?| ?[$€£¥₹]$")
# By decimal mark. With a zero in front, as in a postcode, digits are text.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)"
        rf"(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:[eE][-+][0-9]{{1,2}})?"
    )
    for mark, group in (".,", ",.")
}
_mistake = partial(BadFile, "bad_option", at="--attributes")


class AttributeReader:
    """`wanted` is what --attributes says: `price`, `price=Unit price` or `size:text`."""

    def __init__(self, table: Table, wanted: str | None) -> None:
        self._table, words = table, option_words(wanted)
        self._columns = {f"attribute {one.name}": one for one in map(_Column, words)}
        if len(self._columns) < len(words):
            raise _mistake("a name is given twice", "give it once")
        table.columns.taken = {role: column.header for role, column in self._columns.items()}
        table.columns.take()
        if words:
            self._survey()
        self.notes = [column.note for column in self._columns.values() if column.type]

    def __call__(self, cells: Mapping[str, Cell]) -> AttributeChanges | None:
        given = _object(cells["attributes"]) if "attributes" in cells else {}
        for role, column in self._columns.items():
            if (cell := cells.get(role)) is not None:
                given[column.name] = column.read(cell, self._table.exact)
        try:
            return check_attributes(given) if given else None
        except InvalidInput as error:
            raise BadCell(*str(error).rsplit("; ", 1)) from None

    def _survey(self) -> None:
        """The whole column decides its type: sizes can be 38 and 40 for long before an XL."""
        table, header = self._table, self._table.columns.header
        for batch in table.batches(unwatched):
            # JSON says its own types, but a key may come late.
            if table.exact == (table.columns.places.keys() >= self._columns.keys()):
                break
            for row in () if table.exact else table.filled(batch):
                for role, column in self._columns.items():
                    column.see(batch.lines[row], unguarded(spelling(batch.columns[role][row])))
            give_way()
        for role, column in self._columns.items():
            if role not in table.columns.places and (header or not table.exact):
                cure = f"choose among {listed(header)}" if header else "give the file a header"
                raise _mistake(f"no column is called {column.header!r}", cure)
            if not table.exact:
                column.settle()


class _Column:
    def __init__(self, word: str) -> None:
        rest, _, ending = word.strip().rpartition(":")
        self.type: str | None = ending if rest and ending in _TYPES else None
        name, _, header = map(str.strip, (rest if self.type else word).partition("="))
        try:
            self.name, self.header = check_name(name), header or name
        except InvalidInput as error:
            raise _mistake(*str(error).rsplit("; ", 1)) from None
        # What the cells so far allow and show.
        self._marks, self._truths, self._lists, self._codes = list(_NUMBERS), True, False, False
        self._numbers = self._others = 0
        self._first: dict[str, tuple[int, str]] = {}

    @property
    def note(self) -> str:
        comma = " with a decimal comma" if self.type == NUMBER and self._marks == [","] else ""
        return f"{self.name} as {self.type if self.type == TEXT else f'a {self.type}'}{comma}"

    def see(self, line: int, text: str) -> None:
        if text.lower() in _NO_VALUE:
            return
        self._truths &= text.lower() in _TRUTH_WORDS
        self._lists |= "|" in text or categories.bracketed(text) is not None
        if marks := [mark for mark in self._marks if _number(text, mark) is not None]:
            self._marks, self._numbers = marks, self._numbers + 1
            self._first.setdefault("," if "," in text else "." if "." in text else "", (line, text))
        else:
            self._others, self._codes = self._others + 1, self._codes or text.isdigit()
            self._first.setdefault("other", (line, text))

    def settle(self) -> None:
        if self.type is None and not self._others and len(self._marks) > 1 and "." in self._first:
            cause = "could have a decimal point or one between thousands, and no row settles it"
            raise self._doubt(".", cause, f"for a decimal one, add --attributes {self.name}:number")
        if self.type is None and not self._others:
            self.type = NUMBER if self._numbers else TEXT
        elif self.type is None:
            # One stray cell must not make text of all prices, and so empty every list that asks.
            if self._numbers > self._others and not (self._codes or self._lists):
                cure = f"give the type with --attributes {self.name}:text or {self.name}:number"
                raise self._doubt("other", "is no number, but most of its column is", cure)
            self.type = BOOLEAN if self._truths else LIST if self._lists else TEXT
        if self.type == NUMBER and len(self._marks) > 1 and "," in self._first:
            cause = "could have a decimal comma or one between thousands, and no row settles it"
            raise self._doubt(",", cause, "write numbers with a point and no comma")

    def read(self, cell: str | NotText, exact: bool) -> object:
        """An empty cell gives None, which removes the attribute."""
        if isinstance(cell, NotText):
            return cell.spelling if self.type == TEXT else _loaded(cell.spelling)
        if self.type in (NUMBER, BOOLEAN) and cell.strip().lower() in _NO_VALUE:
            return None
        if not (text := read_text(cell, self.name, exact)):
            return None
        if self.type in (TEXT, None):
            return text if exact else unicodedata.normalize("NFC", text)
        if self.type == LIST:
            names = categories.split(text, "|" if self._lists else ",")
            value: object = names and [name for name in names if name]
        else:
            truth = TRUTH.get(text.lower())
            value = truth if self.type == BOOLEAN else _number(text, self._marks[0])
        if value is None:
            raise BadCell(f"{self.name} {shown(cell)} is not a {self.type}", "correct or empty it")
        return value

    def _doubt(self, sort: str, cause: str, cure: str) -> BadFile:
        line, text = self._first[sort]
        cause = f"{self.name} {shown(text)} {cause}"
        return BadFile("attribute_type", cause, "correct it", cure, at=line)


def _number(text: str, mark: str) -> float | None:
    """None also for one so long, such as a barcode, that it would lose digits."""
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", text[:100]).replace("−", "-"))
    if not _NUMBERS[mark].fullmatch(text):
        return None
    number = float(re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(",", "."))
    return number if abs(number) < LARGEST_NUMBER else None


def _loaded(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _object(cell: Cell) -> dict[str, object]:
    if spelling(cell).strip().lower() in _NO_VALUE:
        return {}
    if not isinstance(value := _loaded(read_text(spelling(cell), "attributes", False)), dict):
        cures = 'write {"price": 9.5}', "leave that column out with --columns attributes=-"
        raise BadCell(f"attributes {shown(cell)} is not a JSON object", *cures)
    return value
