"""Times, kept as whole microseconds since 1970 in UTC."""

import re
import time
from datetime import UTC, datetime, timedelta

from app.domain.errors import InvalidInput

SECOND = 1_000_000
DAY = 86_400 * SECOND
# Below every real time, so "the later time wins" needs no case for a row that has none.
NO_TIME = -1
CLOCK_SLACK = 300 * SECOND
# As seconds this is the year 5138, as milliseconds 1973.
MILLISECONDS_FROM = 10**11
# The years 1 and 9999, which RFC 3339 can spell.
FIRST_DATE, LAST_DATE = -62_135_596_800 * SECOND, 253_402_300_799 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FORMS = "give RFC 3339 with a zone (2026-05-01T12:00:00Z), or Unix seconds or milliseconds"


def now() -> int:
    return time.time_ns() // 1_000


def since_epoch(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def parse_time(value: object) -> int:
    """Read a request's time: RFC 3339, or Unix seconds or milliseconds."""
    moment = _parse(value)
    if moment < 0:
        raise InvalidInput(f"the time is before 1970; {_FORMS}")
    if moment > now() + CLOCK_SLACK:
        raise InvalidInput("the time is more than five minutes ahead; check the clock and zone")
    return round(moment)


def parse_date(value: object) -> int:
    """The same for a publication, which may be in any year, or just a day in UTC."""
    moment = _parse(
        f"{value}T00:00Z" if isinstance(value, str) and _DAY.fullmatch(value) else value
    )
    if not FIRST_DATE <= moment <= LAST_DATE:
        raise InvalidInput(f"the time is not in the years 1 to 9999; {_FORMS}")
    return round(moment)


def _parse(value: object) -> float:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, str):
        return _parse_rfc_3339(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        return value * (SECOND if abs(value) < MILLISECONDS_FROM else 1_000)
    raise InvalidInput(f"not a time; {_FORMS}")


def _parse_rfc_3339(text: str) -> int:
    try:
        return since_epoch(datetime.fromisoformat(text.upper()))
    except ValueError, TypeError:  # TypeError: it has no zone
        hint = "; in an address, write + as %2B" if " " in text[19:] else ""
        raise InvalidInput(f"not a time; {_FORMS}{hint}") from None


def format_time(moment: int) -> str | None:
    if moment == NO_TIME:
        return None
    return (_EPOCH + moment * _MICROSECOND).isoformat().replace("+00:00", "Z")
