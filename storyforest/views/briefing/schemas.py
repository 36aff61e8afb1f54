"""A briefing, as every interface gives it. Its counts, quotes and links are of the period alone."""

from datetime import datetime
from heapq import nlargest

from pydantic import Field

from storyforest.views.schemas import Quote, View

EVENTS_TO_READ = 5  # Of one story.


class ArticleLink(View):
    id: str
    title: str
    url: str | None
    publisher: str | None
    published_at: datetime
    reprint: bool


class EarlierEvent(View):
    id: str
    title: str
    started_at: datetime


class BriefedEvent(View):
    id: str
    title: str
    started_at: datetime
    is_new: bool = Field(description="It began in the period. Otherwise it has only been reported further.")
    significance: float = Field(description="The part of its significance that it gained in the period.")
    new_articles: int
    publishers: int = Field(description="Of its new articles.")
    follows: EarlierEvent | None = Field(description="Its parent in the story's tree.")
    summary: list[Quote] = Field(description="What its new articles say beyond its title.")
    links: list[ArticleLink] = Field(description="Each publisher's first new article, reprints last.")
    articles: list[str] = Field(description="All its new articles, the oldest first.")


class BriefedStory(View):
    id: str
    title: str
    started_at: datetime
    is_new: bool = Field(description="It began in the period.")
    significance: float = Field(description="The root of the sum of the squares of its events'.")
    new_articles: int
    publishers: int = Field(description="Of its new articles.")
    events: list[BriefedEvent] = Field(description="Those that have new articles, in order of time.")

    @property
    def leading_events(self) -> list[BriefedEvent]:
        """The few that a person is shown: the most significant, in order of time."""
        leading = nlargest(EVENTS_TO_READ, self.events, key=lambda event: event.significance)
        return sorted(leading, key=lambda event: event.started_at)


class Briefing(View):
    search: str = Field(description="The filters, other than the period, in words. Empty if there are none.")
    since: datetime | None = Field(description="Null if the cursor alone says where the period begins.")
    until: datetime = Field(description="The end that was asked for, or else when the briefing was made.")
    cursor: str | None = Field(description="The one that was given.")
    next_cursor: str = Field(description="Give it to the next briefing, with the same filters.")
    story_count: int = Field(description="With those that `limit` leaves out.")
    new_articles: int = Field(description="With those of the stories that `limit` leaves out.")
    items: list[BriefedStory] = Field(description="The most significant first.")
    revised: list[ArticleLink] = Field(
        description="With a cursor: articles from before it that have a new version. They are not counted."
    )

    @property
    def began(self) -> list[BriefedStory]:
        return [story for story in self.items if story.is_new]

    @property
    def moved(self) -> list[BriefedStory]:
        return [story for story in self.items if not story.is_new]
