"""Which day an expression of time means, given the day on which it was written."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from storyforest.analysis.terms import normalise
from storyforest.analysis.wordlists import NUMBER_WORDS, read_number

_CHINA = timezone(timedelta(hours=8))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_COUNT = r"\d{1,2}|[一二三四五六七八九十]{1,3}"
_CALENDAR_DAYS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)",
        rf"(?:(?P<year>\d{{4}}|[今去明前])年)?(?:(?P<month>{_COUNT})月)?(?P<day>{_COUNT})[日号]",
        rf"\b{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?:,? (?P<year>\d{{4}}))?",
        rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? {_MONTH}(?:,? (?P<year>\d{{4}}))?",
    )
]
_RELATIVE_YEARS = {"前": -2, "去": -1, "今": 0, "明": 1}
_RELATIVE_DAYS = {
    re.compile(pattern): days
    for pattern, days in (
        (r"yesterday|last night|昨[天日晚晨夜早]", -1),
        (r"today|tonight|this (morning|afternoon|evening)|今[天日晚晨夜早]", 0),
        (r"tomorrow|明[天日晚晨早]", 1),
        (r"前[天晚]", -2),
        (r"后天", 2),
    )
}
_DAYS_AGO = re.compile(rf"\b(\d{{1,3}}|{'|'.join(NUMBER_WORDS)}) days ago")
_ENGLISH_WEEKDAY = re.compile(rf"(last |next )?({'|'.join(_WEEKDAYS)})day")
_CHINESE_WEEKDAY = re.compile(r"([上本下])?(?:周|星期)([一二三四五六日天])")
_ANNOUNCES = re.compile(r"\b(will|until|due|scheduled|plans? to|set to|expected to)\b|将|拟|定于")


def writers_day(moment: datetime, lang: str) -> date:
    """The date in the zone that the article names. Chinese news dated in UTC was written on China's time."""
    return (moment.astimezone(_CHINA) if lang == "zh" and not moment.utcoffset() else moment).date()


def resolve_day(expression: str, today: date, before: str = "") -> date | None:
    """The day that an expression such as "last Tuesday" means, or None.

    `before` is the sentence up to the expression, whose tense says which Tuesday is meant.
    """
    return _resolve(expression, today, is_ahead=bool(_ANNOUNCES.search(before)))


@lru_cache(maxsize=10_000)
def _resolve(expression: str, today: date, is_ahead: bool) -> date | None:
    text = normalise(expression).lower()
    try:
        for pattern in _CALENDAR_DAYS:
            if match := pattern.search(text):
                return _calendar_day(match, text, today)
        days = _days_from(today, text, is_ahead)
        return None if days is None else today + timedelta(days)
    except OverflowError:
        return None


def _days_from(today: date, text: str, is_ahead: bool) -> int | None:
    for pattern, days in _RELATIVE_DAYS.items():
        if pattern.search(text):
            return days
    if match := _DAYS_AGO.search(text):
        return -read_number(match[1])
    if match := _ENGLISH_WEEKDAY.search(text):
        ahead = (_WEEKDAYS.index(match[2]) - today.weekday()) % 7
        if match[1]:
            return ahead - 7 if match[1] == "last " else ahead or 7
    elif match := _CHINESE_WEEKDAY.search(text):
        in_week = min("一二三四五六日天".index(match[2]), 6) - today.weekday()
        if match[1]:
            return in_week + 7 * ("上本下".index(match[1]) - 1)
        ahead = in_week % 7
    else:
        return None
    return ahead if is_ahead or not ahead else ahead - 7


def _calendar_day(match: re.Match[str], text: str, today: date) -> date | None:
    year, month, day = match["year"], match["month"], read_number(match["day"])
    if not month:
        shifts = [-1] if "上月" in text else [1] if "下月" in text else [0] if "本月" in text else [-1, 0, 1]
        months = [divmod(12 * today.year + today.month - 1 + shift, 12) for shift in shifts]
        return _nearest(((year, index + 1, day) for year, index in months), today)
    number = _MONTHS.index(month) + 1 if month in _MONTHS else read_number(month)
    if year:
        stated = today.year + _RELATIVE_YEARS[year] if year in _RELATIVE_YEARS else int(year)
        return _nearest([(stated, number, day)], today)
    return _nearest(((today.year + shift, number, day) for shift in (-1, 0, 1)), today)


def _nearest(options: Iterable[tuple[int, int, int]], today: date) -> date | None:
    """News is mostly about the past, so a day ahead counts as twice as far."""
    days = []
    for option in options:
        with suppress(ValueError):
            days.append(date(*option))
    return min(days, key=lambda day: max(today - day, 2 * (day - today)), default=None)
