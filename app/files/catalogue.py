"""Read, check and stage a catalogue."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from app.domain import limits
from app.domain.ids import CONTROL_CHARACTERS
from app.domain.items import ItemUpdate
from app.domain.progress import Progress
from app.files import categories
from app.files.cells import IdReader, read_text
from app.files.formats import opened, scratch_folder
from app.files.guard import TOTAL
from app.files.layout import FLAGGED_GENRES
from app.files.names import CATALOGUE, plain
from app.files.options import ReadOptions
from app.files.report import BadCell, BadRow, Report, Tally
from app.files.table import Cell, NotText, Table, give_way, shown

CHUNK_ITEMS = 5_000
_ITEMS_BETWEEN_PAUSES = 32
_NUL, _CONTROL = re.compile("\0"), re.compile(f"[{CONTROL_CHARACTERS}]")
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)


@dataclass(frozen=True, slots=True)
class StagedCatalogue:
    """A checked file. Each item's first row is on disk, and what later rows change is here."""

    item_ids: list[str]
    report: Report
    _path: Path
    _changes: Mapping[str, ItemUpdate]

    @property
    def size(self) -> int:
        return len(self.item_ids)

    def chunks(self) -> Iterator[list[ItemUpdate]]:
        """Each item once, in order of first appearance. Each call starts from the beginning."""
        with self._path.open(encoding="ascii") as file:
            while chunk := [self._item(line) for line in islice(file, CHUNK_ITEMS)]:
                yield chunk

    def _item(self, line: str) -> ItemUpdate:
        item_id, title, names, hidden = json.loads(line)
        item = ItemUpdate(item_id, title, None if names is None else tuple(names), hidden)
        return _overlaid(item, self._changes[item_id]) if item_id in self._changes else item


@contextmanager
def read_catalogue(
    path: Path, options: ReadOptions, progress: Progress
) -> Iterator[StagedCatalogue]:
    with scratch_folder() as folder:
        yield _stage(path, folder, options, progress)


def _stage(path: Path, folder: Path, options: ReadOptions, progress: Progress) -> StagedCatalogue:
    tally = Tally(options.skip_bad_rows)
    item_ids: dict[str, None] = {}
    changes: dict[str, ItemUpdate] = {}
    staged = folder / "items"
    with (
        opened(path, folder, CATALOGUE, options) as table,
        staged.open("w", encoding="ascii") as out,
    ):
        reader = _ItemReader(table)
        for item in reader.items(tally, progress):
            if item.item_id in item_ids:
                changes[item.item_id] = _overlaid(changes.get(item.item_id, item), item)
            else:
                item_ids[item.item_id] = None
                print(
                    json.dumps([item.item_id, item.title, item.categories, item.hidden]), file=out
                )
    progress(1.0)
    report = tally.report(len(item_ids), [table.form, *table.layout.describe(), *reader.notes])
    return StagedCatalogue(list(item_ids), report, staged, changes)


def _overlaid(item: ItemUpdate, later: ItemUpdate) -> ItemUpdate:
    return ItemUpdate(
        item.item_id,
        item.title if later.title is None else later.title,
        item.categories if later.categories is None else later.categories,
        item.hidden if later.hidden is None else later.hidden,
    )


class _ItemReader:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._id = IdReader(table, "item")
        self._look_alikes = categories.LookAlikes()
        # Under a singular name, "Home, Garden & Tools" is one category.
        singular = plain(table.layout.name("categories") or "").endswith(("y", "e"))
        sample = table.sample("categories")
        self._separator = "|" if singular else categories.separator_in(sample)
        splits = any(self._separator in cell for cell in sample)
        self._notes = [f"categories split at {self._separator!r}"] if splits else []

    @property
    def notes(self) -> list[str]:
        return [*self._id.notes, *self._notes, *self._look_alikes.notes]

    def items(self, tally: Tally, progress: Progress) -> Iterator[ItemUpdate]:
        for batch in self._table.batches(progress):
            good, bad = 0, list(batch.broken)
            for row in self._table.filled(batch):
                try:
                    yield self._item({role: cells[row] for role, cells in batch.columns.items()})
                    good += 1
                except BadCell as error:
                    bad.append(BadRow(batch.lines[row], str(error)))
                if row % _ITEMS_BETWEEN_PAUSES == 0:
                    give_way()
            tally.add(good, bad)

    def _item(self, cells: Mapping[str, Cell]) -> ItemUpdate:
        item = ItemUpdate(
            self._id(cells["item"]),
            self._title(cells.get("title")),
            self._categories(cells),
            _hidden(cells.get("hidden")),
        )
        only_an_id = not (item.title or item.categories or self._table.exact)
        if only_an_id and TOTAL.fullmatch(str(cells["item"]).strip()):
            raise BadCell(f"{shown(cells['item'])} starts a row of totals, not an item; remove it")
        self._look_alikes.see(item.categories or ())
        return item

    def _title(self, cell: Cell) -> str | None:
        if cell is None:
            return None
        title = read_text(cell, "title", self._table.exact)
        if not self._table.exact and not str(cell).lstrip().startswith("'"):
            title = unicodedata.normalize("NFC", title)  # so that a typed search finds it
        return _checked(title, "title", limits.TITLE_LENGTH, _NUL)

    def _categories(self, cells: Mapping[str, Cell]) -> tuple[str, ...] | None:
        if FLAGGED_GENRES[0] in cells:
            return tuple(name for name in FLAGGED_GENRES if str(cells[name]).strip() == "1")
        if (cell := cells.get("categories")) is None:
            return None
        if isinstance(cell, NotText):
            names = categories.from_json(cell.spelling)
        else:
            text = read_text(cell, "categories", self._table.exact)
            names = categories.split(text, self._separator)
        if names is None:
            raise BadCell(f'categories {shown(cell)} is not a list of names; write ["a", "b"]')
        distinct = dict.fromkeys(name for name in names if name)
        if len(distinct) > limits.CATEGORIES_PER_ITEM:
            raise BadCell(
                f"{shown(cell)} is {len(distinct)} categories; keep at most "
                f"{limits.CATEGORIES_PER_ITEM}"
            )
        return tuple(
            _checked(name, "category", limits.CATEGORY_LENGTH, _CONTROL) for name in distinct
        )


def _checked(text: str, noun: str, length: int, forbidden: re.Pattern[str]) -> str:
    if len(text) > length:
        raise BadCell(f"{noun} {shown(text)} has over {length:,} characters; shorten it")
    if found := forbidden.search(text):
        raise BadCell(f"{noun} {shown(text)} holds the control character {found[0]!r}; remove it")
    return read_text(text, noun, exact=True)


def _hidden(cell: Cell) -> bool | None:
    """An empty cell keeps what is stored: no item comes out of hiding by oversight."""
    text = (cell.spelling if isinstance(cell, NotText) else cell or "").strip().lower()
    if text and text not in _TRUTH:
        raise BadCell(f"hidden {shown(cell)} is neither true nor false; write one of the two")
    return _TRUTH.get(text)
