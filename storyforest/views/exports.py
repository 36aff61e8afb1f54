"""What can be exported, and in which formats."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Literal, TypeVar

from storyforest.domain.errors import StoryForestError
from storyforest.forest.descriptions import EDITED
from storyforest.store import indexes
from storyforest.store.tables import Tables
from storyforest.views import formats, schemas
from storyforest.views.filters import BadQuery, Search
from storyforest.views.reader import Reader

T = TypeVar("T")

What = Literal["articles", "trees", "labels"]
Format = Literal["jsonl", "csv", "graphml", "mermaid", "html"]
StoryPage = Callable[[schemas.Story, list[schemas.ArticleSummary]], str]

_PAGE = 500
_LABELLED = {"id", "title", "text", "source", "url", "lang"}


def export(
    reader: Reader, what: What, format: Format, story: str | None, until: datetime | None, as_page: StoryPage
) -> Iterator[str]:
    """The text, in parts: of one story, or else of the forest. A mistake is raised before the first part."""
    trees = [reader.story(story, until)] if story else reader.all_trees(until)
    articles: Iterable[schemas.ArticleSummary] = (
        (article for tree in trees for article in reader.articles_in(tree))
        if story or until
        else reader.all_articles()
    )
    match what, format:
        case "articles" | "trees", "jsonl":
            return (view.model_dump_json() + "\n" for view in (trees if what == "trees" else articles))
        case "articles", "csv":
            return formats.to_csv(articles, formats.ARTICLE_COLUMNS)
        case "trees", "csv":
            return formats.to_csv((event for tree in trees for event in tree.events), formats.EVENT_COLUMNS)
        case "trees", "graphml":
            return formats.to_graphml(trees)
        case "trees", "mermaid":
            return formats.to_mermaid(trees)
        case "trees", "html" if story:
            return (as_page(tree, reader.titled(reader.articles_in(tree))) for tree in trees)
        case "trees", "html":
            raise BadQuery("An HTML file holds one story. Name it with --story.")
        case "labels", "jsonl":
            return _labels(reader, trees if story else _edited(reader, until))
    raise BadQuery(f"The {what} cannot be exported as {format}.")


def every(find: Callable[[Search], schemas.Page[T]], search: Search) -> Iterator[T]:
    """All that a search finds, page by page. The first is read at once, so that it is there that it fails."""
    size = {"limit": search.limit or _PAGE}

    def following(page: schemas.Page[T]) -> Iterator[T]:
        yield from page.items
        while page.next_cursor and not search.limit:
            page = find(search.model_copy(update=size | {"cursor": page.next_cursor}))
            yield from page.items

    return following(find(search.model_copy(update=size)))


def _edited(reader: Reader, until: datetime | None) -> Iterator[schemas.Story]:
    for paths in reader.store.scan(indexes.word_index(EDITED)):
        yield from reader.trees([path.removesuffix("/") for path in paths], until)


def _labels(reader: Reader, stories: Iterable[schemas.Story]) -> Iterator[str]:
    """Articles as `train` and `evaluate` read them."""
    for story in stories:
        for event in story.events:
            for original in Tables(reader.store).articles.stored(event.articles):
                if original is None or (received := original.received).article.withdrawn:
                    continue  # Since the tree was read.
                if original.digest:
                    raise StoryForestError(
                        f"The text of {received.id!r} was not kept, so it can teach nothing."
                    )
                fields = received.article.model_dump(include=_LABELLED, exclude_none=True)
                labels = {"published_at": received.moment.isoformat(), "event": event.id, "story": story.id}
                yield json.dumps(fields | labels, ensure_ascii=False) + "\n"
