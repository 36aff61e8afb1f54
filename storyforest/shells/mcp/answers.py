"""The tools' answers, as short plain text."""

from collections.abc import Sequence

from storyforest.views import schemas
from storyforest.views.briefing.markdown import period_in_words
from storyforest.views.briefing.schemas import ArticleLink, Briefing

CITED = 2  # Articles, for each story that is found and each event that is shown.


def listing(items: Sequence[str], next_cursor: str | None) -> str:
    more = [f"There are more: ask again with cursor={next_cursor}"] if next_cursor else []
    return "\n\n".join([*items, *more])


def found_article(article: schemas.FoundArticle) -> str:
    snippet = article.snippet if article.snippet != article.title else ""
    return _block(_heading(article), _citation(article), snippet)


def found_story(story: schemas.StorySummary, articles: Sequence[schemas.ArticleSummary]) -> str:
    return _block(*_summary(story), *(f"{_citation(article)}: {article.title}" for article in articles))


def counted(counts: Sequence[schemas.Count], by: str, limit: int, total: int) -> str:
    is_time = by in ("day", "hour")
    shown = counts[-limit:] if is_time else counts[:limit]
    cut = f"Only the {'last' if is_time else 'commonest'} {limit} are shown: raise limit for more."
    rows = (f"{count.key}: {count.articles}" for count in shown)
    return _block(f"Articles: {total}. By {by}:", *rows, cut if len(counts) > limit else "")


def tree(story: schemas.Story, cited: Sequence[schemas.ArticleSummary]) -> str:
    citations = {article.id: _citation(article) for article in cited}
    parts = [_block(*_summary(story), story.cut.sentence if story.cut else "")]
    for event in story.events:
        parent = f" Develops {event.parent}." if event.parent else ""
        parts.append(
            _block(
                f"{event.id}, {event.started_at:%Y-%m-%d}: {event.title}",
                f"Articles: {event.article_count}.{parent}",
                *(f'"{quote.text}" [{quote.article}]' for quote in quotes_of(event)),
                *(citations[id] for id in event.articles if id in citations),
                f"Folded events: {event.folded}. Unfold with under={event.id}" if event.folded else "",
            )
        )
    if story.folded:
        parts.append(f"Other folded events: {story.folded}. Raise limit to see them.")
    return "\n\n".join(parts)


def briefed(briefing: Briefing) -> str:
    parts = [period_in_words(briefing)]
    for story in briefing.items:
        state = "A new story" if story.is_new else f"It began on {story.started_at:%Y-%m-%d}"
        lines = [f"{state}. New articles: {story.new_articles}. Their publishers: {story.publishers}."]
        for event in story.leading_events:
            lead = "New event" if event.is_new else "More on"
            lines += [
                f"{lead} {event.id}, {event.started_at:%Y-%m-%d}: {event.title}",
                f"Follows from {event.follows.id}: {event.follows.title}" if event.follows else "",
                *(f'"{quote.text}" [{quote.article}]' for quote in event.summary[:1]),
                *map(_cited_link, event.links[:CITED]),
            ]
        more = len(story.events) - len(story.leading_events)
        parts.append(
            _block(f"{story.id}: {story.title}", *lines, f"Slighter events: {more}." if more else "")
        )
    if more := briefing.story_count - len(briefing.items):
        parts.append(f"Slighter stories: {more}. Raise limit to see them.")
    if briefing.revised:
        parts.append(_block("Revised:", *(f"{_cited_link(it)}: {it.title}" for it in briefing.revised)))
    return "\n\n".join([*parts, f"For what comes after this, ask with cursor={briefing.next_cursor}"])


def quotes_of(event: schemas.Event) -> list[schemas.Quote]:
    """The first sentence of its summary that says more than its title, if there is one."""
    return [quote for quote in event.summary if quote.text != event.title][:1]


def article_text(article: schemas.ArticleDetail, start: int, end: int) -> str:
    parts = [_block(_heading(article), _citation(article)), article.text[start:end]]
    if len(article.text) > end:
        parts.append(f"It goes on: ask again with start={end}")
    return "\n\n".join(filter(None, parts))


def _citation(article: schemas.ArticleSummary) -> str:
    day = "undated" if article.undated else f"{article.published_at:%Y-%m-%d}"
    return _cited(article.id, article.source, day, article.url)


def _cited_link(link: ArticleLink) -> str:
    return _cited(link.id, link.publisher, f"{link.published_at:%Y-%m-%d}", link.url)


def _cited(id: str, *facts: str | None) -> str:
    return f"[{id}] " + ", ".join(filter(None, facts))


def _heading(article: schemas.ArticleSummary) -> str:
    return f"{article.title} ({article.story}, {article.event})"


def _summary(story: schemas.StorySummary) -> list[str]:
    return [
        f"{story.id}: {story.title}",
        f"{story.started_at:%Y-%m-%d} to {story.ended_at:%Y-%m-%d}. Events: {story.event_count}. "
        f"Articles: {story.article_count}. Publishers: {story.source_count}.",
        f"Articles that match: {story.matching_articles}." if story.matching_articles else "",
        f"Latest: {story.latest}" if story.latest != story.title else "",
    ]


def _block(first: str, *rest: str) -> str:
    """Each part takes one line, so that no line break in the news can pass for another result."""
    return "\n  ".join(" ".join(line.split()) for line in (first, *rest) if line)
