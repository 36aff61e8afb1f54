"""The names of time zones. A name that several zones share is never guessed."""

from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

# The commonest names are here, so that they need not wait for dateparser to load.
_HOURS = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2},
    **{"EEST": 3, "MSK": 3, "SAST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    "VET": -4,  # dateparser has the offset that Venezuela gave up in 2016.
}
_AMERICAN = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_SHARED = frozenset(
    ("ACT", "AMST", "AMT", "AST", "BDT", "CCT", "CST", "EAST", "ECT", "IST", "LMT", "LST", "SST", "WST")
)


def zone_named(name: str, own: tzinfo) -> tzinfo | None:
    """The zone for an abbreviation such as "CET", or None if it is unknown or ambiguous.

    The user's `own` zone settles an ambiguous one, such as "CST", if it uses that abbreviation.
    """
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if name in _AMERICAN:
        return ZoneInfo(f"America/{_AMERICAN[name]}")
    for season in (datetime(2024, 1, 15), datetime(2024, 7, 15)):
        if own.tzname(season) == name:
            return timezone(own.utcoffset(season) or timedelta())
    return None if name in _SHARED else _rare_zone(name)


@lru_cache(maxsize=500)
def _rare_zone(name: str) -> tzinfo | None:
    import dateparser

    moment = dateparser.parse(f"2024-01-15 12:00 {name}", languages=["en"])
    offset = moment.utcoffset() if moment else None
    return None if offset is None else timezone(offset)
