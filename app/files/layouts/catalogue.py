"""A catalogue: one item a row, or one of an item's variants."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import orjson

from app.domain import limits
from app.domain.ids import CONTROL_CHARACTERS
from app.domain.items import ItemUpdate
from app.domain.times import NO_TIME, format_time
from app.files.guard import TOTAL
from app.files.header import Kind, is_number, not_plainly
from app.files.layouts import categories
from app.files.layouts.attributes import AttributeReader
from app.files.layouts.cells import TRUTH, IdReader, read_text, unmarked_sku
from app.files.layouts.dates import TimeReader
from app.files.layouts.layout import Layout, ReadOptions
from app.files.layouts.names import ITEM, THINGS, names, ranked
from app.files.report import BadCell
from app.files.table import Batch, Cell, NotText, Row, Table, give_way, plain, shown, spelling

_CHUNK_ITEMS = 5_000
_REMEMBERED_CATEGORIES = 10_000
_FIELDS = attrgetter(*(field.name for field in fields(ItemUpdate)))
_NUL, _CONTROL = re.compile("\0"), re.compile(f"[{CONTROL_CHARACTERS}]")
_MARKUP = re.compile(r"(?i)<style[^<>]*>[^<]*|<[^<>]*>")
_YEAR_OR_DATE = re.compile(r"\s*(\d{4}(\.0)?|\d+[-/.]\w+[-/.]\d+)\s*")
# MovieLens 100K's u.item ends in one 0 or 1 for each of these, after a flag for "unknown".
_FLAGS = (
    "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)


def _by_position(rows: Sequence[Row], width: int, _separator: str) -> dict[str, int]:
    first = rows[0].cells
    if width == len(first) == 24 and {flag.strip() for flag in first[5:]} <= {"0", "1"}:
        return {"item": 0, "title": 1} | {name: at for at, name in enumerate(_FLAGS.split(), 6)}
    seconds, thirds, others = (
        [cell for row in rows for cell in row.cells[:width][part] if cell.strip()]
        for part in (slice(1, 2), slice(2, 3), slice(3, None))
    )
    if 2 * sum(bool(_YEAR_OR_DATE.fullmatch(cell)) for cell in seconds) > len(seconds):
        raise not_plainly(rows[0], "an id and a title", "item,published_at,title")
    if others or (thirds and all(map(is_number, thirds))):
        raise not_plainly(rows[0], "an id, a title and categories", "item,title,-,categories")
    return dict(zip(ITEMS.roles, range(3 if thirds else 2 if seconds else 1), strict=False))


ITEMS: Kind = Kind(
    "items",
    "with --items",
    {
        "item": (ITEM[0], names("id"), *ITEM[1:]),
        "title": (
            names("title"),
            names(THINGS, "title"),
            names(THINGS, "name"),
            names("name"),
            names(f"label {THINGS}"),
        ),
        "categories": (
            *ranked("categories genres category"),
            names("genre categoryname") | names(THINGS, "category categories genre genres"),
            names("tags"),
        ),
        "hidden": (names("hidden ishidden hide"),),
        "description": (
            names("description"),
            names(THINGS, "description"),
            *ranked("longdescription shortdescription overview synopsis plot bodyhtml"),
        ),
        "published_at": ranked(
            "publishedat publishedon publisheddate publishdate datepublished publicationdate "
            "releasedate releasedat dateadded createdat datecreated"
        ),
        "attributes": (names("attributes"),),
        # The product that a row is a variant of.
        "product": ranked("handle urlhandle"),
    },
    required=(("item",),),
    telling=({"item", "title"}, {"item", "categories"}, {"item", "hidden"}),
    resembles=lambda cells: "|" in "".join(cells[2:3]) or " " in "".join(cells[1:2]).strip(),
    by_position=_by_position,
    members=r"movies|items|products|books|catalog(ue)?|.*\.item",
    example="item,title,categories,hidden",
)


class Catalogue(Layout[list[ItemUpdate]]):
    """Each item's first row goes to disk, and what later rows change stays here."""

    def __init__(self, table: Table, options: ReadOptions, folder: Path) -> None:
        super().__init__(table, options)
        self._path = folder / "items"
        self._path.touch()
        self._later: dict[str, ItemUpdate | None] = {}
        self._attributes = AttributeReader(table, options.attributes)
        self._dates = TimeReader(table, "published_at", options.date_order, any_year=True)
        self._id = IdReader(table, "item")
        self._categories_met: dict[str, None] = {}
        self._product: dict[str, Cell] = {}
        name, sample = table.columns.name("categories"), table.sample("categories")
        # Under a singular name, "Home, Garden & Tools" is one category.
        self._separator = (
            "|" if plain(name).endswith(("y", "e")) else categories.separator_in(sample)
        )
        self._splits = any(self._separator in cell for cell in sample)
        self._is_html = plain(table.columns.name("description")).endswith("html")
        # The items of the skipped rows, and None for a row that does not say which.
        self.skipped_ids: set[str | None] = set()

    def chunks(self) -> Iterator[list[ItemUpdate]]:
        with self._path.open("rb") as file:
            while chunk := [self._whole(line) for line in islice(file, _CHUNK_ITEMS)]:
                yield chunk

    def _whole(self, line: bytes) -> ItemUpdate:
        item_id, title, names, *rest = orjson.loads(line)
        item = ItemUpdate(item_id, title, None if names is None else tuple(names), *rest)
        return _joined(item, later) if (later := self._later[item_id]) else item

    def _prepared(self, batch: Batch) -> Batch:
        """A shop fills in a product's first row only. A row with no id is one of its pictures."""
        batch = batch.only(self._table.filled(batch))
        if "product" not in batch.columns:
            return batch
        rows = {}
        for index, line in enumerate(batch.lines):
            row = batch.row(index)
            row["item"] = unmarked_sku(row["item"])
            if not row["product"] or row["product"] != self._product.get("product"):
                rows[line] = self._product = row
            elif row["item"]:
                rows[line] = self._product | {role: cell for role, cell in row.items() if cell}
        columns = {role: [row[role] for row in rows.values()] for role in batch.columns}
        return Batch(list(rows), dict(columns), batch.broken)

    def _add(self, batch: Batch) -> int:
        items = [self._item(batch.row(index), index) for index in range(len(batch.lines))]
        with self._path.open("ab") as out:
            for item in items:
                if item.item_id in self._later:
                    self._later[item.item_id] = _joined(self._later[item.item_id] or item, item)
                else:
                    self._later[item.item_id] = None
                    out.write(orjson.dumps(_FIELDS(item), option=orjson.OPT_APPEND_NEWLINE))
                if item.categories and len(self._categories_met) < _REMEMBERED_CATEGORIES:
                    self._categories_met |= dict.fromkeys(item.categories)
        return len(items)

    def _record(self, row: dict[str, Cell]) -> dict[str, Any]:
        item = self._item(row)
        record = {name: value for name, value in asdict(item).items() if value is not None}
        if item.published_at is not None:
            record["published_at"] = format_time(item.published_at)
        return record

    def _skip(self, error: BadCell, row: dict[str, Cell]) -> None:
        super()._skip(error, row)
        try:
            self.skipped_ids.add(self._id.read(row.get("item")))
        except BadCell:
            self.skipped_ids.add(None)

    def _finish(self) -> list[str]:
        self.item_ids, self.size = list(self._later), len(self._later)
        notes = [f"categories split at {self._separator!r}"] * self._splits
        notes += categories.look_alikes(self._categories_met)
        return [*self._id.notes, *notes, *sorted(self._dates.notes), *self._attributes.notes]

    def _item(self, cells: dict[str, Cell], index: int = 1) -> ItemUpdate:
        if index % 32 == 0:
            give_way()
        item = ItemUpdate(
            self._id.read(cells["item"]),
            self._text(cells.get("title"), "title", limits.TITLE_LENGTH),
            self._categories(cells),
            _hidden(cells.get("hidden")),
            self._text(self._description(cells), "description", limits.DESCRIPTION_LENGTH),
            None if (date := cells.get("published_at")) is None else self._dates.one(date),
            self._attributes(cells),
        )
        only_an_id = not (item.title or item.categories or self._table.exact)
        if only_an_id and TOTAL.fullmatch(str(cells["item"]).strip()):
            raise BadCell(
                f"{shown(cells['item'])} starts a row of totals, not an item", "remove it"
            )
        return item

    def _description(self, cells: dict[str, Cell]) -> Cell:
        cell = cells.get("description")
        if isinstance(cell, NotText) and (parts := categories.bracketed(cell.spelling)) is not None:
            return "\n".join(parts)
        if isinstance(cell, str) and self._is_html:
            return " ".join(html.unescape(_MARKUP.sub(" ", cell)).split())
        return cell

    def _text(self, cell: Cell, role: str, length: int) -> str | None:
        if cell is None:
            return None
        text = read_text(cell, role, self._table.exact)
        if not self._table.exact and not str(cell).lstrip().startswith("'"):
            text = unicodedata.normalize("NFC", text)  # so that a typed search finds it
        return _checked(text, role, length, _NUL)

    def _categories(self, cells: dict[str, Cell]) -> tuple[str, ...] | None:
        if "Western" in cells:
            return tuple(name for name in _FLAGS.split() if spelling(cells[name]).strip() == "1")
        if (cell := cells.get("categories")) is None:
            return None
        if isinstance(cell, NotText):
            found = categories.bracketed(cell.spelling)
        else:
            text = read_text(cell, "categories", self._table.exact)
            found = categories.split(text, self._separator)
        if found is None:
            raise BadCell(f"categories {shown(cell)} is not a list of names", 'write ["a", "b"]')
        distinct, most = dict.fromkeys(filter(None, found)), limits.CATEGORIES_PER_ITEM
        if len(distinct) > most:
            raise BadCell(f"{shown(cell)} is {len(distinct)} categories", f"keep at most {most}")
        return tuple(
            _checked(one, "category", limits.CATEGORY_LENGTH, _CONTROL) for one in distinct
        )


def _joined(item: ItemUpdate, later: ItemUpdate) -> ItemUpdate:
    """An empty cell clears what is stored, but not what another row of the file has given."""
    values: list[Any] = [None if value in ("", (), NO_TIME) else value for value in _FIELDS(later)]
    values[-1] = {name: value for name, value in (values[-1] or {}).items() if value is not None}
    return later.followed_by(item).followed_by(ItemUpdate(*values))


def _checked(text: str, noun: str, length: int, forbidden: re.Pattern[str]) -> str:
    if len(text) > length:
        cures = ["leave that column out with --columns description=-"] * (noun == "description")
        raise BadCell(f"{noun} {shown(text)} has over {length:,} characters", "shorten it", *cures)
    if found := forbidden.search(text):
        raise BadCell(f"{noun} {shown(text)} holds the control character {found[0]!r}", "remove it")
    return read_text(text, noun, exact=True)


def _hidden(cell: Cell) -> bool | None:
    """An empty cell keeps what is stored: no item comes out of hiding by oversight."""
    if (text := spelling(cell).strip().lower()) and text not in TRUTH:
        raise BadCell(f"hidden {shown(cell)} is neither true nor false", "write one of the two")
    return TRUTH.get(text)
