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

from storyforest.analysis.frame import filter_words
from storyforest.analysis.terms import search_words
from storyforest.errors import StoryForestError
from storyforest.intake.article import explain
from storyforest.intake.dates import parse_date
from storyforest.intake.publishers import publisher_of
from storyforest.store.indexes import Level, Order

M = TypeVar("M", bound=BaseModel)

MAX_TEXT = 300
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


_DATE = WithJsonSchema({"type": "string", "examples": ["2025-03-05", "2025-03-05T08:15:00Z"]})
Since = Annotated[datetime, BeforeValidator(parse_date), _DATE]
Until = Annotated[datetime, BeforeValidator(_end_of), _DATE]
Text = Annotated[str, Field(max_length=MAX_TEXT)]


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


class Filters(Parameters):
    """All must hold. A story may meet each with a different one of its events."""

    q: Text = Field(default="", description="Words, all of which are in its titles or keywords.")
    entity: Text = Field(default="", description="A person or an organisation that it names.")
    place: Text = Field(default="", description="A place that it names.")
    fact: Text = Field(default="", description="Words, all of which are in its facts' names or relations.")
    category: Text = Field(default="", description="The kind of happening, such as earthquake.")
    topic: Text = Field(default="", description="The id of its topic.")
    source: Text = Field(default="", description="A publisher of one of its articles.")
    lang: Text = Field(default="", description="The language of one of its articles: en, zh or und.")
    since: Since | None = Field(default=None, description="It ended at or after this time.")
    until: Until | None = Field(default=None, description="It started by this time. A day counts to its end.")
    min_sources: int = Field(default=0, ge=0, le=10**9, description="The least number of publishers.")

    @property
    def narrows(self) -> bool:
        return any(getattr(self, name) for name in Filters.model_fields)

    def words(self, level: Level) -> set[str]:
        """The words that `stories.describing` must have given it."""
        words = filter_words(self.category, self.place, self.entity) | search_words(self.q)
        for text, in_names in ((self.q, False), (self.place, True), (self.entity, True), (self.fact, True)):
            if text and not search_words(text, in_names=in_names):
                words.add("")  # Stop words alone find nothing.
        exact = {
            f"{level} topic": self.topic,
            "source": self.source and publisher_of(self.source, None),
            "lang": re.split("[-_]", self.lang.lower())[0],
        }
        return words | {f"{name}={value}" for name, value in exact.items() if value}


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
        raise BadQuery(explain(error)) from None
