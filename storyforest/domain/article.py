"""The article, as users send it and as it is kept."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.errors import StoryForestError
from storyforest.domain.publishers import masthead_of
from storyforest.domain.validated import Validated

DEFAULT_FOREST = "default"
GOLD_LABELS = ("event", "story")
# A small number, or a long one that a spreadsheet has rounded.
ROW_NUMBER = re.compile(r"\d{1,6}|\d[.,]\d+[eE]\+\d+|\d{13,}000")
# A local date sent without its zone can be 14 hours ahead of UTC.
_FUTURE_TOLERANCE = timedelta(days=1)
_PAGE = re.compile(r"(?:\w+://)?+[^/?#\s]*+[/?#]+[^/]")  # More than a site's front page.
_TRACKING = re.compile(r"(?<=[?&])(?:utm_\w+|at_(?:medium|campaign)|fbclid|gclid|ocid|spm)=[^&#]*&?")

Moment = Annotated[datetime, BeforeValidator(parse_date), WithJsonSchema({"type": ["string", "number"]})]
Id = Annotated[str, WithJsonSchema({"type": ["string", "number"], "maxLength": 2000})]
ForestName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Article(Validated):
    """One news document. It needs a title or a text; other fields are kept as metadata."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: Id = Field(default="", max_length=2000, description="Identity in its forest; derived if left out.")
    title: str = ""
    text: str = ""
    published_at: Moment | None = Field(default=None, description="If left out, the time of receipt.")
    updated_at: Moment | None = Field(default=None, description="Orders the versions of one id.")
    withdrawn: bool = Field(default=False, description="Removes the article with this id.")
    source: str | None = Field(default=None, max_length=2000)
    url: str | None = None
    lang: str | None = Field(default=None, description="If left out, it is detected.")
    forest: ForestName | None = None
    metadata: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _sort_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields: dict[str, Any] = {}
        metadata: dict[str, Any] = {}
        known = cls.model_fields
        for key, value in given.items():
            name = str(key).strip().lower()
            if name == "metadata" and isinstance(value, Mapping):
                metadata.update(value)
            elif name in known and name != "metadata":
                blank = value is None or value != value or (isinstance(value, str) and not value.strip())
                if not blank and fields.setdefault(name, value) != value:
                    raise ValueError(f"{name} is given twice, with different values")
            elif name not in GOLD_LABELS:
                metadata[key] = value
        if isinstance(source := fields.get("source"), Mapping):
            metadata["source"], fields["source"] = source, source.get("name")
        return {**fields, "metadata": metadata}

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.withdrawn and (self.id or self.url):
            return self
        if not (self.title or self.text):
            others = ", ".join(list(self.metadata)[:20])
            raise ValueError(
                "it has no title and no text" + (f"; its other fields: {others}" if others else "")
            )
        return self

    @property
    def masthead(self) -> str:
        """What it calls its outlet, or "" if it does not say."""
        return masthead_of(self.source, self.url)


class ReceivedArticle(Validated):
    """An article with its id settled, and stamped once with the time at which it entered."""

    model_config = ConfigDict(frozen=True)

    article: Article
    received_at: Moment

    @property
    def id(self) -> str:
        return self.article.id

    @property
    def forest(self) -> str:
        return self.article.forest or DEFAULT_FOREST

    @property
    def is_undated(self) -> bool:
        """Whether `moment` is only the time of receipt, for want of a date that can be believed."""
        return self.article.published_at is None or self.is_from_the_future

    @property
    def is_from_the_future(self) -> bool:
        published_at = self.article.published_at
        return published_at is not None and published_at - self.received_at > _FUTURE_TOLERANCE

    @property
    def moment(self) -> datetime:
        """Its date of publication or, if that is missing or in the future, its time of receipt."""
        stated = None if self.is_from_the_future else self.article.published_at
        return stated or self.received_at

    @property
    def time(self) -> int:
        """The article time that drives the algorithms, in seconds."""
        return int(self.moment.timestamp())

    @cached_property
    def digest(self) -> str:
        """A hash of the content: not of the metadata, where download times and view counts come and go."""
        if self.article.withdrawn:
            return _hash(self.id)
        return _hash([_content(self.article, exclude={"updated_at", "forest", "metadata"}), self.version])

    @property
    def version(self) -> int:
        """A wire's count of the versions, as in ninjs, or 0."""
        written = str(self.article.metadata.get("version", ""))
        return int(written) if written.isdecimal() and len(written) < 20 else 0

    @property
    def revised_at(self) -> datetime:
        """The time that orders the versions of one article.

        An undated withdrawal counts from its receipt, and any other undated version is the oldest.
        """
        undated = self.received_at if self.article.withdrawn else datetime.min.replace(tzinfo=UTC)
        return self.article.updated_at or undated

    def beats(self, other: "ReceivedArticle") -> bool:
        """Whether this version of an article replaces the other.

        The greater (`updated_at`, version, receipt, content) wins, but no replay undoes a withdrawal.
        """
        if self.article.withdrawn == other.article.withdrawn:
            return (self.revised_at, self.version, self.received_at, self.digest) > (
                other.revised_at,
                other.version,
                other.received_at,
                other.digest,
            )
        if other.article.withdrawn:
            return not other.beats(self)
        if 0 < self.version < other.version:
            return False
        is_latest_word = self.article.updated_at is None and self.received_at >= other.received_at
        return is_latest_word or self.revised_at >= other.revised_at


def forest_name(name: str) -> str:
    """The name without the spaces around it. Raises StoryForestError if it is empty or too long."""
    try:
        return TypeAdapter(ForestName).validate_python(name)
    except ValidationError:
        raise StoryForestError("A forest's name has 1 to 200 characters.") from None


def explain(error: ValidationError) -> str:
    """The first few problems of a validation error, as one line for the user."""
    problems = error.errors(include_url=False, include_input=False)[:3]
    return "; ".join(
        ": ".join([*map(str, problem["loc"][:2]), problem["msg"].removeprefix("Value error, ")])
        for problem in problems
    )


def page_id(url: str) -> str:
    """The id of the article at this address, or "" if it is not the address of an article."""
    address = _TRACKING.sub("", url.strip()).rstrip("?&")
    return _hash(address) if _PAGE.match(address) else ""


def derived_id(article: Article) -> str:
    """The id for an article that came without one: a hash of its address, or else of its content."""
    return page_id(article.url or "") or _hash(_content(article, include={"title", "text", "source", "url"}))


def _content(article: Article, **fields: Any) -> dict[str, Any]:
    """The zone of a moment, white space around a text and a link's tracking codes are not content."""
    published_at = article.published_at and article.published_at.timestamp()
    settled = {"published_at": published_at, "title": article.title.strip(), "text": article.text.strip()}
    url = article.url and _TRACKING.sub("", article.url).rstrip("?&")
    return article.model_dump(mode="json", **fields) | settled | {"url": url}


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
