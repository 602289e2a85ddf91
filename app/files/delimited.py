"""Text with one row a line and a separator between the cells."""

import csv
import io
import re
from _csv import Reader
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TextIO

from app.domain.errors import InvalidInput
from app.files.layout import HEAD_ROWS, Layout, Row, find_header, find_layout, is_number
from app.files.names import RATINGS, Kind, Wishes
from app.files.options import Progress
from app.files.report import BadRow
from app.files.source import LINE_LENGTH, Text, too_long
from app.files.table import Batch, Table, shown

SEPARATORS = {
    "::": "'::'",
    "\t": "tabs",
    ",": "commas",
    ";": "semicolons",
    "|": "'|'",
    " ": "spaces",
}
# About half a millisecond of work: see `give_way`.
_BLOCK = 2**14
# Bounds the search for the end of a quote that never closes.
_LINES_IN_A_ROW = 2_000

csv.field_size_limit(max(csv.field_size_limit(), LINE_LENGTH))


def open_delimited(text: Text, kind: Kind, wishes: Wishes) -> Table:
    with text.open() as file:
        head = _head(file)
    cuts = {separator: _first_rows(head, separator) for separator in SEPARATORS}
    separator = max(cuts, key=lambda one: _fit(cuts[one], one, kind, wishes))
    layout = find_layout(cuts[separator], kind, wishes)
    if not layout.header and not wishes.places:
        _refuse_split_cells(cuts[separator], separator, layout)
    form = f"{text.encoding_name} text separated by {SEPARATORS[separator]}"
    return Table(form, layout, partial(_batches, text, separator, layout))


def _head(file: TextIO) -> list[Row]:
    """The first lines, uncut. Empty ones at the top do not use up the allowance."""
    head: list[Row] = []
    size = 0
    for number, line in enumerate(iter(partial(file.readline, LINE_LENGTH + 1), ""), 1):
        if len(line) > LINE_LENGTH:
            raise too_long(number)
        if head or line.strip():
            head.append(Row(number, [line]))
        size += len(line)
        if len(head) >= HEAD_ROWS or size > LINE_LENGTH:
            break
    return head


def _first_rows(head: Sequence[Row], separator: str) -> list[Row]:
    lines = [row.cells[0] for row in head]
    rows = []
    for row in _rows(lines, head[0].line if head else 1, separator, io.StringIO()):
        if isinstance(row, BadRow):  # it still marks where data starts
            row = Row(row.line, lines[row.line - head[0].line].rstrip().split(separator))
        if any(map(str.strip, row.cells)):
            rows.append(row)
    return rows


class _Fit(NamedTuple):
    """How well a separator explains the first rows, the weightiest evidence first."""

    roles_named: int = 0
    mostly: bool = False
    not_spaces: bool = True
    share: float = 0
    # An id seldom holds a separator, so the true one comes earliest in a line.
    earliness: int = -LINE_LENGTH


def _fit(rows: Sequence[Row], separator: str, kind: Kind, wishes: Wishes) -> _Fit:
    if not rows:
        return _Fit()
    header, named = find_header(rows, kind, wishes)
    if separator == " " and named < 2 and kind is not RATINGS:
        return _Fit(-1)  # titles have spaces of their own
    if header:
        rows = [row for row in rows if row.line >= header.line]
        fitting = [row for row in rows if len(row.cells) == len(header.cells)]
    elif kind is RATINGS:
        place = wishes.places.get("rating", 2)
        fitting = [row for row in rows if any(map(is_number, row.cells[place : place + 1]))]
    else:
        fitting = [row for row in rows if len(row.cells) > 1]
    share = len(fitting) / len(rows)
    if not fitting:  # any error should at least speak of the likeliest cut
        fitting = [row for row in rows if len(row.cells) > 2]
    earliness = -len(fitting[-1].cells[0]) if fitting else -LINE_LENGTH
    return _Fit(named, share >= 0.5, separator != " " or share < 0.5, share, earliness)


def _refuse_split_cells(rows: Sequence[Row], separator: str, layout: Layout) -> None:
    """With no header to count against, half a rating or half a time could pass for a column."""
    if "rating" not in layout.places:
        return
    fourth = [row for row in rows if row.line >= layout.first_line and "".join(row.cells[3:4])]
    if separator == "," and fourth and all(re.fullmatch(r"\d\d?", row.cells[3]) for row in fourth):
        raise InvalidInput(
            f"line {fourth[0].line}: {shown(','.join(fourth[0].cells[2:4]))} could be a rating "
            "with a decimal comma, or a rating and a time; write ratings with a point, or name "
            "the columns with --columns user,item,rating,timestamp"
        )
    if separator == " " and layout.width > 4:
        raise InvalidInput(
            f"line {layout.first_line}: spaces cut it into {layout.width} cells; put quotes around "
            "values that hold a space, or name the columns with --columns user,item,rating"
        )


def _batches(text: Text, separator: str, layout: Layout, progress: Progress) -> Iterator[Batch]:
    with text.open() as file:
        for _ in range(layout.first_line - 1):
            file.readline()
        line = layout.first_line
        while block := file.read(_BLOCK):
            rest = file.readline(LINE_LENGTH + 1)
            if len(rest) > LINE_LENGTH:
                raise too_long(line + len(_lines(block + rest)) - 1)
            block += rest
            if batch := _even_batch(block, line, separator, layout):
                line += len(batch.lines)
            else:
                lines = _lines(block)
                batch = _uneven_batch(_rows(lines, line, separator, file), layout)
                line += len(lines)
            yield batch
            progress(text.share_read(file))


def _lines(block: str) -> list[str]:
    """Unlike `str.splitlines`, this ends lines only where an editor does."""
    return io.StringIO(block, newline="").readlines()


def _even_batch(block: str, line: int, separator: str, layout: Layout) -> Batch | None:
    """Cut a block in one go, if each of its lines is one row of the right width."""
    width = layout.width
    columns: Sequence[Sequence[str]]
    if '"' in block and separator != "::":
        lines = _lines(block)
        try:
            rows = list(_reader(lines, separator))
        except csv.Error:
            return None
        if len(rows) != len(lines) or set(map(len, rows)) != {width}:
            return None
        count, columns = len(rows), list(zip(*rows, strict=True))
    else:
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        # Each line end becomes a cell, and so must turn up at every (width + 1)th place.
        marked = block.replace("\n", f"{separator}\n{separator}")
        cells, count = marked.split(separator), block.count("\n")
        if cells.pop() or len(cells) != count * (width + 1) or (separator == " " and "" in cells):
            return None
        if cells[width :: width + 1].count("\n") != count:
            return None
        columns = [cells[place :: width + 1] for place in range(max(layout.places.values()) + 1)]
    return Batch(
        range(line, line + count), {role: columns[at] for role, at in layout.places.items()}
    )


def _uneven_batch(rows: Iterable[Row | BadRow], layout: Layout) -> Batch:
    good: list[Row] = []
    broken: list[BadRow] = []
    # A header that ends in a separator has no last column for a stray cell to hide in.
    named = max((at + 1 for at, name in enumerate(layout.header) if name), default=layout.width)
    for row in rows:
        if isinstance(row, BadRow):
            broken.append(row)
        elif len(row.cells) > layout.width and "".join(row.cells[named:]).strip():
            message = (
                f"{len(row.cells)} cells where {layout.width} are expected, ending in "
                f"{shown(row.cells[-1] or row.cells[-2])}; put quotes around a value that holds "
                "the separator"
            )
            broken.append(BadRow(row.line, message))
        elif len(row.cells) == 1 < named and row.cells[0].strip():
            message = f"{shown(row.cells[0])} is one cell where {named} are expected; remove it"
            broken.append(BadRow(row.line, message + " or complete the row"))
        elif any(map(str.strip, row.cells)):
            good.append(row)
    columns = {
        role: [row.cells[place] if place < len(row.cells) else None for row in good]
        for role, place in layout.places.items()
    }
    return Batch([row.line for row in good], dict(columns), broken)


def _rows(lines: list[str], first: int, separator: str, file: TextIO) -> Iterator[Row | BadRow]:
    """Cut lines one row at a time. Where a quote runs past them, `lines` grows from the file."""

    def onwards(start: int) -> Iterator[str]:
        for index in range(start, start + _LINES_IN_A_ROW):
            if index == len(lines):
                if not (line := file.readline(LINE_LENGTH + 1)):
                    return
                if len(line) > LINE_LENGTH:
                    raise too_long(first + index)
                lines.append(line)
            yield lines[index]

    index = 0
    while index < len(lines):
        line, taken = lines[index].rstrip("\r\n"), 1
        cells: list[str] | None
        if re.fullmatch(r'\s*(```\w*|"?sep=."?)\s*', line):  # a code fence, or Excel's hint
            cells = []
        elif '"' not in line or separator == "::":
            cells = line.split(separator)
            if separator == " ":
                cells = [cell for cell in cells if cell]
        else:
            reader = _reader(onwards(index), separator)
            try:
                cells, taken = next(reader), reader.line_num
            except csv.Error:
                cells = _loosely_quoted(line, separator)
        if cells is None:
            message = f'a quote in {shown(line)} does not close its cell; write an inner one as ""'
            yield BadRow(first + index, message)
        else:
            yield Row(first + index, cells)
        index += taken


def _loosely_quoted(line: str, separator: str) -> list[str] | None:
    """Quotes that break the CSV standard in a way that leaves no doubt."""
    tidied = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line)
    for attempt in (tidied, tidied.replace('\\"', '""')):
        try:
            return next(_reader([attempt], separator))
        except csv.Error:
            continue
    # Files with these separators are often written with no quoting at all.
    return line.split(separator) if separator in "\t|" else None


def _reader(lines: Iterable[str], separator: str) -> Reader:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
