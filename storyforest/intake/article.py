"""The article, as users send it and as it is kept."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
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

from storyforest.errors import BadArticle, StoryForestError
from storyforest.intake.dates import parse_date
from storyforest.intake.dialect import PLAIN, Dialect
from storyforest.intake.json_faults import mended
from storyforest.intake.layouts import GOLD_LABELS as GOLD_LABELS
from storyforest.intake.layouts import standardise
from storyforest.intake.publishers import publisher_of

DEFAULT_FOREST = "default"
MAX_ARTICLE_BYTES = 900_000  # With its analysis, it still fits Kafka's default limit of 1 MB.
MAX_METADATA_DEPTH = 50
# A local date sent without its zone can be 14 hours ahead of UTC.
_FUTURE_TOLERANCE = timedelta(days=1)
_PAGE = re.compile(r"(?:\w+://)?+[^/?#\s]*+[/?#]+[^/]")  # More than a site's front page.
_TRACKING = re.compile(r"(?<=[?&])(?:utm_\w+|at_(?:medium|campaign)|fbclid|gclid|ocid|spm)=[^&#]*&?")
DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, strict=False
)  # pandas writes NaN for an empty cell.

Moment = Annotated[datetime, BeforeValidator(parse_date), WithJsonSchema({"type": ["string", "number"]})]
Id = Annotated[str, WithJsonSchema({"type": ["string", "number"], "maxLength": 2000})]
ForestName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Article(BaseModel):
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
    def publisher(self) -> str:
        """Who published it, or "" if the article does not say."""
        return publisher_of(self.source, self.url)


class Received(BaseModel):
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
        """An undated withdrawal counts from its receipt, and any other undated version is the oldest."""
        undated = self.received_at if self.article.withdrawn else datetime.min.replace(tzinfo=UTC)
        return self.article.updated_at or undated

    def beats(self, other: "Received") -> bool:
        """The greater (`updated_at`, version, receipt, content) wins, but no replay undoes a withdrawal."""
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


def receive(given: object, forest: str, received_at: datetime, dialect: Dialect = PLAIN) -> Received:
    """Validate an Article, a mapping in a known layout, or a JSON object as bytes. Raises BadArticle."""
    if isinstance(given, BadArticle):  # The reader has refused it already.
        raise given
    if isinstance(given, bytes):
        given = decode(given)
    if not isinstance(given, Article | Mapping):
        raise BadArticle(f"an article is a JSON object, and this is a {type(given).__name__}")
    try:
        fields = standardise(dict(given) if isinstance(given, Article) else given, dialect)
        article = Article.model_validate(fields)
        size = len(article.model_dump_json().encode())
        "".join(article.metadata).encode()  # pydantic lets a broken name through.
    except ValidationError as error:
        raise BadArticle(explain(error)) from None
    except ValueError:
        raise BadArticle(
            "it holds text that is not Unicode: half of an emoji, or another --encoding"
        ) from None
    if size > MAX_ARTICLE_BYTES:
        raise BadArticle(f"it takes {size:,} bytes, and the limit is {MAX_ARTICLE_BYTES:,}")
    if _depth(article.metadata) > MAX_METADATA_DEPTH:
        raise BadArticle(f"its metadata is nested too deeply; the limit is {MAX_METADATA_DEPTH} levels")
    settled = {"id": article.id or _derive_id(article), "forest": article.forest or forest}
    return Received(article=article.model_copy(update=settled), received_at=received_at)


def forest_name(name: str) -> str:
    try:
        return TypeAdapter(ForestName).validate_python(name)
    except ValidationError:
        raise StoryForestError("A forest's name has 1 to 200 characters.") from None


def decode(raw: bytes | str) -> object:
    try:
        text = raw if isinstance(raw, str) else raw.decode("utf-8-sig")
        with suppress(json.JSONDecodeError):
            return DECODER.decode(text)
        return DECODER.decode(mended(text))
    except json.JSONDecodeError as error:
        raise BadArticle(f"not JSON ({error.msg}, column {error.colno})") from None
    except UnicodeDecodeError:
        raise BadArticle("not UTF-8 text") from None
    except (RecursionError, ValueError):
        raise BadArticle("its JSON is nested too deeply, or holds a number that is too long") from None


def explain(error: ValidationError) -> str:
    problems = error.errors(include_url=False, include_input=False)[:3]
    return "; ".join(
        ": ".join([*map(str, problem["loc"][:2]), problem["msg"].removeprefix("Value error, ")])
        for problem in problems
    )


def _depth(value: JsonValue) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def page_id(url: str) -> str:
    """The id of the article at this address, or "" if it is not the address of an article."""
    address = _TRACKING.sub("", url.strip()).rstrip("?&")
    return _hash(address) if _PAGE.match(address) else ""


def _derive_id(article: Article) -> str:
    return page_id(article.url or "") or _hash(_content(article, include={"title", "text", "source", "url"}))


def _content(article: Article, **fields: Any) -> dict[str, Any]:
    """The zone of a moment, white space around a text and a link's tracking codes are not content."""
    published_at = article.published_at and article.published_at.timestamp()
    settled = {"published_at": published_at, "title": article.title.strip(), "text": article.text.strip()}
    url = article.url and _TRACKING.sub("", article.url).rstrip("?&")
    return article.model_dump(mode="json", **fields) | settled | {"url": url}


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
