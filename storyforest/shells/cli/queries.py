"""The commands that read a forest."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated

import typer
from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.errors import NotFound
from storyforest.engine.stores import open_store
from storyforest.shells.cli import drawings, options
from storyforest.shells.cli.tables import print_drawing
from storyforest.shells.cli.terminal import note
from storyforest.store import DEFAULT_STORE
from storyforest.views import schemas
from storyforest.views.filters import WHOLE, BadQuery, Cut, Scope, parse
from storyforest.views.reader import Reader

Until = Annotated[str | None, options.option("until", Cut.model_fields["until"].description or "")]
Branch = Annotated[
    str | None, options.option("branch", Scope.model_fields["branch"].description or "", metavar="EVENT")
]
Under = Annotated[
    str | None, options.option("under", Scope.model_fields["under"].description or "", metavar="EVENT")
]
# It has no variable, because STORYFOREST_LIMIT is for lists, and must not cut an export.
Limit = Annotated[int | None, typer.Option("--limit", help=Scope.model_fields["limit"].description, min=1)]


def topics(
    until: Until = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the topics of the latest week that has news, each named for its largest story."""
    with reading(store, forest) as reader:
        found = reader.topics(parse(Cut, until=until).until)
    if as_json:
        print(to_json(found).decode())
    elif found:
        print_drawing(drawings.topic_table(found))
    else:
        note(f"The forest {forest!r} has no topics. They come from keywords that several articles share.")


def show(
    id: Annotated[str, typer.Argument(metavar="ID", help="Of a story, an event or an article.")],
    until: Until = None,
    limit: Limit = None,
    everything: Annotated[bool, options.option("all", "Draw every event of a large story.")] = False,
    under: Under = None,
    branch: Branch = None,
    summaries: Annotated[bool, options.option("summaries", "In a tree, quote what was new.")] = False,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Draw a story's tree, or show an event or an article and why it is where it is.

    A large story is drawn as its dozen turning points, with the rest folded.
    """
    if limit and everything:
        raise BadQuery("Give --limit or --all, not both.")
    scope = parse(Scope, until=until, branch=branch, under=under, limit=limit)
    with reading(store, forest) as reader:
        found = _find(reader, id, scope, is_opening=not (as_json or everything))
        if found.id != id:
            note(f"{id} has merged into {found.id}.")
        if as_json:
            print(found.model_dump_json())
        elif isinstance(found, schemas.Story):
            print_drawing(drawings.story_tree(found, summaries))
        elif isinstance(found, schemas.Event):
            print_drawing(drawings.event_page(found, reader.titled(reader.articles(found.articles))))
        else:
            print_drawing(drawings.article_page(found))


@contextmanager
def reading(store: str, forest: str) -> Iterator[Reader]:
    with closing(open_store(store, forest, create=False)) as opened:
        if forest != DEFAULT_FOREST and not opened.head().revision:
            raise NotFound(f"There is no forest {forest!r}. A forest begins with its first article.")
        yield Reader(opened)


def _find(
    reader: Reader, id: str, scope: Scope, is_opening: bool
) -> schemas.Story | schemas.Event | schemas.ArticleDetail:
    story = reader.opening if is_opening else reader.story
    if scope != WHOLE:
        return story(id, scope)
    for read in (story, reader.event, reader.article):
        with suppress(NotFound):
            return read(id)
    raise NotFound(f"The forest {reader.store.forest!r} has no story, event or article {id!r}.")
