"""Dates as publishers write them. One that could mean two days is refused, not guessed.

dateutil reads English dates, and dateparser those of other languages. dateparser alone would guess that
"05/03/2024" is in May and that "CST" is in America, and it puts "July 4, 2024 7:15 PM ET" in winter time.

Start at `parse_date`.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import partial

from storyforest.domain.dates.foreign import foreign_date, gregorian
from storyforest.domain.dates.zones import zone_named
from storyforest.domain.dialect import PLAIN, DateOrder, Dialect
from storyforest_models.lazy import lazy_imports, lazy_pattern

with lazy_imports():
    from dateutil import parser

_MAX_LENGTH = 100
_IN_UTC = re.compile(r"[-0-9]{10}T[.:0-9]{8,15}Z")
# Seconds, milliseconds, microseconds or nanoseconds.
_EPOCH_NUMBER = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(\.\d+)?")
# As epoch numbers, these would be in 1976 or after 2030.
_COMPACT_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d)?")
_SPREADSHEET_DAYS = re.compile(r"[2-5]\d{4}([.,]\d+)?")
_SPREADSHEET_START = datetime(1899, 12, 30)
_THREE_NUMBERS = re.compile(r"(?<![\d:./+-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_STARTS_WITH_YEAR = re.compile(r"\D*\d{4}")
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:first |last )?(?:published|updated|posted)(?: on)?|입력|수정|등록|승인):? "
    r"|^'|\[\w+/\w+\]$|[|·•]"
)
_RESPELLINGS = [
    (lazy_pattern(pattern), replacement)
    for pattern, replacement in (
        (_LEAD_IN.pattern, " "),
        # dateutil reads "GMT+8" as POSIX does, with the opposite sign to everyone else.
        (r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r"\1"),
        (r"([+-]\d{4}) \(?[A-Z]{3,4}\)?$", r"\1"),
        (r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?", r"\1-\2-\3 "),
        (r"\(?(?:星期|周|週)[一二三四五六日天]\)?", " "),
        (r"(\d\d?)[时時点點](?:(\d\d?)分?)?(?:(\d\d?)秒)?", r"\1:0\2:0\3"),
        (r":0(\d\d)\b", r":\1"),
        (r"(?:上午|凌晨|早上)\s*([\d:]+)", r" \1 AM"),
        (r"(?:下午|晚上)\s*([\d:]+)", r" \1 PM"),
        (r"^\s*(\d{4})\. ?(\d\d?)\. ?(\d\d?)(?:\.|(?=\s|$))", r"\1-\2-\3 "),
        (r"(?i)\b([ap])\.m\.", r"\1m"),
    )
]
_ZONE_AT_END = re.compile(r"(?<=\d)\D{0,6}?\s((?:GMT|UTC)? ?[+-]\d\d?(?::?\d\d)?|(?![AP]M)[A-Z]{1,5})$")


def parse_date(value: object, dialect: Dialect = PLAIN) -> datetime:
    """The moment, in the zone that it names or else in the dialect's. Raises ValueError."""
    if isinstance(value, datetime) and isinstance(value.tzinfo, timezone) and 1 < value.year < 9999:
        return value
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if _IN_UTC.fullmatch(text):  # As the product writes them, and so by far the commonest.
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is too long to be a date")
    try:
        moment = _parse(text if text.isascii() else gregorian(unicodedata.normalize("NFKC", text)), dialect)
        offset = moment.replace(tzinfo=moment.tzinfo or dialect.zone).utcoffset() or timedelta()
        # By way of UTC, which refuses a moment that it cannot express.
        return (moment.replace(tzinfo=UTC) - offset).astimezone(timezone(offset))
    except (parser.ParserError, ArithmeticError):
        raise ValueError(f"{text!r} is not a date; write it like 2024-03-05T08:15:00Z") from None


def readings(text: str) -> dict[DateOrder, date]:
    """The day that a date like 05/03/2024 means in each order that fits it. Other spellings have none."""
    days: dict[DateOrder, date] = {}
    if found := _THREE_NUMBERS.search(text[:_MAX_LENGTH]):
        year = "%Y" if len(found[4]) == 4 else "%y"
        forms: dict[DateOrder, str] = {"dmy": f"%d %m {year}", "mdy": f"%m %d {year}", "ymd": "%y %m %d"}
        for order, form in forms.items():
            with suppress(ValueError):
                days[order] = datetime.strptime(" ".join(found.group(1, 3, 4)), form).date()
    return days


def likely_readings(text: str) -> dict[DateOrder, date]:
    """`readings`, with the year first only in a date with dashes: 24-03-05, but not 24/03/05."""
    return {order: day for order, day in readings(text).items() if order != "ymd" or text.count("-") > 1}


def _parse(text: str, dialect: Dialect) -> datetime:
    if _COMPACT_HOUR.fullmatch(text):
        with suppress(ValueError):
            return datetime.strptime(text.ljust(12, "0"), "%Y%m%d%H%M")
    if found := _EPOCH_NUMBER.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 10 ** len(found[2] or ""), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_START + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    numbered = spelled = _THREE_NUMBERS.sub(lambda _: f" {_day(text, dialect.date_order)} ", text, count=1)
    for pattern, replacement in _RESPELLINGS:
        spelled = pattern.sub(replacement, spelled)
    try:
        return _in_english(spelled, text, dialect)
    except parser.ParserError:
        return _in_another_language(_LEAD_IN.sub(" ", numbered).strip(), text, dialect)


def _in_english(spelled: str, text: str, dialect: Dialect) -> datetime:
    read = partial(parser.parse, spelled, tzinfos=partial(_named_zone, text, dialect.zone))
    # Two readings differ if the order of day and month is open, or if a default fills a gap.
    one = read(default=datetime(2000, 1, 1))
    if one != read(default=datetime(2004, 3, 3), dayfirst=not _STARTS_WITH_YEAR.match(spelled)):
        raise ValueError(f"{text!r} could mean more than one day; write it like 2024-03-05")
    return one


def _in_another_language(spelled: str, text: str, dialect: Dialect) -> datetime:
    """The zone is read apart, since dateparser would guess what CST or IST means."""
    zone = _ZONE_AT_END.search(spelled)
    if not (moment := foreign_date(spelled[: zone.start(1)] if zone else spelled)):
        raise parser.ParserError(text)
    if not zone:
        return moment
    return _in_english(f"{moment.isoformat()} {re.sub('^(GMT|UTC)(?=.)', '', zone[1])}", text, dialect)


def _day(text: str, order: DateOrder | None) -> date:
    if order and (days := readings(text)):
        if order not in days:
            raise ValueError(f"{text!r} does not fit --date-order {order}")
        return days[order]
    days = likely_readings(text)
    if len(set(days.values())) > 1:
        choices = " or ".join(f"--date-order {each} ({day.day} {day:%B %Y})" for each, day in days.items())
        raise ValueError(f"{text!r} could mean more than one day; settle it with {choices}")
    if not days:
        raise parser.ParserError(text)
    return next(iter(days.values()))


def _named_zone(text: str, own: tzinfo, name: str | None, offset: int | None) -> tzinfo | int | None:
    if offset is not None or name is None:
        return offset
    if zone := zone_named(name, own):
        return zone
    raise ValueError(f"the time zone of {text!r} is unknown or ambiguous; name the place with --timezone")
