"""Spreadsheets: the one sheet of a workbook that holds the table."""

import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from app.domain.errors import InvalidInput, TooLarge
from app.domain.progress import Progress, unwatched
from app.files import sheets
from app.files.layout import HEAD_ROWS, Layout, Row, find_layout
from app.files.names import ColumnMapping, Kind
from app.files.source import FORMATS, check_unpacked
from app.files.table import BATCH_ROWS, Batch, Table

# Twice what a full sheet of a million ratings takes.
_UNPACKED_BYTES = 512 * 2**20


def open_workbook(path: Path, folder: Path, kind: Kind, mapping: ColumnMapping) -> Table:
    tables: dict[str, Table] = {}
    refusals: list[tuple[int, str]] = []
    for sheet in _unpack(path, folder):
        with sheet.open("rb") as file:
            name = f"sheet {json.loads(file.readline())!r}"
        head = list(islice(_rows(sheet, unwatched), HEAD_ROWS))
        try:
            layout = find_layout(head, kind, mapping)
        except InvalidInput as error:
            refusals.append((sheet.stat().st_size, f"{name}: {error}"))
        else:
            tables[name] = Table(f"{name} of a workbook", layout, partial(_batches, sheet, layout))
    # A sheet of notes can pass for a table, but not for one with a header.
    named = [name for name, table in tables.items() if table.layout.header]
    if not named and refusals:
        raise InvalidInput(max(refusals)[1])
    most = max((len(tables[name].layout.places) for name in named), default=0)
    chosen = [name for name in named if len(tables[name].layout.places) > 1 or most == 1]
    chosen = chosen or list(tables)
    if not chosen:
        raise InvalidInput("the workbook is empty; check the export that made it")
    if len(chosen) > 1:
        raise InvalidInput(
            f"{' and '.join(chosen[:5])} could each be the {kind.noun}; "
            "hide the others, or save each as a file of its own"
        )
    return tables[chosen[0]]


def _unpack(path: Path, folder: Path) -> list[Path]:
    damaged = InvalidInput(f"the file is an archive or a damaged or locked workbook; {FORMATS}")
    if zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            raise damaged from None
        check_unpacked(size, path.stat().st_size, _UNPACKED_BYTES)
    command = [sys.executable, "-P", sheets.__file__, str(path.absolute()), str(folder)]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if ended.returncode == sheets.DAMAGED:
        raise damaged
    if ended.returncode:
        raise TooLarge(
            f"the workbook cannot be opened in {sheets.MEMORY_BYTES // 2**20} MiB; clear any stray "
            "cells far from the table, or save the sheet as CSV"
        )
    return sorted(folder.glob("sheet-*"))


def _rows(sheet: Path, progress: Progress) -> Iterator[Row]:
    size = sheet.stat().st_size
    with sheet.open("rb") as file:
        file.readline()
        while lines := file.readlines(2**14):
            yield from map(Row._make, json.loads(b"[" + b",".join(lines) + b"]"))
            progress(file.tell() / size)


def _batches(sheet: Path, layout: Layout, progress: Progress) -> Iterator[Batch]:
    rows = (row for row in _rows(sheet, progress) if row.line >= layout.first_line)
    while some := list(islice(rows, BATCH_ROWS)):
        columns = {
            role: [row.cells[place] for row in some] for role, place in layout.places.items()
        }
        yield Batch([row.line for row in some], dict(columns))
