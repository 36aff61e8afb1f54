"""The search that the front page's address asks for, and what is wrong with it if it cannot be run."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Literal, TypeVar

from storyforest.shells.web.dependencies import PagedSearch
from storyforest.shells.web.pages.visit import Visit
from storyforest.views.filters import Filters, Parameters, Question, parse
from storyforest.views.query.syntax import parse_query
from storyforest.views.reader import Reader

Q = TypeVar("Q", bound=Question)

_AT_A_PLACE = re.compile(r"at character (\d+), (.*?): (.*?)▸(.*)", re.DOTALL)


class Display(Parameters):
    """What the page takes besides a search's own parameters."""

    show: Literal["stories", "events", "articles"] = "stories"
    by: Literal["day", "hour"] | None = None


@dataclass
class Malformed:
    """One of the values of `q`, and the character, counted from 1, at which it cannot be understood."""

    query: str
    character: int
    cause: str
    before: str
    after: str


def filters_in(visit: Visit) -> dict[str, list[str]]:
    """Those in force, as the API takes them: a bare day has the reader's zone."""
    filters = {name: visit.values(name) for name in Question.model_fields if name in visit.given}
    for name, at in (("since", time.min), ("until", time(23, 59, 59))):
        if name in filters:
            filters[name] = [visit.in_zone(value, at) for value in filters[name]]
    return filters


def search_in(visit: Visit, display: Display) -> PagedSearch:
    asked = {name: value for name, value in visit.given.items() if name in PagedSearch.model_fields}
    if display.show == "articles" and asked.get("sort") in ("size", "trending"):
        del asked["sort"]  # It came along from the stories or the events.
    return parsed(PagedSearch, filters_in(visit), **asked)


def parsed(model: type[Q], filters: dict[str, list[str]], /, **others: object) -> Q:
    """A search of the filters that `filters_in` gives, and of other parameters."""
    given = {name: values[-1] if name == "about" else values for name, values in filters.items()}
    return parse(model, **others | given)


def malformed_among(queries: list[str]) -> Malformed | None:
    for query in queries:
        try:
            parse_query(query)
        except ValueError as error:
            if parts := _AT_A_PLACE.fullmatch(str(error)):
                return Malformed(query, int(parts[1]), parts[2], parts[3], parts[4])
    return None


def has_reversed_dates(filters: dict[str, list[str]]) -> bool:
    first, _ = parse(Filters, since=filters.get("since")).period
    _, last = parse(Filters, until=filters.get("until")).period
    return first > last


def publishers_meant(reader: Reader, sources: list[str], has_results: bool) -> list[str]:
    """Longer forms of the names that were given. If nothing was found, also names that are merely similar."""
    like = (
        count.key
        for source in sources
        for count in reader.publishers_like(source)
        if not has_results or source.casefold() in count.key.casefold()
    )
    return [name for name in dict.fromkeys(like) if name not in sources]
