"""The messages on Kafka's topics and in the change log. All are JSON, and all carry a version."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple, Self
from uuid import uuid4

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from storyforest.domain.analysis import Analysis
from storyforest.domain.article import ForestName, Moment, ReceivedArticle, explain
from storyforest.domain.corrections import Correction
from storyforest.domain.errors import BadArticle
from storyforest.domain.own_fields import FieldChanges
from storyforest.domain.validated import BUILT_AT_FIRST_USE, Validated

EXCERPT_LENGTH = 300  # Of a rejected article, in characters.


class AnalysedBody(ReceivedArticle):
    analysis: Analysis | None = None


class Analysed(Validated):
    """An article or a withdrawal, on its way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["article", "withdrawal"]
    forest: ForestName
    id: str = Field(min_length=1)
    body: AnalysedBody

    @classmethod
    def of(cls, received: ReceivedArticle, analysis: Analysis | None) -> "Analysed":
        return cls(
            kind="withdrawal" if received.article.withdrawn else "article",
            forest=received.forest,
            id=received.id,
            body=AnalysedBody(article=received.article, received_at=received.received_at, analysis=analysis),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        body = self.body
        if (self.forest, self.id) != (body.forest, body.id):
            raise ValueError("the forest and the id must be the article's")
        if not (self.kind == "withdrawal") == body.article.withdrawn == (body.analysis is None):
            raise ValueError("an article comes with its analysis, and a withdrawal without one")
        return self


class Corrected(Validated):
    """An editor's correction, on its way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["correction"] = "correction"
    forest: ForestName
    id: str = Field(min_length=1, max_length=200, description="A correction with a known id is skipped.")
    body: Correction

    @classmethod
    def of(cls, forest: str, correction: Correction) -> "Corrected":
        return cls(forest=forest, id=uuid4().hex, body=correction)


class MetaChange(Validated):
    model_config = ConfigDict(frozen=True)

    metadata: FieldChanges = Field(description="Null removes a field. Those that are not named stay.")
    sent_at: Moment = Field(description="Of two changes of one field, the one sent later stands.")


class MetaChanged(Validated):
    """A change of a stored article's own fields, on its way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["meta"] = "meta"
    forest: ForestName
    id: str = Field(min_length=1, max_length=2000, description="The article's, as it is stored.")
    body: MetaChange

    @classmethod
    def of(cls, forest: str, id: str, metadata: Mapping[str, Any]) -> "MetaChanged":
        return cls(forest=forest, id=id, body=MetaChange(metadata=dict(metadata), sent_at=datetime.now(UTC)))


class Quote(Validated):
    """A sentence, as an article has it."""

    model_config = ConfigDict(frozen=True)

    text: str
    article: str
    source: str | None


class Fact(Validated):
    model_config = ConfigDict(frozen=True)

    subject: str
    subject_type: str
    relation: str
    object: str
    object_type: str
    confidence: float = Field(ge=0, le=1)
    sentence: Quote = Field(description="The one that supports it.")


class Findings(Validated):
    model_config = ConfigDict(frozen=True)

    stamp: int = Field(description="Of the event as it was read. If that has changed, this is dropped.")
    summary: list[Quote] = Field(max_length=3)
    facts: list[Fact] | None = Field(description="Null leaves them as they are.")


class Enriched(Validated):
    """An event's summary and facts, on their way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["enrichment"] = "enrichment"
    forest: ForestName
    id: str = Field(min_length=1, max_length=200, description="The event's.")
    body: Findings


Message = Analysed | Corrected | Enriched | MetaChanged
MESSAGE: TypeAdapter[Message] = TypeAdapter(
    Annotated[Message, Field(discriminator="kind")], config=BUILT_AT_FIRST_USE
)


def parse_message(raw: bytes) -> Message:
    """A value of `news.analysed`. Raises BadArticle."""
    try:
        return MESSAGE.validate_json(raw)
    except ValidationError as error:
        raise BadArticle(explain(error)) from None


class Update(Validated):
    """One change to a forest. Applied in the order of `seq`, the updates rebuild its trees."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    forest: str
    seq: int = Field(description="Counts from 1 in each forest, and jumps only at `restored`.")
    type: Literal[
        "story",
        "event",
        "articles_updated",
        "articles_removed",
        "event_merged",
        "event_removed",
        "story_merged",
        "story_removed",
        "correction",
        "restored",
        "enrichment",
    ]
    story: str
    event: str | None = None
    articles: list[str] = Field([], description="Those that join the event, have changed, or are removed.")
    replaced_by: str | None = Field(default=None, description="The id that survives a merge.")
    parent: str | None = Field(default=None, description="The event's parent; null under the root.")
    title: str | None = Field(default=None, description="As it is when the update is read; empty if gone.")
    started_at: datetime | None = None
    source_count: int | None = None
    split_from: str | None = Field(
        default=None, description="The story, or the event, that this one has just parted from."
    )
    revived: bool = Field(default=False, description="An undo has given the id back. It leads nowhere else.")
    moved_to: str | None = Field(
        default=None, description="The story that took what has `left` a filtered feed."
    )
    correction: Correction | None = Field(default=None, description="It follows the updates that it caused.")
    correction_id: str | None = Field(default=None, description="What an `undo` names it by.")
    filter: Literal["entered", "left"] | None = Field(
        default=None, description="On what a filtered feed adds, because something entered or left its view."
    )


class Extent(NamedTuple):
    """What a story is filtered by, besides its articles and its topic."""

    start: int = 0
    end: int = 0
    sources: int = 0


class Shift(Validated):
    """How one commit changed what a story is found by. Articles go by `Member.number`."""

    before: Extent = Extent()
    after: Extent = Extent()
    # The indexes of topics that it, or one of its events, has entered or left.
    topics: list[str] = Field(default_factory=list)
    last_turn: int | None = None  # If it has gained news: the last article number before that.
    arrived: list[int] = Field(default_factory=list)  # From other stories.
    left: list[int] = Field(default_factory=list)
    # These two lists do not tell it all: they would be too long, an editor's name is in play, or the
    # articles have been analysed again.
    is_untold: bool = False
    is_restated: bool = False  # The own fields of some of its articles may have changed.
    renamed: list[str] = Field(default_factory=list)  # It, or its events.
    revised: list[str] = Field(default_factory=list)  # The articles whose facts or analyses have changed.


class LogEntry(Update):
    """An update as the store keeps it: with what filtered feeds need to know, and without a title.

    The log cannot be edited, and the headline of an article that has been removed must not stay in it.
    """

    is_new: bool = False  # The story begins here.
    shift: Shift | None = None  # On a story's last entry of a commit.
    event_from: str | None = None  # The story that the event was in, if that was another.
    articles_from: list[str] = Field(
        default_factory=list
    )  # The other stories that some of `articles` were in.
    led_to: list[str] = Field(default_factory=list)  # The ids that a revived one led through until now.

    def body(self) -> bytes:
        """The bytes that the store keeps."""
        return self.model_dump_json(exclude_defaults=True).encode()


def without_title(body: bytes) -> bytes:
    """An entry of a format 1 log, as format 2 keeps it."""
    return LogEntry.model_validate_json(body).model_copy(update={"title": None}).body()


class Rejected(Validated):
    """A message that could not be used, on `news.rejected`."""

    version: Literal[1] = 1
    reason: str
    topic: str
    partition: int
    offset: int
    original: str = Field(description="Its value, with bytes that are not UTF-8 as backslash escapes.")
    truncated: bool = Field(description="Whether `original` was cut to fit a Kafka message.")
    excerpt: str = Field(default="", description="How the first article that is at fault starts.")
