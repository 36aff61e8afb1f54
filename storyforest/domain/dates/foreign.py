"""Dates in languages other than English, and years in calendars other than the Gregorian."""

import re
from datetime import datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

# All 200 of dateparser's languages take seconds to load, and the rare ones give other meanings to words.
_LANGUAGES = (
    "en de fr es it pt nl ru pl tr sv da nb fi cs sk hu ro el uk bg hr ca id vi th zh zh-Hant ja ko ar he hi"
)
_THAI = re.compile("[ก-ฮ]")
_BUDDHIST_YEAR = re.compile(r"(?:พ\.ศ\. ?)?(?<![\d:+])(2[45]\d\d)(?![\d:])")
_BUDDHIST_OFFSET = 543
_ERA_YEAR = re.compile(r"(令和|平成|昭和|(?:中華)?民國) ?(\d{1,3}|元) ?年")
_ERA_OFFSETS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911}
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_YEAR_FIRST = re.compile(r"^\D*\d{4}|\d{4}-\d\d-\d\d")
# It adds nothing, and Spanish "mar" for Tuesday looks like a month.
_WEEKDAY = re.compile(r"^[^\d,]{1,15},\s*(?=\d\d?\.? )|\([^\d()]{1,3}\)")


def is_thai(text: str) -> bool:
    return bool(_THAI.search(text))


def gregorian(text: str, in_thai: bool = False) -> str:
    """With the Gregorian year for that of a Japanese or Taiwanese era, or for a Thai date's Buddhist year."""
    if in_thai or is_thai(text):
        return _BUDDHIST_YEAR.sub(lambda year: str(int(year[1]) - _BUDDHIST_OFFSET), text, count=1)
    return _ERA_YEAR.sub(lambda era: f"{_ERA_OFFSETS[era[1][-2:]] + int(era[2].replace('元', '1'))}年", text)


@lru_cache(maxsize=1000)
def foreign_date(text: str) -> datetime | None:
    """The local time in a date that has no zone. None unless it gives a year, a month and a day for sure."""
    if not _YEAR.search(text):
        return None
    text = _WEEKDAY.sub(" ", text).strip()
    orders = ("YMD",) if _YEAR_FIRST.search(text) else ("DMY", "MDY")
    # Without their vowel marks, the Thai abbreviations of January and March are the same.
    moments = {_parser(order, keep_marks=is_thai(text)).get_date_data(text).date_obj for order in orders}
    moment = moments.pop() if len(moments) == 1 else None
    return moment if moment and not moment.tzinfo else None


@cache
def _parser(order: str, keep_marks: bool) -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=_LANGUAGES.split(),
        use_given_order=True,
        try_previous_locales=False,
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "DATE_ORDER": order,
            "NORMALIZE": not keep_marks,
        },
    )
