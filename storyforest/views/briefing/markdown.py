"""A briefing as Markdown. Whatever comes from the news or from the search stays text."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from urllib.parse import quote

from storyforest.views.briefing.schemas import ArticleLink, BriefedEvent, BriefedStory, Briefing, EarlierEvent
from storyforest.views.formats import printable, web_address

# From a kind of page and an id, such as "stories" and "story-1", to its address if there is a server.
PageAddress = Callable[[str, str], str | None]

# CommonMark's inline syntax, and GitHub's: tables, maths, mentions, and addresses that become links unasked.
_SYNTAX = re.compile(r"[\\`*_\[\]<>&#!|~$@]|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)


def to_markdown(briefing: Briefing, page: PageAddress) -> str:
    """No line starts with a user's text, so that none can begin a list, a heading or a rule."""
    return "\n\n".join(_blocks(briefing, page)) + "\n"


def period_in_words(briefing: Briefing) -> str:
    """The sentence that says what a briefing covers, and how much is new."""
    since = f"from {_time(briefing.since)} " if briefing.since else ""
    period = f"{'since the last briefing, ' if briefing.cursor else ''}{since}to {_time(briefing.until)} UTC"
    stories = _count(briefing.story_count, "story", "stories")
    news = (
        f"{_count(briefing.new_articles, 'article')} in {stories}" if briefing.story_count else "nothing new"
    )
    return f"{period[0].upper()}{period[1:]}: {news}."


def _blocks(briefing: Briefing, page: PageAddress) -> Iterator[str]:
    yield f"# Briefing: {_text(briefing.search)}" if briefing.search else "# Briefing"
    yield period_in_words(briefing)
    for heading, stories in (("New stories", briefing.began), ("Stories that moved", briefing.moved)):
        if stories:
            yield f"## {heading}"
        for story in stories:
            yield from _story(story, page)
    if more := briefing.story_count - len(briefing.items):
        yield f"Left out: {_count(more, 'slighter story', 'slighter stories')}."
    if briefing.revised:
        yield "## Revised articles"
        yield "\n".join(f"- From {_source(link, page)}: {_text(link.title)}" for link in briefing.revised)


def _story(story: BriefedStory, page: PageAddress) -> Iterator[str]:
    yield f"### {_link(story.title, page('stories', story.id))}"
    yield _coverage(story) + ("" if story.is_new else f" It began on {story.started_at.date()}.")
    shown = story.leading_events
    lines = [line for event in shown for line in _event(event, page)]
    if more := len(story.events) - len(shown):
        lines.append(f"- And {_count(more, 'slighter event')}.")
    yield "\n".join(lines)


def _event(event: BriefedEvent, page: PageAddress) -> Iterator[str]:
    lead = "New" if event.is_new else "More on"
    yield f"- **{lead}:** {_dated(event, page)}"
    for said in event.summary[:1]:
        yield f"  - “{_text(said.text)}”" + (f" ({_text(said.source)})" if said.source else "")
    if earlier := event.follows:
        yield f"  - Follows from: {_dated(earlier, page)}"
    sources = ", ".join(_source(link, page) for link in event.links)
    yield f"  - {_coverage(event).removesuffix('.')}: {sources}"


def _dated(event: BriefedEvent | EarlierEvent, page: PageAddress) -> str:
    return f"{_link(event.title, page('events', event.id))} ({event.started_at.date()})"


def _source(link: ArticleLink, page: PageAddress) -> str:
    address = web_address(link.url) or page("articles", link.id)
    name = _link(link.publisher or "unnamed", address)
    return f"{name} (reprint)" if link.reprint else name


def _coverage(news: BriefedStory | BriefedEvent) -> str:
    publishers = f" from {_count(news.publishers, 'publisher')}" if news.publishers > 1 else ""
    return f"{_count(news.new_articles, 'article')}{publishers}."


def _link(text: str, address: str | None) -> str:
    if not address:
        return _text(text)
    # "&" is escaped, or "&copy;" in an address would be read as a sign.
    target = quote(address, safe="%/:?#=&+,;@!$*'~", errors="replace")
    return f"[{_text(text)}]({re.sub(r'&(?=#?[A-Za-z0-9]+;)', '&amp;', target)})"


def _text(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
