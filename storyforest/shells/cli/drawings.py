"""Stories, events and articles, drawn for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from storyforest.shells.cli.tables import Table
from storyforest.shells.cli.terminal import plain
from storyforest.views import schemas
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from rich.console import Group
    from rich.table import Table as RichTable
    from rich.text import Text

_MAX_INDENT = 40
_FACTS = 10
_ACTIONS = {
    "start": "It is the first event of its story.",
    "extend": "It extends {event.parent}, which scored {event.reason.parent_score}.",
    "insert": "It is under the root: the best earlier event scored only {event.reason.parent_score}.",
}


def story_table(stories: Sequence[schemas.StorySummary]) -> Table:
    rows = [
        (
            s.id,
            s.started_at.date(),
            s.ended_at.date(),
            s.event_count,
            _articles(s),
            s.source_count,
            s.title,
        )
        for s in stories
    ]
    return Table(("story", "from", "to", "events", "articles", "sources", "title"), rows)


def event_table(events: Sequence[schemas.Event]) -> Table:
    rows = [(e.id, e.story, e.started_at.date(), _articles(e), e.source_count, e.title) for e in events]
    return Table(("event", "story", "from", "articles", "sources", "title"), rows)


def _articles(found: schemas.StorySummary | schemas.Event) -> str:
    """Its articles or, if only some meet the search, "4 of 244"."""
    some, all = found.matching_articles, found.article_count
    return f"{some} of {all}" if some and some < all else str(all)


def article_list(articles: Sequence[schemas.FoundArticle]) -> Group:
    lines = []
    for article in articles:
        snippet = plain(article.snippet)
        for start, end in article.highlights:
            snippet.stylize("bold reverse", start, end)
        about = (
            article.id,
            f"{article.published_at:%Y-%m-%d %H:%M}",
            article.source,
            article.event,
            article.story,
        )
        lines += [plain(article.title, "bold")] if article.title else []
        lines += [plain("  ".join(filter(None, about)), "dim"), snippet, Text()]
    return Group(*lines[:-1])


def count_table(by: str, counts: Sequence[schemas.Count]) -> Table:
    return Table((by, "articles"), [(count.key, count.articles) for count in counts])


def share_table(shares: schemas.Shares) -> Table:
    rows = [(total.search, total.articles, f"{total.share:.1%}") for total in shares.totals]
    return Table(("search", "articles", "share"), rows)


def entity_table(entities: Sequence[schemas.EntitySummary]) -> Table:
    rows = [(entity.id, entity.name, entity.type or "", entity.article_count) for entity in entities]
    return Table(("entity", "name", "type", "articles"), rows)


def topic_table(topics: Sequence[schemas.Topic]) -> Table:
    rows = [
        (topic.id, topic.title, " ".join(it.id for it in topic.stories[:3]), ", ".join(topic.keywords[:5]))
        for topic in topics
    ]
    return Table(("topic", "title", "leading stories", "keywords"), rows)


def story_tree(story: schemas.Story, summaries: bool = False) -> Group:
    counts = f"{_count(story.event_count, 'event')}, {_count(story.article_count, 'article')}"
    about = f"{story.id}: {counts}, {story.started_at:%Y-%m-%d} to {story.ended_at:%Y-%m-%d}"
    is_folded = story.cut and story.cut.limit
    return Group(
        plain(story.title, "bold"),
        plain(about, "dim"),
        *([plain(f"Latest: {story.latest}")] if is_folded and story.latest != story.title else []),
        *([plain(story.cut.sentence, "dim")] if story.cut else []),
        *_lines(story, summaries),
        *_facts(story.facts[:_FACTS]),
        *(_ways_to_unfold(story) if is_folded else []),
    )


def event_page(event: schemas.Event, articles: Sequence[schemas.ArticleSummary]) -> Group:
    counts = f"{_count(len(articles), 'article')} from {_count(event.source_count, 'source')}"
    scores = ", ".join(f"{story} {score:.2f}" for story, score in event.reason.story_scores.items())
    rows = [(a.id, f"{a.published_at:%Y-%m-%d %H:%M}", a.source or "", _marked(a)) for a in articles]
    return Group(
        plain(event.title, "bold"),
        plain(f"{event.id} in {event.story}: {counts}", "dim"),
        *map(_quoted, event.summary),
        *_frame(event.frame),
        *_facts(event.facts),
        plain(f"Keywords: {', '.join(event.keywords)}"),
        plain(_ACTIONS[event.reason.action].format(event=event)),
        plain(f"Stories that it was compared with: {scores or 'none'}"),
        "",
        Table(("article", "published", "source", "title"), rows),
    )


def article_page(article: schemas.ArticleDetail) -> Group:
    origin = ", ".join(
        filter(None, (f"{article.published_at:%Y-%m-%d %H:%M} UTC", article.source, article.url))
    )
    rows = [
        (match.article, match.event, f"{match.score:.2f}", ", ".join(match.shared_keywords[:3]), match.title)
        for match in article.matches[:5]
    ]
    return Group(
        plain(_marked(article), "bold"),
        plain(f"{article.id} in {article.event} of {article.story}: {origin}", "dim"),
        *_frame(article.frame),
        plain(f"Keywords: {', '.join(article.keywords)}"),
        plain(article.reason.sentence),
        "",
        *map(plain, article.text.splitlines()),
        "",
        Table(("compared with", "event", "score", "shared", "title"), rows)
        if rows
        else "Nothing was near it.",
    )


def comparison_page(comparison: schemas.Comparison) -> Group:
    verdict = "The same event" if comparison.verdict == "same" else "Different events"
    graph = "no concept graph" if comparison.graph_score is None else f"graph {comparison.graph_score:.2f}"
    rows = [
        (side, ", ".join(concept.shared), ", ".join(concept.only_a), ", ".join(concept.only_b))
        for side, concepts in (("agree", comparison.agree), ("differ", comparison.differ))
        for concept in concepts
    ]
    return Group(
        plain(f"{verdict}: {comparison.score:.2f} (SVM {comparison.svm_score:.2f}, {graph})", "bold"),
        *([Table(("concept", "in both", "only in A", "only in B"), rows)] if rows else []),
    )


def _quoted(quote: schemas.Quote) -> Text:
    return Text.assemble(
        plain(" ".join(quote.text.split())), plain(f" ({quote.source or quote.article})", "dim")
    )


def _facts(facts: Sequence[schemas.Fact]) -> Iterator[Text]:
    for fact in facts:
        yield plain(f"Fact: {fact.subject} · {fact.relation} · {fact.object} ({fact.confidence:.2f})")


def _marked(article: schemas.ArticleSummary) -> str:
    reprint = f" (a reprint of {article.duplicate_of})" if article.duplicate_of else ""
    return article.title + reprint + (" (undated)" if article.undated else "")


def _frame(frame: schemas.Frame) -> Iterator[Text]:
    parts = {
        "What": _qualified(frame.trigger, frame.category),
        "About": frame.media_topic,
        "Who": ", ".join(frame.participants),
        "Where": _qualified(frame.place, frame.country),
        "When": frame.date,
    }
    yield from (plain(f"{question}: {answer}") for question, answer in parts.items() if answer)
    for kind, toll in _tolls(frame):
        yield plain(
            f"{kind.title()}: {toll.count}, by {toll.source or toll.article} on {toll.as_of:%Y-%m-%d}"
        )


def _qualified(main: str | None, detail: str | None) -> str | None:
    return f"{main} ({detail})" if main and detail else main or detail


def _in_brief(event: schemas.Event) -> str:
    frame, counted = event.frame, f"{event.id} ×{len(event.articles)}"
    tolls = [f"{toll.count} {kind}" for kind, toll in _tolls(frame)]
    said = ", ".join(filter(None, (frame.category, frame.place, *tolls)))
    return f"{counted}: {said}" if said else counted


def _tolls(frame: schemas.Frame) -> list[tuple[str, schemas.Toll]]:
    return [(kind, toll) for kind, toll in frame if isinstance(toll, schemas.Toll)]


def _ways_to_unfold(story: schemas.Story) -> Iterator[Table | Text]:
    ways = ["--limit N or --all"]
    fullest = max(story.events, key=lambda event: event.folded)
    if fullest.folded:
        ways.insert(0, f"--under EVENT, such as {fullest.id}")
    # A branch of a branch is named by its path. Those of a subtree are not the story's, and have none.
    if len(story.branches) > 1 and story.cut and not story.cut.under:
        path = f"{story.cut.branch}," if story.cut.branch else ""
        rows = [
            (path + it.id, it.started_at.date(), it.ended_at.date(), it.event_count, it.name)
            for it in sorted(story.branches, key=lambda branch: branch.started_at)
        ]
        yield Text()
        yield Table(("branch", "from", "to", "events", "name"), rows)
        ways.insert(0, "--branch BRANCH")
    yield Text()
    yield plain(f"To unfold, give {'; '.join(ways)}.", "dim")


def _lines(story: schemas.Story, summaries: bool) -> Iterator[RichTable | Text]:
    children: defaultdict[str | None, list[schemas.Event]] = defaultdict(list)
    for event in story.events:
        children[event.parent].append(event)
    # A stack, because a story of years can be deeper than Python recurses.
    pending = [(event, "") for event in reversed(children[None])]
    while pending:
        event, indent = pending.pop()
        is_last = event is children[event.parent][-1] and not (story.folded and event.parent is None)
        below = indent + ("   " if is_last else "│  ")
        below = below if len(below) <= _MAX_INDENT else "…" + below[-_MAX_INDENT + 1 :]
        pending += [(child, below) for child in reversed(children[event.id])]
        line = RichTable.grid(padding=(0, 1))
        line.add_column(no_wrap=True)
        line.add_column(overflow="fold")
        line.add_row(
            Text.assemble(indent, "└─ " if is_last else "├─ ", (f"{event.started_at:%Y-%m-%d}", "cyan")),
            Text.assemble(
                plain(event.title),
                plain(f" [{_in_brief(event)}]", "dim"),
                (f" +{event.folded} folded" if event.folded else "", "yellow"),
            ),
        )
        for quote in event.summary if summaries else ():
            line.add_row(below, _quoted(quote))
        yield line
    if story.folded:
        yield Text.assemble("└─ ", (f"+{story.folded} folded", "yellow"))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
