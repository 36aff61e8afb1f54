"""What an assistant may ask. A function's docstring is the description that the assistant reads."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from inspect import getdoc
from typing import Any

from pydantic import Field

from storyforest.domain.records import age
from storyforest.shells.mcp import answers
from storyforest.shells.mcp.answers import CITED
from storyforest.views import schemas
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import Period
from storyforest.views.filters import Counting, Parameters, Question, Scope, Search, Text
from storyforest.views.reader import Reader
from storyforest.views.search.matches import Matches
from storyforest.views.search.queries import among

TEXT_PART = 4000  # Characters of an article in one answer.


class ShortSearch(Search):
    limit: int = Field(default=8, ge=1, le=50)


class ShortCounting(Counting):
    limit: int = Field(
        default=30, ge=1, le=400, description="The commonest so many, or the last days or hours."
    )


class ShortPeriod(Period):
    limit: int = Field(default=8, ge=1, le=50, description="The most significant so many stories.")


class StoryPart(Scope):
    id: Text = Field(description="A story's id, such as story-12.")
    limit: int | None = Field(
        default=None, ge=1, le=200, description="Show so many events, the most significant. Default: 12."
    )


class ArticlePart(Parameters):
    id: Text = Field(description="An article's id, as it is cited in square brackets.")
    start: int = Field(default=0, ge=0, description="The character of its text at which to go on.")


def search_articles(reader: Reader, search: ShortSearch) -> str:
    """Find articles by their words (`q`) or by meaning in any language (`about`), with the matching passage.

    One article must meet all the filters. Several values of one filter mean any of them.
    """
    page = reader.find_articles(search)
    found = [answers.found_article(article) for article in reader.titled(page.items)]
    return answers.listing(found, page.next_cursor) if found else _nothing(reader, search)


def search_stories(reader: Reader, search: ShortSearch) -> str:
    """Find stories, each a whole matter over time, with articles that match. `read_story` opens one.

    It takes words (`q`) or a meaning (`about`). With neither, `sort=trending` tells what is in the news.
    """
    page = reader.find_stories(search)
    if not page.items:
        return _nothing(reader, search)
    # These two filters are of the story as a whole, and its articles need not meet them.
    matches = reader.matching(search.model_copy(update={"topic": [], "min_sources": []}))
    found = [
        answers.found_story(story, _evidence(reader, matches, story.id, bool(search.q or search.about)))
        for story in page.items
    ]
    return answers.listing(found, page.next_cursor)


def count_articles(reader: Reader, counting: ShortCounting) -> str:
    """Count a search's articles by day, hour, source (publisher), lang, category, entity or place.

    A key is a value for that filter, or for `since` and `until`, so `search_articles` can list its articles.
    """
    counts = reader.counts(counting.model_copy(update={"limit": counting.limit + 1}))
    total, _ = reader.matching(counting).some(1)
    return (
        answers.counted(counts, counting.by, counting.limit, total) if total else _nothing(reader, counting)
    )


def read_briefing(reader: Reader, period: ShortPeriod) -> str:
    """Tell what is new in a search: the stories that began or grew `since` a time, or a span such as 24h.

    Each new event comes with what it follows from. Counts and citations are of the period alone.
    """
    return answers.briefed(briefing_of(reader, period))


def read_story(reader: Reader, part: StoryPart) -> str:
    """Read a story's events in order of time, each with its parent and its first articles.

    A large story is folded to its turning points. To unfold one, give its id as `under`, or raise `limit`.
    """
    story = reader.opening(part.id, Scope.model_construct(**part.model_dump(exclude={"id"})))
    first = [id for event in story.events for id in event.articles[:CITED]]
    quoted = [quote.article for event in story.events for quote in answers.quotes_of(event)]
    return answers.tree(story, reader.articles(list(dict.fromkeys(first + quoted))))


def read_article(reader: Reader, part: ArticlePart) -> str:
    """Read an article's text. A long one comes in parts."""
    (article,) = reader.titled([reader.article(part.id)])
    return answers.article_text(article, part.start, part.start + TEXT_PART)


def _evidence(reader: Reader, matches: Matches, story: str, by_match: bool) -> list[schemas.ArticleSummary]:
    """The best of a story's matching articles, or the latest."""
    own = copy(matches)
    own.narrow(among("story", [age(story)]))
    addresses = own.best(CITED) if by_match else [address for _, address in own.latest(CITED)]
    return reader.titled(reader.articles(own.ids(addresses)))


def _nothing(reader: Reader, question: Question) -> str:
    like = dict.fromkeys(count.key for name in question.source for count in reader.publishers_like(name))
    return "Nothing matches." + (f" Publishers with a similar name: {', '.join(like)}." if like else "")


@dataclass(frozen=True)
class Tool:
    answer: Callable[[Reader, Any], str]
    arguments: type[Parameters]

    @property
    def description(self) -> str | None:
        return getdoc(self.answer)


TOOLS = {
    tool.answer.__name__: tool
    for tool in (
        Tool(search_articles, ShortSearch),
        Tool(search_stories, ShortSearch),
        Tool(count_articles, ShortCounting),
        Tool(read_briefing, ShortPeriod),
        Tool(read_story, StoryPart),
        Tool(read_article, ArticlePart),
    )
}
