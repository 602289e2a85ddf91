"""The file that names the users for `slopeone recommend --users`."""

import csv
from pathlib import Path

from app.domain.errors import InvalidInput
from app.domain.ids import ID_RULE, check_id
from app.files.guard import unguarded
from app.files.layouts.ratings import RATINGS
from app.files.readers.text import Text

_REMARKS = "# ", "```", "sep="


def read_user_ids(path: Path) -> list[str]:
    """One a line, or the users' column of a table with a header. Each once, in the file's order."""
    try:
        with Text.of(path).open() as file:
            return _ids(["" if line.startswith(_REMARKS) else line.rstrip("\r\n") for line in file])
    except UnicodeError:
        raise InvalidInput("--users: the text is damaged or cut short; copy it again") from None
    except csv.Error:
        raise InvalidInput("--users: a cell is far too long; check the file's quotes") from None


def _ids(lines: list[str]) -> list[str]:
    if not lines:
        raise InvalidInput("--users: the file is empty; check the export that made it")
    first = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
    cells, header = lines[first:], "".join(lines[first : first + 1])
    separator = max(",;\t", key=header.count)
    names = next(csv.reader([header], delimiter=separator), [])
    ranks = [
        RATINGS.rank("user", "user" if name.strip().lower() == "id" else name) for name in names
    ]
    if header.lstrip().startswith(("{", "[")) or (len(names) > 1 and set(ranks) == {None}):
        raise InvalidInput(
            f"--users: line {first + 1} is neither an id nor a header with user_id; give one id a "
            "line, or CSV with such a header"
        )
    if known := [(rank, place) for place, rank in enumerate(ranks) if rank is not None]:
        first, place = first + 1, min(known)[1]
        cells = [
            "".join(row[place : place + 1]) for row in csv.reader(cells[1:], delimiter=separator)
        ]
    ids: dict[str, None] = {}
    for line, cell in enumerate(cells, first + 1):
        try:
            if cell.strip():
                ids[check_id(unguarded(cell))] = None
        except InvalidInput:
            raise InvalidInput(f"--users: line {line}: {ID_RULE}") from None
    return list(ids)
