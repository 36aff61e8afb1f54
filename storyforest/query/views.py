"""What queries return. `model_dump_json()` of each is what the commands print with --json."""

from datetime import date as Date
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


class Toll(View):
    count: int
    article: str
    source: str | None
    as_of: datetime


class Frame(View):
    """What an event's articles agree happened."""

    category: str
    trigger: str | None
    participants: list[str]
    place: str | None
    date: Date | None
    dead: Toll | None = None
    injured: Toll | None = None
    missing: Toll | None = None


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
    frame: Frame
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
    frame: Frame  # Its event's.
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
    model: str  # The version of the models that analysed it.
    keywords: list[str]
    matches: list[Match]
