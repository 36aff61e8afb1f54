"""The date of a newspaper's or a magazine's issue, as databases print it in the reader's language."""

import re
import unicodedata
from contextlib import suppress

from storyforest.domain.dates.parser import parse_date, readings

_WORD = r"[^\W\d_]{3,12}\.?"
_YEAR = r"(?:1[89]|20)\d\d"
_WEEKDAY = r"(?:[^\W\d_][^\s\d]{1,14} )?"
_DAY = re.compile(
    rf"{_WEEKDAY}?({_WORD} \d\d?, ?{_YEAR}|\d\d?(?:\.|er|º)? (?:de )?{_WORD},? (?:de )?{_YEAR}"
    rf"|{_YEAR} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]|{_YEAR}-\d\d-\d\d|\d\d?[./]\d\d?[./]{_YEAR})(?!\d)"
)
_CLOCK = re.compile(r"\d\d?:\d\d(?: [AP]M)?(?: (?:GMT|UTC) ?[+-]\d[\d:]*| [A-Z]{2,4}\b)?")
# "Mar 4-Mar 10, 2025" and "March 4, 2025 - March 10, 2025" both start on the 4th.
_WEEK = re.compile(rf"({_WORD} \d\d?) ?[-–/] ?(?:{_WORD} )?\d\d?(, {_YEAR})")
_MONTH = re.compile(
    rf"({_WORD})(?: ?[-–/] ?{_WORD})?,? (?:de )?({_YEAR})(?: ?[-–/] ?(?:{_WORD},? )?{_YEAR})?"
)
_SEASONS = {"spring": "March", "summer": "June", "autumn": "September", "fall": "September"}
_SEASONS |= {"winter": "January"}


def issue_date(line: str) -> str | None:
    """The date that the line starts with, for `parse_date`. A month's or a season's is its first day."""
    line = " ".join(unicodedata.normalize("NFC", line[:150]).split())
    if week := _WEEK.match(line):
        day = week[1] + week[2]
    elif found := _DAY.match(line):
        day = found[1]
    elif month := _MONTH.fullmatch(line):
        day = f"1 {_SEASONS.get(month[1].lower(), month[1])} {month[2]}"
    else:
        return None
    with suppress(ValueError):
        if readings(day) or parse_date(day):  # The order of three numbers is the user's to settle.
            return " ".join([day, *_CLOCK.findall(line)[:1]])
    return None
