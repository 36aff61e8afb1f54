"""What queries return. `model_dump_json()` of each is what the commands print with --json."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue


class View(BaseModel):
    model_config = ConfigDict(frozen=True)


class StorySummary(View):
    id: str
    title: str
    keywords: list[str]
    topic: str | None
    started_at: datetime
    ended_at: datetime
    event_count: int
    article_count: int


class EventReason(View):
    """Why an event is where it is."""

    action: Literal["start", "extend", "insert"]
    parent_score: float
    story_scores: dict[str, float]


class Event(View):
    id: str
    story: str
    parent: str | None
    title: str
    keywords: list[str]
    started_at: datetime
    ended_at: datetime
    articles: list[str]
    source_count: int
    reason: EventReason


class Story(StorySummary):
    events: list[Event]  # By start, so a parent comes before its children.


class ArticleSummary(View):
    id: str
    title: str
    published_at: datetime
    source: str | None
    url: str | None
    lang: str
    event: str
    story: str
    duplicate_of: str | None = None
    metadata: dict[str, JsonValue]


class Match(View):
    """An article that another was compared with when it was placed."""

    article: str
    title: str
    event: str
    score: float
    shared_keywords: list[str]


class ArticleDetail(ArticleSummary):
    text: str
    keywords: list[str]
    matches: list[Match]
