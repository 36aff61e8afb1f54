"""The messages on Kafka's topics and in the change log. All are JSON, and all carry a version."""

from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from storyforest.analysis.analyser import Analysis
from storyforest.corrections import Correction
from storyforest.errors import BadArticle
from storyforest.intake.article import ForestName, Received, explain


class Body(Received):
    analysis: Analysis | None = None


class Analysed(BaseModel):
    """An article or a withdrawal, on its way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["article", "withdrawal"]
    forest: ForestName
    id: str = Field(min_length=1)
    body: Body

    @classmethod
    def of(cls, received: Received, analysis: Analysis | None) -> "Analysed":
        return cls(
            kind="withdrawal" if received.article.withdrawn else "article",
            forest=received.forest,
            id=received.id,
            body=Body(article=received.article, received_at=received.received_at, analysis=analysis),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        body = self.body
        if (self.forest, self.id) != (body.forest, body.id):
            raise ValueError("the forest and the id must be the article's")
        if not (self.kind == "withdrawal") == body.article.withdrawn == (body.analysis is None):
            raise ValueError("an article comes with its analysis, and a withdrawal without one")
        return self


class Corrected(BaseModel):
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


class Quote(BaseModel):
    """A sentence, as an article has it."""

    model_config = ConfigDict(frozen=True)

    text: str
    article: str
    source: str | None


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True)

    subject: str
    subject_type: str
    relation: str
    object: str
    object_type: str
    confidence: float = Field(ge=0, le=1)
    sentence: Quote = Field(description="The one that supports it.")


class Findings(BaseModel):
    model_config = ConfigDict(frozen=True)

    stamp: int = Field(description="Of the event as it was read. If that has changed, this is dropped.")
    summary: list[Quote] = Field(max_length=3)
    facts: list[Fact] | None = Field(description="Null leaves them as they are.")


class Enriched(BaseModel):
    """An event's summary and facts, on their way into the engine."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["enrichment"] = "enrichment"
    forest: ForestName
    id: str = Field(min_length=1, max_length=200, description="The event's.")
    body: Findings


Message = Analysed | Corrected | Enriched
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


def parse_message(raw: bytes) -> Message:
    """A value of `news.analysed`. Raises BadArticle."""
    try:
        return MESSAGE.validate_json(raw)
    except ValidationError as error:
        raise BadArticle(explain(error)) from None


class Update(BaseModel):
    """One change to a forest. Applied in the order of `seq`, the updates rebuild its trees."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    forest: str
    seq: int = Field(description="Counts from 1 in each forest, without gaps.")
    type: Literal[
        "story",
        "event",
        "articles_removed",
        "event_merged",
        "event_removed",
        "story_merged",
        "story_removed",
        "correction",
        "enrichment",
    ]
    story: str
    event: str | None = None
    articles: list[str] = Field([], description="Those that join the event, or that are removed from it.")
    replaced_by: str | None = Field(default=None, description="The id that survives a merge.")
    parent: str | None = Field(default=None, description="The event's parent; null under the root.")
    title: str | None = None
    started_at: datetime | None = None
    source_count: int | None = None
    correction: Correction | None = Field(default=None, description="It follows the updates that it caused.")


class Rejected(BaseModel):
    """A message that could not be used, on `news.rejected`."""

    version: Literal[1] = 1
    reason: str
    topic: str
    partition: int
    offset: int
    original: str = Field(description="Its value, with bytes that are not UTF-8 as backslash escapes.")
    truncated: bool = Field(description="Whether `original` was cut to fit a Kafka message.")
