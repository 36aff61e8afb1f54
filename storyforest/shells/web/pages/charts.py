"""A search's counts as bars, each with the change of the address that narrows the search to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import Literal

from storyforest.views import schemas
from storyforest.views.filters import By, Counting, Question
from storyforest.views.formats import timestamp
from storyforest.views.query.syntax import literal
from storyforest.views.reader import Reader

Unit = Literal["day", "hour"]

MAX_BARS = 96
ROWS = 6  # Of each breakdown.
BREAKDOWNS: tuple[By, ...] = ("source", "entity", "place", "category", "lang")
_DAY, _HOUR, _SECOND = timedelta(days=1), timedelta(hours=1), timedelta(seconds=1)
_LENGTHS = {"day": _DAY, "hour": _HOUR}
_ONE_TO_AN_ARTICLE = ("source", "lang")


@dataclass
class Bar:
    slot: int
    first: datetime
    last: datetime
    articles: int
    narrowing: dict[str, str]


@dataclass
class Timeline:
    """Equal spans of time, in UTC. Those without articles have no bar."""

    unit: Unit
    step: int  # Units in a bar.
    slots: int
    first: datetime
    last: datetime
    bars: list[Bar]

    @property
    def fits_hours(self) -> bool:
        return self.last - self.first < MAX_BARS * _HOUR

    def slot_of(self, key: str) -> int:
        """The place of the bar that holds a count's day or hour."""
        return (_moment_of(key) - self.first) // (self.step * _LENGTHS[self.unit])


@dataclass
class Row:
    key: str
    articles: int
    narrowing: dict[str, list[str]] | None  # None if the search is narrowed to it already.


@dataclass
class Charts:
    articles: int
    timeline: Timeline
    breakdowns: dict[By, list[Row]]


def charts_of(reader: Reader, question: Question, unit: Unit | None) -> Charts | None:
    """None if no article is found. Unless a unit is asked for, up to two days are drawn by the hour."""
    filters = {name: getattr(question, name) for name in Question.model_fields}

    def count(by: By, limit: int | None = None) -> list[schemas.Count]:
        return reader.counts(Counting(**filters, by=by, limit=limit))

    if not (days := count("day")):
        return None
    timeline = timeline_of(days, "day", question)
    wants_hours = unit == "hour" if unit else timeline.slots <= 2
    if wants_hours and timeline.fits_hours and (hours := count("hour")):
        timeline = timeline_of(hours, "hour", question)
    breakdowns = {
        by: [Row(each.key, each.articles, _narrowing(question, by, each.key)) for each in count(by, ROWS)]
        for by in BREAKDOWNS
    }
    return Charts(sum(day.articles for day in days), timeline, breakdowns)


def timeline_of(counts: Sequence[schemas.Count], unit: Unit, question: Question) -> Timeline:
    """It spans whole days. If they are too many, a bar stands for several."""
    articles: Counter[datetime] = Counter()
    for each in counts:
        articles[_moment_of(each.key)] += each.articles
    first, last = min(articles).replace(hour=0), max(articles).replace(hour=23, minute=59, second=59)
    length = _LENGTHS[unit]
    units = (last - first) // length + 1
    step = ceil(units / MAX_BARS)
    span = step * length
    sums: Counter[int] = Counter()
    for moment, number in articles.items():
        sums[(moment - first) // span] += number
    bars = []
    for slot, number in sorted(sums.items()):
        start = first + slot * span
        end = start + min(span - _SECOND, last - start)
        bars.append(Bar(slot, start, end, number, _period(start, end, question)))
    return Timeline(unit, step, ceil(units / step), first, last, bars)


def _moment_of(key: str) -> datetime:
    return datetime.fromisoformat(key).replace(tzinfo=UTC)


def _period(start: datetime, end: datetime, question: Question) -> dict[str, str]:
    """A bar's time, less what the search leaves out of it. Whole days are written as the form has them."""
    since = max(start, min(question.since, default=start)).astimezone(UTC)
    until = min(end, max(question.until, default=end)).astimezone(UTC)
    if (f"{since:%T}", f"{until:%T}") == ("00:00:00", "23:59:59"):
        return {"since": since.date().isoformat(), "until": until.date().isoformat(), "zone": "UTC"}
    return {"since": timestamp(since), "until": timestamp(until), "zone": "UTC"}


def _narrowing(question: Question, by: By, key: str) -> dict[str, list[str]] | None:
    """A second value of a filter would mean "either". So to ask for both, it goes into the query."""
    in_force = getattr(question, by)
    if in_force == [key]:
        return None
    if not in_force or key in in_force or by in _ONE_TO_AN_ARTICLE:
        return {by: [key]}
    queries = [f"({query})" if "OR" in query else query for query in question.q] or [""]
    return {"q": [f"{query} {by}:{literal(key)}".lstrip() for query in queries]}
