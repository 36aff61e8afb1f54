"""The commands that read a forest."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Annotated, Any, Literal

import typer
from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST, Article
from storyforest.domain.errors import NotFound
from storyforest.domain.messages import MESSAGE, Rejected, Update
from storyforest.engine.stores import open_store
from storyforest.shells.cli import drawings, options
from storyforest.shells.cli.terminal import note, stdout
from storyforest.shells.web import story_page
from storyforest.store import DEFAULT_STORE
from storyforest.store.indexes import Order
from storyforest.views import exports, formats, schemas
from storyforest.views.filters import WHOLE, BadQuery, Cut, Scope, Search, parse
from storyforest.views.reader import Reader
from storyforest_models.category import CATEGORIES

_ROWS_IN_A_TABLE = 20
_SCHEMAS = {
    "article": Article.model_json_schema,
    "analysed": MESSAGE.json_schema,
    "update": Update.model_json_schema,
    "rejected": Rejected.model_json_schema,
}


Until = Annotated[str | None, options.option("until", Cut.model_fields["until"].description or "")]
Branch = Annotated[
    str | None, options.option("branch", Scope.model_fields["branch"].description or "", metavar="EVENT")
]
Under = Annotated[
    str | None, options.option("under", Scope.model_fields["under"].description or "", metavar="EVENT")
]
# It has no variable, because STORYFOREST_LIMIT is for lists, and must not cut an export.
Limit = Annotated[int | None, typer.Option("--limit", help=Scope.model_fields["limit"].description, min=1)]


def _filter(name: str, **more: Any) -> Any:
    return options.option(name.replace("_", "-"), Search.model_fields[name].description or "", **more)


def _either(name: str, help: str = "") -> Any:
    """A filter that may be repeated. Its variable holds one value, which typer would split at spaces."""

    def rejoined(context: typer.Context, values: list[str] | None) -> list[str] | None:
        source = context.get_parameter_source(name)
        return [" ".join(values)] if values and source and source.name == "ENVIRONMENT" else values

    help = help or Search.model_fields[name].description or ""
    return options.option(name, f"{help} Repeat it for either.", callback=rejoined)


def _searching(name: Literal["stories", "events"]) -> Callable[..., None]:
    def command(
        query: Annotated[list[str] | None, typer.Argument(help="Words of the titles or keywords.")] = None,
        sort: Annotated[Order, _filter("sort")] = "latest",
        limit: Annotated[
            int | None, options.option("limit", "Default: 20, or all as JSON or CSV.", min=1)
        ] = None,
        category: Annotated[
            list[str] | None, _either("category", f"One of: {', '.join(CATEGORIES)}.")
        ] = None,
        place: Annotated[list[str] | None, _either("place")] = None,
        entity: Annotated[list[str] | None, _either("entity")] = None,
        fact: Annotated[list[str] | None, _either("fact")] = None,
        topic: Annotated[list[str] | None, _either("topic")] = None,
        source: Annotated[list[str] | None, _either("source")] = None,
        lang: Annotated[list[str] | None, _either("lang")] = None,
        since: Annotated[list[str] | None, _either("since")] = None,
        until: Annotated[list[str] | None, _either("until")] = None,
        min_sources: Annotated[list[int] | None, _filter("min_sources", min=0)] = None,
        store: options.StoreOption = DEFAULT_STORE,
        forest: options.ForestOption = DEFAULT_FOREST,
        profile: options.ProfileOption = None,
        as_json: options.JsonOption = False,
        as_csv: Annotated[bool, options.option("csv", "Print CSV.")] = False,
    ) -> None:
        given = {field: value for field, value in locals().items() if field in Search.model_fields}
        search = parse(Search, q=" ".join(query or ()), **given)
        with _reader(store, forest) as reader:
            if name == "stories":
                _list(name, reader.find_stories, search, as_json, as_csv)
            else:
                _list(name, reader.find_events, search, as_json, as_csv)

    command.__name__, command.__doc__ = name, f"List or search {name}."
    return command


stories, events = _searching("stories"), _searching("events")


def topics(
    until: Until = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the topics of the latest week that has news, each named for its largest story."""
    with _reader(store, forest) as reader:
        found = reader.topics(parse(Cut, until=until).until)
    if as_json:
        print(to_json(found).decode())
    elif found:
        stdout().print(drawings.topic_table(found))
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
    with _reader(store, forest) as reader:
        found = _find(reader, id, scope, is_opening=not (as_json or everything))
        if found.id != id:
            note(f"{id} has merged into {found.id}.")
        if as_json:
            print(found.model_dump_json())
        elif isinstance(found, schemas.Story):
            stdout().print(drawings.story_tree(found, summaries))
        elif isinstance(found, schemas.Event):
            stdout().print(drawings.event_page(found, reader.titled(reader.articles(found.articles))))
        else:
            stdout().print(drawings.article_page(found))


def export(
    what: Annotated[Literal["articles", "trees", "labels", "schemas"], typer.Argument()],
    format: Annotated[exports.Format, options.option("format", "The last three are for trees.")] = "jsonl",
    story: Annotated[str | None, options.option("story", "This story alone.", metavar="ID")] = None,
    until: Until = None,
    limit: Limit = None,
    under: Under = None,
    branch: Branch = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = None,
) -> None:
    """Print the articles, the trees, editors' corrections as labels for `train`, or the JSON Schemas."""
    if what == "schemas":
        print(json.dumps({name: schema() for name, schema in _SCHEMAS.items()}, indent=2))
        return
    scope = parse(Scope, until=until, branch=branch, under=under, limit=limit)
    with _reader(store, forest) as reader:
        sys.stdout.writelines(exports.export(reader, what, format, story, scope, story_page))


def _list(
    name: str, find: Callable[[Search], schemas.Page[Any]], search: Search, as_json: bool, as_csv: bool
) -> None:
    if as_json:
        print(to_json(find(search).items).decode())
    elif as_csv:
        columns = formats.STORY_COLUMNS if name == "stories" else formats.EVENT_COLUMNS
        sys.stdout.writelines(formats.to_csv(exports.every(find, search), columns))
    elif (page := find(search.model_copy(update={"limit": search.limit or _ROWS_IN_A_TABLE}))).items:
        stdout().print((drawings.story_table if name == "stories" else drawings.event_table)(page.items))
        if page.next_cursor:
            note("There are more: raise --limit.")
    else:
        note(f"The forest has no {'such ' if search.narrows else ''}{name}.")


@contextmanager
def _reader(store: str, forest: str) -> Iterator[Reader]:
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
