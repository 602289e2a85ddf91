"""Workbooks and Parquet, as `converter` writes them out."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import batched, islice
from pathlib import Path

from app.domain import limits
from app.domain.errors import BadFile, FileTooLarge
from app.domain.progress import Progress, unwatched
from app.files.header import HEAD_ROWS, Finder
from app.files.readers import converter
from app.files.readers.packing import too_packed
from app.files.readers.records import open_records
from app.files.readers.text import BLOCK, FORMATS, Text
from app.files.table import Batch, Columns, Row, Table

# Small enough to be handled in about half a millisecond: see `give_way`.
_ROWS_AT_A_TIME = 256


def open_parquet(path: Path, folder: Path, finder: Finder) -> Table:
    _convert("Parquet file", path, folder, "write it in smaller pages")
    return replace(open_records(Text(folder / "rows"), finder), form="Parquet")


def open_workbook(path: Path, folder: Path, finder: Finder) -> Table:
    """The one sheet that holds the table."""
    _convert("workbook", path, folder, "clear any stray cells far from the table")
    tables: dict[str, Table] = {}
    refusals: dict[int, BadFile] = {}
    for sheet in sorted(folder.glob("sheet-*")):
        with sheet.open("rb") as file:
            name = f"sheet {json.loads(file.readline())!r}"
        try:
            columns = finder.columns(list(islice(_rows(sheet, unwatched), HEAD_ROWS)))
        except BadFile as error:
            error.cause = f"in {name}, {error.cause}"
            refusals[sheet.stat().st_size] = error
        else:
            form = f"{name} of a workbook; {columns.start}"
            tables[name] = Table(form, columns, partial(_batches, sheet, columns))
    # A sheet of notes can pass for a table, but not for one with a header.
    roles = {name: len(one.columns.places) for name, one in tables.items() if one.columns.header}
    if not roles and refusals:
        raise refusals[max(refusals)]
    chosen = [name for name in roles if roles[name] > 1] or list(roles or tables)
    if not chosen:
        raise BadFile("empty", "the workbook is empty", "check the export that made it")
    if len(chosen) > 1:
        cause = f"{' and '.join(chosen[:5])} could each be the {finder.kind.name}"
        raise BadFile("several_tables", cause, "hide the others", "save each as a file of its own")
    return tables[chosen[0]]


def _convert(form: str, path: Path, folder: Path, cure: str) -> None:
    script = [sys.executable, "-P", converter.__file__]
    command = [*script, form, str(path.absolute()), str(folder), str(limits.UNPACKED_BYTES)]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if ended.returncode == converter.DAMAGED:
        raise BadFile("unreadable", f"the file is a damaged or locked {form}", FORMATS)
    if ended.returncode == converter.TOO_PACKED:
        raise too_packed(limits.UNPACKED_BYTES)
    if ended.returncode:
        cause = f"the {form} cannot be opened in {converter.MEMORY_BYTES // 2**20} MiB"
        raise FileTooLarge(cause, cure, "save it as CSV")


def _rows(sheet: Path, progress: Progress) -> Iterator[Row]:
    size = sheet.stat().st_size
    with sheet.open("rb") as file:
        file.readline()
        while lines := file.readlines(BLOCK):
            yield from map(Row._make, json.loads(b"[" + b",".join(lines) + b"]"))
            progress(file.tell() / size)


def _batches(sheet: Path, columns: Columns, progress: Progress) -> Iterator[Batch]:
    rows = (row for row in _rows(sheet, progress) if row.line >= columns.first_line)
    return map(columns.batch, batched(rows, _ROWS_AT_A_TIME, strict=False))
