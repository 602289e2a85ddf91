"""A file of ratings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.domain import limits
from app.domain.errors import BadFile
from app.domain.precedence import contest
from app.domain.progress import Progress
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import THOUSANDTHS, Scale, to_thousandths
from app.domain.times import format_time
from app.files.header import Kind, not_plainly
from app.files.layouts.layout import Memo, ReadOptions
from app.files.layouts.names import EMAILS, ITEM, PEOPLE, THINGS, USER, names, times_of
from app.files.layouts.pairs import Pairs
from app.files.layouts.sorting import Sorter
from app.files.report import BadCell
from app.files.table import Batch, Cell, Row, Table, number_in, plain, shown, spelling

_REMEMBERED_RATINGS = 100_000
_NAMES = names(PEOPLE, "name displayname") - {"username"}
_NOBODY = re.compile(r"(?i)anonymous( user)?|guest|(a |verified )?(customer|buyer)")


def _resembles(cells: Sequence[str]) -> bool:
    cells = cells[0].split() if len(cells) == 1 else cells
    third = number_in("".join(cells[2:3]))
    return third is not None and abs(third) <= limits.SCALE_BOUND


def _by_position(rows: Sequence[Row], width: int, separator: str) -> dict[str, int]:
    """With no header to count against, half a rating or half a time could pass for a column."""
    width = max(width, min(max(len(row.cells) for row in rows), 4))
    if width < 3:
        raise not_plainly(rows[0], "a user, an item and a rating", RATINGS.example)
    in_order = f"name the columns with --columns {RATINGS.example}"
    fourth = [row for row in rows if "".join(row.cells[3:4])]
    if separator == "," and fourth and all(re.fullmatch(r"\d\d?", row.cells[3]) for row in fourth):
        both = shown(",".join(fourth[0].cells[2:4]))
        cause = f"{both} could be a rating with a decimal comma, or a rating and a time"
        raise BadFile("columns", cause, "write ratings with a point", in_order, at=fourth[0].line)
    if separator == " " and width > 4:
        cause, cure = f"spaces cut it into {width} cells", "quote the values that hold a space"
        raise BadFile("columns", cause, cure, in_order, at=rows[0].line)
    return dict(zip(RATINGS.roles, range(width), strict=False))


RATINGS: Kind = Kind(
    "ratings",
    "without --items or --events",
    {
        # People share a name, and not an address.
        "user": (*USER, names("username"), *EMAILS, _NAMES),
        "item": ITEM,
        "rating": (
            names("rating"),
            names(f"{THINGS} user my star review overall", "rating")
            | names("ratings ratingvalue stars star score reviewscore userscore overall"),
            names("rate vote value preference grade reviewstars"),
        ),
        "timestamp": times_of(),
    },
    required=(("user",), ("item",), ("rating",)),
    telling=({"user", "rating"},),
    resembles=_resembles,
    by_position=_by_position,
    members=r"ratings?|reviews?|u\.data|.*\.inter",
    example="user,item,rating,timestamp",
    numeric="rating",
)


class Ratings(Pairs[RatingRows]):
    def __init__(self, scale: Scale, table: Table, options: ReadOptions, folder: Path) -> None:
        super().__init__(table, options)
        self._scale, self._source = scale, options.from_scale or scale
        self._sorter = Sorter(folder, NO_ROWS, lambda rows: contest(rows).standing)
        self._values = Memo(self._value_in)
        if plain(table.columns.name("user")) in _NAMES and not options.columns:
            self._users.name_in = self._somebody

    def stage(self, progress: Progress) -> None:
        try:
            super().stage(progress)
        except BadFile as error:
            if "from_scale" in error.options:
                cells = {text for _, text in self._table.cells("rating")}
                numbers = [number for number in map(number_in, cells) if number is not None]
                error.facts["span"] = [min(numbers), max(numbers)]
            raise

    def _add(self, batch: Batch) -> int:
        if len(self._values) > _REMEMBERED_RATINGS:
            self._values.clear()
        cells = batch.columns
        values = self._values.many(cells["rating"])
        users, items = self._users.many(cells["user"]), self._items.many(cells["item"])
        self._sorter.add(RatingRows(users, items, values, self._times_of(batch)))
        return len(users)

    def _record(self, row: dict[str, Cell]) -> dict[str, Any]:
        return {
            "user_id": self._users.name_in(row["user"]),
            "item_id": self._item.read(row["item"]),
            "rating": self._values[row["rating"]] / THOUSANDTHS,
            "timestamp": format_time(self._times.one(row.get("timestamp"))),
        }

    def _finish(self) -> list[str]:
        converted = [f"ratings converted from {self._source} to the scale {self._scale}"]
        return super()._finish() + converted * (self._source != self._scale)

    def _somebody(self, cell: Cell) -> str:
        if _NOBODY.fullmatch(name := self._user.read(cell)):
            cause = f"user {shown(cell)} is a name that many people share"
            raise BadCell(cause, "remove the row", "choose a column with --columns user=NAME")
        return name

    def _value_in(self, cell: Cell) -> int:
        if not spelling(cell).strip():
            raise BadCell("the rating is missing", "fill it in or remove the row")
        if (number := number_in(cell)) is None:
            cures = "write one such as 4 or 4.5", "choose another column with --columns"
            raise BadCell(f"rating {shown(cell)} is not a number", *cures)
        value, source, scale = to_thousandths(number), self._source, self._scale
        if not source.low <= value <= source.high:
            rescale = ["set the scale of all ratings with --scale MIN MAX"] * (source is scale)
            convert = "convert the file with --from-scale MIN MAX"
            cause = f"rating {shown(cell)} is off the scale {source}"
            raise BadCell(cause, "correct it", *rescale, convert, code="off_scale")
        stretch = (scale.high - scale.low) / (source.high - source.low)
        return scale.low + round((value - source.low) * stretch)
