"""What a search may ask for. The fields are the API's parameters, the options and the Python arguments."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.errors import StoryForestError
from storyforest.domain.own_fields import MAX_NAME, MAX_VALUE, Scalar, flattened, is_usable_name, text_of
from storyforest.domain.validated import Validated
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.views.query.syntax import check_cost, parse_query

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

MAX_TEXT = 300
MAX_QUERY = 4000  # Characters, of all the values of `q` together.
ALL_TIME = 10**12  # Seconds, beyond any date.
MAX_VALUES = 100  # Of one filter.
META = "meta."  # Before the name of an own field.
MAX_COUNTED = 50_000  # Keys of one count.
_CLOCK = re.compile(r"\d:\d|\dT\d|^\d{9}")


class BadQuery(StoryForestError, ValueError):
    """A filter or a cursor cannot be understood."""


def _end_of(value: object) -> datetime:
    """A day that is given without a time counts to its end."""
    moment = parse_date(value)
    is_day = type(value) is date or (isinstance(value, str) and not _CLOCK.search(value))
    return (
        moment + timedelta(days=1, seconds=-1) if is_day and moment.time() == datetime.min.time() else moment
    )


def _several(given: object) -> list[object]:
    """One value or many. An empty one, as forms send, is none."""
    values = given if isinstance(given, list | tuple | set | frozenset) else [given]
    return [value for value in values if value is not None and str(value).strip()]


def _as_pairs(given: object) -> list[object]:
    """Python and TOML give own fields as a mapping."""
    if not isinstance(given, Mapping):
        return _several(given)
    return [
        f"{name}={text_of(value)}" if isinstance(value, Scalar) else value
        for name, values in flattened(given)
        for value in _several(values)
    ]


def _well_paired(pair: str) -> str:
    name, _, value = (part.strip() for part in pair.partition("="))
    if not (is_usable_name(name) and 0 < len(value) <= MAX_VALUE):
        raise ValueError(f"write NAME=VALUE, with up to {MAX_NAME} and {MAX_VALUE} characters")
    return f"{name}={value}"


def _countable(by: str) -> str:
    if by not in get_args(By) and not (by.startswith(META) and is_usable_name(by.removeprefix(META))):
        raise ValueError(f"it is {', '.join(get_args(By))} or meta.NAME")
    return by


def _well_formed(query: str) -> str:
    parse_query(query)
    return query


_DATE = WithJsonSchema({"type": "string", "examples": ["2025-03-05", "2025-03-05T08:15:00Z"]})
Since = Annotated[datetime, BeforeValidator(parse_date), _DATE]
Until = Annotated[datetime, BeforeValidator(_end_of), _DATE]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Either = Annotated[list[T], Field(max_length=MAX_VALUES), BeforeValidator(_several)]
Query = Annotated[str, Field(max_length=MAX_QUERY), AfterValidator(_well_formed)]
Pair = Annotated[str, AfterValidator(_well_paired)]
Sort = Literal["latest", "size", "trending", "relevance"]
By = Literal["day", "hour", "source", "lang", "category", "entity", "place"]


class Parameters(Validated):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _check_names(cls, given: Any) -> Any:
        """A misspelt filter must not be taken for no filter. An empty one, as forms send, is none."""
        if not isinstance(given, Mapping):
            return given
        if unknown := given.keys() - cls.model_fields:
            raise ValueError(
                f"there is no parameter {min(unknown)!r}; there are {', '.join(cls.model_fields)}"
            )
        return {name: value for name, value in given.items() if value not in (None, "")}


class Cut(Parameters):
    until: Until | None = Field(
        default=None, description="As it stood at this time. A day counts to its end."
    )


class Part(Parameters):
    branch: Text | None = Field(
        default=None, description="Only this event's branch. After a comma, an event for a branch of that."
    )
    under: Text | None = Field(default=None, description="Only this event and what grew from it.")
    limit: int | None = Field(
        default=None,
        ge=1,
        le=10**9,
        description="Only so many events: the most significant.",
    )


class Scope(Part, Cut):
    """The part of a story's tree to show. `until` takes effect first, and then the others in their order."""


WHOLE = Scope()


class Filters(Parameters):
    """One article must meet them all, and its event or story is found by it.

    A filter that is given several times holds if any of its values does.
    """

    q: Either[Query] = Field(
        default=[],
        description='Words of the headline or the text: "a phrase", OR, NOT, (), flood*, title:dam.',
    )
    entity: Either[Text] = Field(
        default=[], description="A person or an organisation that it names, by name or id."
    )
    place: Either[Text] = Field(default=[], description="A place that it names, or one that encloses it.")
    fact: Either[Text] = Field(
        default=[], description="Words, all of which are in its facts' names or relations."
    )
    category: Either[Text] = Field(
        default=[], description="A category, such as earthquake, or an IPTC media topic."
    )
    topic: Either[Text] = Field(default=[], description="The id of the story's topic, or the event's.")
    source: Either[Text] = Field(default=[], description="The article's publisher.")
    meta: Annotated[Either[Pair], BeforeValidator(_as_pairs)] = Field(
        default=[],
        description="One of its own fields, as NAME=VALUE, or for numbers NAME=LEAST..MOST. "
        "Also written meta.NAME=VALUE. Fields of different names must all hold.",
    )
    lang: Either[Text] = Field(default=[], description="The article's language, such as en or zh.")
    since: Either[Since] = Field(default=[], description="The article is from this time or later.")
    until: Either[Until] = Field(
        default=[], description="The article is from this time or earlier. A day counts to its end."
    )
    min_sources: Either[Count] = Field(
        default=[], description="The least number of publishers of the story, or the event."
    )

    @model_validator(mode="before")
    @classmethod
    def _gather_own_fields(cls, given: Any) -> Any:
        """The parameters meta.NAME become values of `meta`."""
        if not (isinstance(given, Mapping) and (named := [it for it in given if str(it).startswith(META)])):
            return given
        pairs = _as_pairs(given.get("meta")) + _as_pairs({it.removeprefix(META): given[it] for it in named})
        return {name: value for name, value in given.items() if name not in named} | {"meta": pairs}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.since and self.until and min(self.since) > max(self.until):
            since, until = (f"{it:%Y-%m-%d %H:%M}" for it in (min(self.since), max(self.until)))
            raise ValueError(f"since ({since}) is after until ({until}), so nothing can be found")
        if sum(map(len, self.q)) > MAX_QUERY:
            raise ValueError(f"q may have {MAX_QUERY} characters in all")
        if self.q:
            check_cost(self.q)
        return self

    @property
    def narrows(self) -> bool:
        """Whether any filter is set."""
        return self.tests_articles or bool(self.topic or any(self.min_sources))

    @property
    def tests_articles(self) -> bool:
        """Whether it needs the search index. The other filters are of an event or a story as a whole."""
        return any(getattr(self, name) for name in Filters.model_fields.keys() - {"topic", "min_sources"})

    @property
    def period(self) -> tuple[int, int]:
        """The first and the last second that `since` and `until` allow."""
        return (
            int(min(self.since).timestamp()) if self.since else -ALL_TIME,
            int(max(self.until).timestamp()) if self.until else ALL_TIME,
        )


class Question(Filters):
    """The filters, and one that needs the encoder, which the change feed and webhooks do without."""

    about: Annotated[str, Field(max_length=MAX_QUERY)] = Field(
        default="", description="A question or a passage. It finds by meaning, in any language."
    )

    @property
    def tests_articles(self) -> bool:
        return bool(self.about) or super().tests_articles

    def in_words(self, *left_out: str) -> str:
        """The filters as a reader is told them: "flood, place: Eldwick or Teller"."""
        given = self.model_dump(
            mode="json", include=Question.model_fields.keys() - set(left_out), exclude_defaults=True
        )
        for pair in given.pop("meta", ()):  # Each own field is a filter of its own.
            name, _, value = pair.partition("=")
            given.setdefault(META + name, []).append(value)
        return ", ".join(
            ("" if name == "q" else f"{name}: ") + " or ".join(map(str, _several(values)))
            for name, values in given.items()
        )


class Search(Question):
    sort: Sort | None = Field(
        default=None,
        description="By the last article, their number, growth in publishers, or the best match. "
        "Default: latest, and relevance with `about`.",
    )
    cursor: Text = Field(default="", description="The `next_cursor` of the page before.")
    limit: int | None = Field(default=None, ge=1)

    @property
    def order(self) -> Sort:
        """The sort to use. Relevance needs `q` or `about`, and without them the latest come first."""
        sort = self.sort or ("relevance" if self.about else "latest")
        return "latest" if sort == "relevance" and not (self.q or self.about) else sort


class Extract(Question, Part):
    """What an export holds: what a search finds, in a part of each tree. `until` both filters and cuts."""

    @property
    def scope(self) -> Scope:
        part = {name: getattr(self, name) for name in Part.model_fields}
        return Scope(until=max(self.until, default=None), **part)

    @property
    def search(self) -> Search | None:
        """None if it keeps everything, or `until` is its only filter: the cut sees to that."""
        others = self.model_copy(update={"until": []})
        if not others.narrows:
            return None
        return Search.model_construct(
            sort="latest", **{name: getattr(self, name) for name in Question.model_fields}
        )


class Counting(Question):
    VALUES: ClassVar[int] = 100

    by: Annotated[str, AfterValidator(_countable)] = Field(
        default="day",
        description=f"What to count by: {', '.join(get_args(By))} or meta.NAME. Times are UTC's.",
    )
    limit: int | None = Field(
        default=None,
        ge=1,
        le=MAX_COUNTED,
        description=f"The commonest so many (default: {VALUES}), or the last days or hours (default: all).",
    )


class Completion(Parameters):
    q: Text = Field(default="", description="The start of any word of a name.")
    limit: int = Field(default=10, ge=1, le=MAX_VALUES)


def parse(model: type[M], /, **given: object) -> M:
    """Validate the arguments of a command or a Python call. Raises BadQuery."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = (
            ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()[:3]
        )
        raise BadQuery("; ".join(problems)) from None
