"""Times as files spell them. What one cell leaves open, the rest of its column decides."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np
from dateutil import parser

from app.domain import times
from app.domain.arrays import Int64s
from app.domain.errors import BadFile
from app.domain.formats import DateOrder
from app.domain.times import DAY, MILLISECONDS_FROM, NO_TIME, SECOND
from app.files.report import BadCell
from app.files.table import NO_VALUE, Cell, Table, give_way, shown, spelling

# A spreadsheet's day numbers for 1 January 1970 and 1990.
_SERIAL_EPOCH, _FIRST_SERIAL = 25_569, 32_874
_NO_VALUE = NO_VALUE | {"0000-00-00", "0000-00-00 00:00:00"}  # MySQL's
_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
_UNITS_FROM = [MILLISECONDS_FROM * 1_000**step for step in range(3)]
_MICROSECONDS = np.array([SECOND, 1_000, 1])

_NUMBER = re.compile(r"-?[0-9]{1,20}(?:[.,][0-9]{1,20})?(?P<exponent>e\+?[0-9]{1,2})?")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:|$)|[0-9]{8}T")
_ISO_COLUMN = re.compile(r"(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?\n)++", re.ASCII)
_COMPACT = re.compile(r"(?:19[7-9]|20[0-9])[0-9][01][0-9][0-3][0-9]([0-9]{6})?")
_CLOCK = re.compile(r"[ t](\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)?")
_ALL_DIGITS = re.compile(r"(\d{4}|\d\d?)[-/.] ?(\d\d?)[-/.] ?\d{1,4}(?=,|$| at$)")
# dateutil takes GMT+1 for an hour behind, and knows no zone by its long name.
_AROUND_AN_OFFSET = re.compile(r"(?:gmt|utc) ?(?=[-+])|(?<=\d) utc$| \(.*\)$")


class _Spellings(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (1900 if year >= 70 else 2000)


class TimeReader:
    """What users did lies between 1970 and now. With `any_year`, a film can be from 1939."""

    def __init__(
        self, table: Table, role: str, order: DateOrder | None, any_year: bool = False
    ) -> None:
        self._table, self._role, self._order = table, role, order
        self._earliest = times.FIRST_DATE if any_year else 0
        self._latest = times.LAST_DATE if any_year else times.now() + times.CLOCK_SLACK
        # dateutil takes 50 µs a call, so it is asked for each day and not for each moment.
        self._midnight = lru_cache(2**15)(self._start_of)
        self.notes: set[str] = set()
        self.used_clocks = False

    def many(self, cells: Sequence[Cell]) -> Int64s:
        if (moments := self._all_at_once(cells)) is not None:
            return moments
        distinct = {}
        for count, cell in enumerate(dict.fromkeys(cells), 1):
            distinct[cell] = self.one(cell)
            if count % 128 == 0:
                give_way()
        return np.fromiter(map(distinct.__getitem__, cells), np.int64, len(cells))

    def one(self, cell: Cell) -> int:
        try:
            moment = self._parse(spelling(cell).strip())
        except BadFile:
            raise
        except ValueError, ArithmeticError:
            order = f" in the order {self._order}" if self._order else ""
            raise BadCell(
                f"time {shown(cell)} is not a date{order}",
                "write it as 2026-05-01T12:00:00Z or in Unix seconds",
                f"leave that column out with --columns {self._role}=-",
            ) from None
        if moment is None:
            return NO_TIME
        if moment < self._earliest:
            raise BadCell(f"time {shown(cell)} is before 1970", "correct it or leave it empty")
        if moment > self._latest:
            raise BadCell(f"time {shown(cell)} is in the future", "check the clock and the zone")
        return moment

    def with_clocks(self, dates: Sequence[Cell], clocks: Sequence[Cell]) -> list[Cell]:
        """One column from those of dates and of times. A date that has a time keeps it."""
        days: dict[Cell, str] = {}
        for date in set(dates):
            with suppress(BadCell):
                if (moment := self.one(date)) % DAY == 0:
                    days[date] = str(times.format_time(moment)).partition("T")[0]
        joined = list(dates)
        for row, (date, clock) in enumerate(zip(dates, clocks, strict=True)):
            if date in days and _CLOCK.match(time := f" {spelling(clock).strip()}"):
                joined[row], self.used_clocks = days[date] + time, True
        return joined

    def _all_at_once(self, cells: Sequence[Cell]) -> Int64s | None:
        """The two commonest columns, without a call for each cell: Unix times and ISO in UTC."""
        with suppress(TypeError, ValueError):  # a missing cell, or a day that does not exist
            column = "\n".join(cells) + "\n"  # type: ignore[arg-type]
            if "".join(cells).encode().isdigit() and self._unit == "unix":  # type: ignore[arg-type]
                moments: Int64s = np.fromstring(column, np.int64, sep="\n")
                moments *= _MICROSECONDS[np.searchsorted(_UNITS_FROM[:2], moments, "right")]
            elif _ISO_COLUMN.fullmatch(column):
                moments = np.array(column.replace("Z", "").splitlines(), "M8[us]").view(np.int64)
            else:
                return None
            if len(moments) == len(cells) and 0 <= moments.min() <= moments.max() <= self._latest:
                self.one(cells[0])  # for its note
                return moments
        return None

    def _parse(self, text: str) -> int | None:
        if _ISO.match(text):
            with suppress(ValueError):
                return self._since_epoch(datetime.fromisoformat(text))
        if (text := _tidied(text)) in _NO_VALUE:
            return None
        if number := _NUMBER.fullmatch(text):
            return self._from_number(text, rounded=bool(number["exponent"]))
        if not (clock := _CLOCK.search(text)):
            return self._midnight(text, "")
        hours, minutes, seconds, fraction, half = clock.groups("0")
        if (hour := int(hours)) > 23:
            raise ValueError(text)
        if half != "0" and hour <= 12:
            hour = hour % 12 + 12 * (half == "p")
        since = (hour * 3_600 + int(minutes) * 60 + int(seconds)) * SECOND
        midnight = self._midnight(text[: clock.start()], text[clock.end() :])
        return midnight + since + int(fraction[:6].ljust(6, "0"))

    def _start_of(self, day: str, zone: str) -> int:
        """dateutil fills in, swaps and ignores what it doubts, and each of those is refused."""
        digits = _ALL_DIGITS.match(day)
        day_first = digits is not None and self._has_day_first(int(digits[1]), int(digits[2]))
        text = f"{day} 00:00 {_AROUND_AN_OFFSET.sub('', zone)}".upper()
        moment, again = (
            parser.parse(text, _Spellings(day_first), default=default, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        month = digits and int(digits[2 if day_first or len(digits[1]) == 4 else 1])
        if moment != again or (month != moment.month if digits else not re.search("[a-z]{3}", day)):
            raise ValueError(text)
        return self._since_epoch(moment)

    def _since_epoch(self, moment: datetime) -> int:
        self.notes.add(
            f"dates {'in their own zones' if moment.tzinfo else 'without a zone as UTC'}"
        )
        return times.since_epoch(moment if moment.tzinfo else moment.replace(tzinfo=UTC))

    def _from_number(self, text: str, rounded: bool) -> int:
        number = Decimal(text.replace(",", "."))
        # A spreadsheet shows six digits of a long number, which moves a time by hours.
        if rounded and len(number.as_tuple().digits) <= 6:
            cause = f"time {shown(text.upper())} is a number that a spreadsheet has rounded"
            raise BadCell(cause, "export it again with all its digits")
        if self._unit == "compact":
            return self._since_epoch(datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}"))
        if self._unit == "year":
            self.notes.add("years as their first day")
            return self._since_epoch(datetime(int(number), 1, 1))
        if self._unit == "serial" and number < 100_000:
            self.notes.add("times as a spreadsheet's day numbers, in UTC")
            return round((number - _SERIAL_EPOCH) * 86_400) * SECOND
        step = bisect(_UNITS_FROM, number)
        self.notes.add(f"times in Unix {_UNITS[step]}")
        return round(number * SECOND / Decimal(1_000) ** step)

    @cached_property
    def _unit(self) -> str:
        """What numbers count. As seconds, 2024, 45366 and 20240315 would all be in 1970."""
        numbers = [text for text in self._table.sample(self._role) if _NUMBER.fullmatch(text)]
        days = [float(text.replace(",", ".")) for text in numbers]
        tomorrow = _SERIAL_EPOCH + (times.now() + times.CLOCK_SLACK) // DAY + 1
        if 2 * sum(_FIRST_SERIAL <= day <= tomorrow for day in days) > len(days):
            return "serial"
        first_year = 1000 if self._earliest else 1970
        if 2 * sum(first_year <= day <= datetime.now(UTC).year for day in days) > len(days):
            return "year"
        return "compact" if numbers and all(map(_COMPACT.fullmatch, numbers)) else "unix"

    def _has_day_first(self, first: int, second: int) -> bool:
        if first == second or first > 31 or not 1 <= min(first, second) <= 12:
            return False
        self._order = self._order or self._order_shown_by_column()
        self.notes.add(f"the {'day' if self._order == 'dmy' else 'month'} first in dates")
        return self._order == "dmy"

    def _order_shown_by_column(self) -> DateOrder:
        """The order of the first date, anywhere in the file, that can be read only one way."""
        doubtful: tuple[int, str] | None = None
        for line, text in self._table.cells(self._role):
            if found := _ALL_DIGITS.match(_CLOCK.split(_tidied(text))[0]):
                first, second = int(found[1]), int(found[2])
                if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
                    return "dmy" if first > 12 else "mdy"
                if first != second and first <= 12:
                    doubtful = doubtful or (line, text)
        line, text = doubtful or (0, "")
        cause = f"{shown(text)} could have the day or the month first, and no date settles it"
        raise BadFile("date_order", cause, "add --date-order dmy or --date-order mdy", at=line)


def _offset(name: str | None, seconds: int | None) -> int | None:
    """EST is a zone of America, and one of Australia."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text[:100]).lower().split())
