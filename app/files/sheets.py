"""A script that writes out a workbook's visible sheets as rows of text: `sheets.py FILE FOLDER`.

It runs as a process of its own. The reader holds a sheet's whole rectangle in memory, so two
far-apart cells in a tiny file can ask for gigabytes, and it aborts when it cannot have them.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MEMORY_BYTES = 768 * 2**20
_CPU_SECONDS = 180
DAMAGED = 3
# A spreadsheet keeps 15 digits, so a longer whole number has already lost some.
_EXACT_BELOW = 1e15


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT_BELOW else f"{cell:.14E}"
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(getattr(cell, "value", cell))  # an error cell has its spelling there


def _write_sheets(path: Path, folder: Path) -> None:
    """Each file holds the sheet's name, then one JSON line `[row number, cells]` a row."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for index, about in enumerate(workbook.sheets_metadata):
            if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
            if sheet.start is None:
                continue
            with (folder / f"sheet-{index:05}").open("w", encoding="ascii") as out:
                print(json.dumps(about.name), file=out)
                rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
                for number, row in enumerate(rows, 1):
                    cells = [_text(cell) for cell in row]
                    if any(map(str.strip, cells)):
                        out.write(json.dumps([number, cells]) + "\n")
            del sheet, rows  # before the next one is loaded


def _main() -> None:
    if sys.platform == "linux":
        import resource

        for limit, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_DATA, MEMORY_BYTES),
            (resource.RLIMIT_CPU, _CPU_SECONDS),
        ):
            with suppress(ValueError):  # a lower limit is in force already
                resource.setrlimit(limit, (most, most))
    try:
        _write_sheets(Path(sys.argv[1]), Path(sys.argv[2]))
    except MemoryError:
        raise
    except BaseException:  # a panic of the reader is no Exception
        sys.exit(DAMAGED)


if __name__ == "__main__":
    _main()
