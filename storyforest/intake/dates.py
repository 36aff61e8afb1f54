"""Dates as publishers write them. One that could mean two days is refused, not guessed."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

from dateutil import parser

_EPOCH_NUMBER = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}(\.\d+)?")
# As epoch numbers, these would be in 1976 or after 2030.
_COMPACT_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d)?")
# dateutil reads "GMT+8" as POSIX does, with the opposite sign to everyone else.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?")
_CHINESE_DAY = re.compile(r"(\d{4})\s*年\s*(\d{1,2})\s*月\s*(\d{1,2})\s*日")
_STARTS_WITH_YEAR = re.compile(r"\d{4}")
# The zone names of RFC 822, which feeds use. CST is left out: it is also China's.
_ZONE_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
_MAX_LENGTH = 100


def parse_date(value: object) -> datetime:
    """The moment, in the zone that it names or else in UTC. Raises ValueError."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is too long to be a date")
    try:
        moment = _parse(text)
        offset = moment.utcoffset() or timedelta()
        # By way of UTC, which refuses a moment that it cannot express.
        return (moment.replace(tzinfo=UTC) - offset).astimezone(timezone(offset))
    except (parser.ParserError, ArithmeticError):
        raise ValueError(f"{text!r} is not a date; write it like 2024-03-05T08:15:00Z") from None
    except parser.UnknownTimezoneWarning:
        raise ValueError(f"the time zone of {text!r} is ambiguous; write an offset like +08:00") from None


def _parse(text: str) -> datetime:
    if _COMPACT_HOUR.fullmatch(text):
        return datetime.strptime(text.ljust(12, "0"), "%Y%m%d%H%M")
    if _EPOCH_NUMBER.fullmatch(text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number >= 1e11 else number, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _CHINESE_DAY.sub(r"\1-\2-\3 ", _NAMED_OFFSET.sub(r"\1", text))
    # Two readings differ if the order of day and month is open, or if a default fills a gap.
    day_first = not _STARTS_WITH_YEAR.match(text)
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_ZONES)
        other = parser.parse(text, default=datetime(2004, 3, 3), tzinfos=_ZONES, dayfirst=day_first)
    if one != other:
        raise ValueError(f"{text!r} could mean more than one day; write it like 2024-03-05")
    return one
