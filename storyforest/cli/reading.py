"""The commands that read a forest."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated, Literal

import typer
from pydantic import BaseModel, TypeAdapter

from storyforest.cli import drawing, options
from storyforest.cli.terminal import note, stdout
from storyforest.errors import NotFound
from storyforest.intake.article import DEFAULT_FOREST, Article
from storyforest.messages import Analysed, Rejected, Update
from storyforest.query import views
from storyforest.query.reader import Reader
from storyforest.store import DEFAULT_STORE, open_store
from storyforest.store.indexes import Order
from storyforest_models.category import CATEGORIES

_ROWS_IN_A_TABLE = 20
_SCHEMAS: dict[str, type[BaseModel]] = {
    "article": Article,
    "analysed": Analysed,
    "update": Update,
    "rejected": Rejected,
}


def stories(
    query: Annotated[list[str] | None, typer.Argument(help="Words of the titles or keywords.")] = None,
    sort: Annotated[Order, options.option("sort", "By the latest article, or by their number.")] = "latest",
    limit: Annotated[int | None, options.option("limit", "Default: 20, or all with --json.", min=1)] = None,
    category: Annotated[str, options.option("category", f"With an event of: {', '.join(CATEGORIES)}.")] = "",
    place: Annotated[str, options.option("place", "With an event that names this place.")] = "",
    entity: Annotated[str, options.option("entity", "With an event that names this person or body.")] = "",
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
    as_json: options.JsonOption = False,
) -> None:
    """List or search stories."""
    words = " ".join(query or ())
    rows = limit or _ROWS_IN_A_TABLE
    with _reader(store, forest) as reader:
        most = limit if as_json else rows + 1
        found = reader.stories(words, sort=sort, limit=most, category=category, place=place, entity=entity)
    if as_json:
        print(TypeAdapter(list[views.StorySummary]).dump_json(found).decode())
        return
    if not found:
        note(f"The forest {forest!r} has no {'such ' if words + category + place + entity else ''}stories.")
        return
    stdout().print(drawing.story_table(found[:rows]))
    if len(found) > rows:
        note("There are more: raise --limit.")


def show(
    id: Annotated[str, typer.Argument(metavar="ID", help="Of a story, an event or an article.")],
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
    as_json: options.JsonOption = False,
) -> None:
    """Draw a story's tree, or show an event or an article and why it is where it is."""
    with _reader(store, forest) as reader:
        found = _find(reader, id, forest)
        if found.id != id:
            note(f"{id} has merged into {found.id}.")
        if as_json:
            print(found.model_dump_json())
        elif isinstance(found, views.Story):
            stdout().print(drawing.story_tree(found))
        elif isinstance(found, views.Event):
            stdout().print(drawing.event_page(found, reader.articles(found.articles)))
        else:
            stdout().print(drawing.article_page(found))


def export(
    what: Annotated[Literal["articles", "trees", "schemas"], typer.Argument()],
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
) -> None:
    """Print a JSON line for each article or each story, or the JSON Schemas of the messages."""
    if what == "schemas":
        print(json.dumps({name: model.model_json_schema() for name, model in _SCHEMAS.items()}, indent=2))
        return
    with _reader(store, forest) as reader:
        for view in reader.all_articles() if what == "articles" else reader.all_trees():
            print(view.model_dump_json())


@contextmanager
def _reader(store: str, forest: str) -> Iterator[Reader]:
    with closing(open_store(store, forest, create=False)) as opened:
        yield Reader(opened)


def _find(reader: Reader, id: str, forest: str) -> views.Story | views.Event | views.ArticleDetail:
    for read in (reader.story, reader.event, reader.article):
        with suppress(NotFound):
            return read(id)
    raise NotFound(f"The forest {forest!r} has no story, event or article {id!r}.")
