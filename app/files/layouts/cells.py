"""Ids and text out of single cells."""

import re

from app.domain import limits
from app.domain.errors import InvalidInput
from app.domain.ids import ID_RULE, check_id
from app.files import guard
from app.files.report import BadCell
from app.files.table import Cell, NotText, Table, shown

# Most ids are like this, which spares millions of them the other checks.
_PLAIN_ID = re.compile(rf"[-\w]{{1,{limits.ID_LENGTH}}}", re.ASCII)
_STRAY_BYTE = re.compile(r"[\ud800-\udfff]")
_MARKED_DIGITS = re.compile(r"'[0-9]+")
TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)


class IdReader:
    def __init__(self, table: Table, role: str) -> None:
        self._role, self._exact = role, table.exact
        sample = [] if table.exact else table.sample(role)
        self._drop_point = bool(sample) and all(map(guard.WHOLE_WITH_POINT.fullmatch, sample))
        self.notes = [f"{role} ids such as {sample[0]} without the .0"] if self._drop_point else []

    def read(self, cell: Cell) -> str:
        if isinstance(cell, str) and _PLAIN_ID.fullmatch(cell):
            return cell
        text = read_text(cell, self._role, self._exact)
        if not text:
            raise BadCell(f"the {self._role} is missing", "fill it in or remove the row")
        if not self._exact and guard.ROUNDED_NUMBER.fullmatch(str(cell).strip()):
            cause = f"{self._role} {shown(cell)} is a number that a spreadsheet has rounded"
            raise BadCell(cause, "export it again with that column formatted as text")
        if self._drop_point and guard.WHOLE_WITH_POINT.fullmatch(str(cell).strip()):
            text = text.removesuffix(".0")
        try:
            return check_id(text)
        except InvalidInput:
            raise BadCell(f"{self._role} {shown(cell)} is not an id", ID_RULE) from None

    def optional(self, cell: Cell) -> str | None:
        """For a column that may be empty, which each program spells in its own way."""
        text = read_text(cell, self._role, self._exact)
        if not text or (not self._exact and guard.NO_ID.fullmatch(text)):
            return None
        return self.read(cell) if self._exact else guard.unguarded_id(self.read(cell))


def unmarked_sku(cell: Cell) -> Cell:
    """Shopify writes `'0012`, so that a spreadsheet does not take it for a number."""
    return cell[1:] if isinstance(cell, str) and _MARKED_DIGITS.fullmatch(cell) else cell


def read_text(cell: Cell, role: str, exact: bool) -> str:
    if isinstance(cell, NotText):
        raise BadCell(f"{role} {shown(cell)} is neither text nor a number", "correct it")
    if not cell:
        return ""
    if not cell.isascii() and _STRAY_BYTE.search(cell):
        legible = shown(_STRAY_BYTE.sub("\N{REPLACEMENT CHARACTER}", cell))
        cause = f"{role} {legible} is not in the encoding that the file is read in"
        raise BadCell(cause, "save the whole file as UTF-8", "name its encoding with --encoding")
    if exact:
        return cell
    if "#" in cell and guard.SPREADSHEET_ERROR.fullmatch(cell.strip()):
        raise BadCell(f"{role} {shown(cell)} is a spreadsheet's error", "correct its formula")
    return "" if cell == "\\N" else guard.unguarded(cell)
