"""What can be exported, and in which formats."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from storyforest.domain.errors import NotFound, StoryForestError
from storyforest.store import indexes
from storyforest.store.contract import PAGE
from storyforest.store.tables import Tables
from storyforest.views import formats, schemas
from storyforest.views.filters import WHOLE, BadQuery, Extract, Scope
from storyforest.views.reader import Reader
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.views.trees import cut_of


What = Literal["articles", "trees", "labels"]
Format = Literal["jsonl", "csv", "graphml", "mermaid", "html"]
StoryPage = Callable[[schemas.Story, list[schemas.ArticleSummary]], str]

_LABELLED = {"id", "title", "text", "source", "url", "lang"}


def export(
    reader: Reader, what: What, format: Format, story: str | None, extract: Extract, as_page: StoryPage
) -> Iterator[str]:
    """An export of one story, or of the forest, as pieces of text. A bad request raises before the first.

    A search keeps the articles that it finds, or their stories' trees. If the scope leaves out a part of a
    tree, the text says so: in a table's last column, or in a field `cut`.
    """
    scope, search = extract.scope, extract.search
    if not story and (scope.under or scope.branch):
        raise BadQuery("A branch is part of one story. Name it with --story.")
    found = reader.hits("story" if what == "trees" else "article", search).ids if search else None
    wanted = None if found is None else set(found)

    def is_wanted(id: str) -> bool:
        return wanted is None or id in wanted

    trees: Iterable[schemas.Story]
    if story:
        chosen = reader.story(story, scope)
        trees, is_cut = [chosen], bool(chosen.cut)
        if what == "trees" and not is_wanted(chosen.id):
            raise NotFound(f"The search does not find {chosen.id}.")
    else:
        trees = (_dated(tree, scope) for tree in _trees(reader, what, scope, found))
        is_cut = scope != WHOLE
    articles: Iterable[formats.Row]
    if story or is_cut:
        articles = ((it, tree.cut) for tree in trees for it in reader.articles_in(tree) if is_wanted(it.id))
    else:
        listed = reader.all_articles() if found is None else _articles(reader, found[::-1])
        articles = ((article, None) for article in listed)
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
            return _labels(reader, trees, is_wanted)
    raise BadQuery(f"The {what} cannot be exported as {format}.")


def _trees(reader: Reader, what: What, scope: Scope, found: list[str] | None) -> Iterator[schemas.Story]:
    """`found` has the ids of a search's stories or, in an export of articles, of its articles."""
    if what == "labels":
        yield from _edited(reader, scope)
    elif found is None:
        yield from reader.all_trees(scope)
    else:
        ids = found if what == "trees" else dict.fromkeys(it.story for it in _articles(reader, found))
        yield from reader.trees(ids, scope)


def _articles(reader: Reader, ids: list[str]) -> Iterator[schemas.ArticleSummary]:
    for start in range(0, len(ids), PAGE):
        yield from reader.articles(ids[start : start + PAGE])


def _dated(tree: schemas.Story, scope: Scope) -> schemas.Story:
    """A story that had ended by `until` is whole, but the forest around it is not."""
    if not scope.until or (tree.cut and tree.cut.until):
        return tree
    in_effect = scope.model_copy(update={"limit": tree.cut and tree.cut.limit})
    return tree.model_copy(update={"cut": cut_of(in_effect, tree.event_count)})


def _edited(reader: Reader, scope: Scope) -> Iterator[schemas.Story]:
    for ids in reader.store.scan(indexes.EDITED):
        yield from reader.trees(ids, scope)


def _labels(
    reader: Reader, stories: Iterable[schemas.Story], is_wanted: Callable[[str], bool]
) -> Iterator[str]:
    """Articles as `train` and `evaluate` read them."""
    for story in stories:
        for event in story.events:
            for stored in Tables(reader.store).articles.stored(list(filter(is_wanted, event.articles))):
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
