"""What can be exported, and in which formats."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

from storyforest.domain.errors import StoryForestError
from storyforest.store import indexes
from storyforest.store.tables import Tables
from storyforest.views import formats, schemas
from storyforest.views.filters import WHOLE, BadQuery, Scope, Search
from storyforest.views.reader import Reader
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.views.trees import cut_of

T = TypeVar("T")

What = Literal["articles", "trees", "labels"]
Format = Literal["jsonl", "csv", "graphml", "mermaid", "html"]
StoryPage = Callable[[schemas.Story, list[schemas.ArticleSummary]], str]

_PAGE = 500
_LABELLED = {"id", "title", "text", "source", "url", "lang"}


def export(
    reader: Reader, what: What, format: Format, story: str | None, scope: Scope, as_page: StoryPage
) -> Iterator[str]:
    """An export of one story, or of the forest, as pieces of text. A bad request raises before the first.

    If the scope leaves something out, the text says so: in a table's last column, or in a field `cut`.
    """
    if not story and (scope.under or scope.branch):
        raise BadQuery("A branch is part of one story. Name it with --story.")
    trees: Iterable[schemas.Story]
    if story:
        trees = [chosen := reader.story(story, scope)]
        is_cut = bool(chosen.cut)
    else:
        trees = _edited(reader, scope) if what == "labels" else reader.all_trees(scope)
        trees, is_cut = (_dated(tree, scope) for tree in trees), scope != WHOLE
    articles: Iterable[formats.Row] = (
        ((article, tree.cut) for tree in trees for article in reader.articles_in(tree))
        if story or is_cut
        else ((article, None) for article in reader.all_articles())
    )
    match what, format:
        case "trees", "jsonl":
            return (tree.model_dump_json() + "\n" for tree in trees)
        case "articles", "jsonl":
            return formats.to_jsonl(articles)
        case "articles", "csv":
            return formats.rows_to_csv(articles, formats.ARTICLE_COLUMNS, is_cut)
        case "trees", "csv":
            events = ((event, tree.cut) for tree in trees for event in tree.events)
            columns = formats.EVENT_COLUMNS + " significance folded" * bool(is_cut and scope.limit)
            return formats.rows_to_csv(events, columns, is_cut)
        case "trees", "graphml":
            return formats.to_graphml(trees)
        case "trees", "mermaid":
            return formats.to_mermaid(trees)
        case "trees", "html" if story:
            return (as_page(tree, reader.titled(reader.articles_in(tree))) for tree in trees)
        case "trees", "html":
            raise BadQuery("An HTML file holds one story. Name it with --story.")
        case "labels", "jsonl":
            return _labels(reader, trees)
    raise BadQuery(f"The {what} cannot be exported as {format}.")


def every(find: Callable[[Search], schemas.Page[T]], search: Search) -> Iterator[T]:
    """All that a search finds, across its pages.

    The first page is read at once, so a bad search fails here.
    """
    size = {"limit": search.limit or _PAGE}

    def following(page: schemas.Page[T]) -> Iterator[T]:
        yield from page.items
        while page.next_cursor and not search.limit:
            page = find(search.model_copy(update=size | {"cursor": page.next_cursor}))
            yield from page.items

    return following(find(search.model_copy(update=size)))


def _dated(tree: schemas.Story, scope: Scope) -> schemas.Story:
    """A story that had ended by `until` is whole, but the forest around it is not."""
    if not scope.until or (tree.cut and tree.cut.until):
        return tree
    in_effect = scope.model_copy(update={"limit": tree.cut and tree.cut.limit})
    return tree.model_copy(update={"cut": cut_of(in_effect, tree.event_count)})


def _edited(reader: Reader, scope: Scope) -> Iterator[schemas.Story]:
    for ids in reader.store.scan(indexes.EDITED):
        yield from reader.trees(ids, scope)


def _labels(reader: Reader, stories: Iterable[schemas.Story]) -> Iterator[str]:
    """Articles as `train` and `evaluate` read them."""
    for story in stories:
        for event in story.events:
            for stored in Tables(reader.store).articles.stored(event.articles):
                if stored is None or (received := stored.received).article.withdrawn:
                    continue  # Since the tree was read.
                if stored.digest:
                    raise StoryForestError(
                        f"The text of {received.id!r} was not kept, so it can teach nothing."
                    )
                fields = received.article.model_dump(include=_LABELLED, exclude_none=True)
                labels = {"published_at": received.moment.isoformat(), "event": event.id, "story": story.id}
                note = {"cut": story.cut.sentence} if story.cut else {}
                yield json.dumps(fields | labels | note, ensure_ascii=False) + "\n"
