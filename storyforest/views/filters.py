"""What a search may ask for. The fields are the API's parameters, the options and the Python arguments."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from storyforest.analysis.frame import fact_words, filter_words
from storyforest.analysis.terms import search_words
from storyforest.domain.dates.parser import parse_date
from storyforest.domain.errors import StoryForestError
from storyforest.domain.publishers import publisher_of
from storyforest.store.indexes import Level, Order

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

MAX_TEXT = 300
MAX_VALUES = 100  # Of one filter.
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


_DATE = WithJsonSchema({"type": "string", "examples": ["2025-03-05", "2025-03-05T08:15:00Z"]})
Since = Annotated[datetime, BeforeValidator(parse_date), _DATE]
Until = Annotated[datetime, BeforeValidator(_end_of), _DATE]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Either = Annotated[list[T], Field(max_length=MAX_VALUES), BeforeValidator(_several)]
# It holds if all the words of any one of its sets do.
Condition = list[set[str]]


class Parameters(BaseModel):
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


class Scope(Cut):
    """The part of a story's tree to show. The fields take effect in this order."""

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


WHOLE = Scope()


class Filters(Parameters):
    """All must hold. A filter that is given several times holds if any of its values does.

    A story may meet each filter with a different one of its events.
    """

    q: Either[Text] = Field(default=[], description="Words, all of which are in its titles or keywords.")
    entity: Either[Text] = Field(default=[], description="A person or an organisation that it names.")
    place: Either[Text] = Field(default=[], description="A place that it names.")
    fact: Either[Text] = Field(
        default=[], description="Words, all of which are in its facts' names or relations."
    )
    category: Either[Text] = Field(default=[], description="The kind of happening, such as earthquake.")
    topic: Either[Text] = Field(default=[], description="The id of its topic.")
    source: Either[Text] = Field(default=[], description="A publisher of one of its articles.")
    lang: Either[Text] = Field(
        default=[], description="The language of one of its articles, such as en or zh."
    )
    since: Either[Since] = Field(default=[], description="It ended at or after this time.")
    until: Either[Until] = Field(default=[], description="It started by this time. A day counts to its end.")
    min_sources: Either[Count] = Field(default=[], description="The least number of publishers.")

    @property
    def narrows(self) -> bool:
        return any(value for name in Filters.model_fields for value in getattr(self, name))

    def conditions(self, level: Level) -> list[Condition]:
        """One for each filter that asks for words, in the form in which `forest.descriptions` gives them."""
        # The taggers miss many names, so a name that stands in a title or among the keywords counts too.
        # A story's own topic is that of its last week, so at an earlier time its events' count too.
        topic_levels = {level, "event"} if self.until else {level}
        conditions = [
            [search_words(text) for text in self.q],
            [*(filter_words("", "", name) for name in self.entity), *map(_plain_words, self.entity)],
            [*(filter_words("", name, "") for name in self.place), *map(_plain_words, self.place)],
            [fact_words(text) for text in self.fact],
            [filter_words(name, "", "") for name in self.category],
            [{f"{each} topic={id}"} for id in self.topic for each in sorted(topic_levels)],
            [{f"source={publisher_of(name, None)}"} for name in self.source],
            [{f"lang={re.split('[-_]', code.lower())[0]}"} for code in self.lang],
        ]
        # Stop words alone find nothing, since nothing is indexed by the empty word.
        return [[words or {""} for words in condition] for condition in conditions if condition]


def _plain_words(name: str) -> set[str]:
    return search_words(name, in_names=True)


class Search(Filters):
    sort: Order = Field(
        default="latest", description="By the last article, their number, or growth in publishers."
    )
    cursor: Text = Field(default="", description="The `next_cursor` of the page before.")
    limit: int | None = Field(default=None, ge=1)


def parse(model: type[M], **given: object) -> M:
    """For arguments that come from a command or from Python."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = (
            ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()[:3]
        )
        raise BadQuery("; ".join(problems)) from None
