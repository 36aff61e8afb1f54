"""The commands that search a forest."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.engine.settings import Settings
from storyforest.engine.stores import with_index
from storyforest.shells.cli import drawings, options
from storyforest.shells.cli.option_groups import Command, flag, with_group, with_settings
from storyforest.shells.cli.queries import reading
from storyforest.shells.cli.tables import print_drawing
from storyforest.shells.cli.terminal import note, progress
from storyforest.store import DEFAULT_STORE
from storyforest.views import formats, schemas
from storyforest.views.filters import Completion, Counting, Question, Search, Sort, parse
from storyforest.views.reader import Kind, Reader
from storyforest_models.category_names import CATEGORIES
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.engine.pipeline import Pipeline
    from storyforest.shells.mcp.server import serve
    from storyforest.views.search.index import index_of
    from storyforest.views.search.meaning import vector_of

_ROWS_IN_A_TABLE = 20
_LISTS: dict[str, tuple[Kind, Callable[[Reader, Search], schemas.Page[Any]], Callable[..., Any], str]] = {
    "stories": ("story", Reader.find_stories, drawings.story_table, formats.STORY_COLUMNS),
    "events": ("event", Reader.find_events, drawings.event_table, formats.FOUND_EVENT_COLUMNS),
    "articles": ("article", Reader.find_articles, drawings.article_list, formats.FOUND_COLUMNS),
}

Words = Annotated[
    list[str] | None, typer.Argument(help="""Words of the articles, or a query: '"dam burst" OR flood*'.""")
]
CsvOption = Annotated[bool, options.option("csv", "Print CSV.")]
ByOption = Annotated[str, options.option("by", Counting.model_fields["by"].description or "")]
# It has no variable, because STORYFOREST_LIMIT is for lists, and must not cut a count.
KeysOption = Annotated[int | None, typer.Option("--limit", help=Counting.model_fields["limit"].description)]


def _filter(name: str, **more: Any) -> Any:
    return options.option(name.replace("_", "-"), Search.model_fields[name].description or "", **more)


def _either(name: str, help: str = "") -> Any:
    """A filter that may be repeated. Its variable holds one value, which typer would split at spaces."""

    def rejoined(context: typer.Context, values: list[str] | None) -> list[str] | None:
        source = context.get_parameter_source(name)
        return [" ".join(values)] if values and source and source.name == "ENVIRONMENT" else values

    help = help or Search.model_fields[name].description or ""
    return options.option(name, f"{help} Repeat it for either.", callback=rejoined)


def with_filters(command: Command) -> Command:
    """Fill the parameters `filters`, and `settings` for the encoder that --about needs."""
    helps = {"meta": "An own field: NAME=VALUE, or NAME=LEAST..MOST. Different names must all hold."}
    helps |= {"category": f"One of: {', '.join(CATEGORIES)}; or an IPTC media topic."}
    names = ("category", "place", "entity", "fact", "topic", "source", "meta", "lang", "since", "until")
    flags: list[Parameter] = [
        flag("about", str | None, _filter("about")),
        *(flag(name, list[str] | None, _either(name, helps.get(name, ""))) for name in names),
        flag("min_sources", list[int] | None, _filter("min_sources", min=0)),
    ]
    return with_settings("encoder", "device", "models")(with_group(command, "filters", flags, dict))


def _searching(name: Literal["stories", "events", "articles"]) -> Command:
    def command(
        filters: dict[str, object],
        settings: Settings,
        query: Words = None,
        sort: Annotated[Sort | None, _filter("sort")] = None,
        limit: Annotated[
            int | None, options.option("limit", "Default: 20, or all as JSON or CSV.", min=1)
        ] = None,
        store: options.StoreOption = DEFAULT_STORE,
        forest: options.ForestOption = DEFAULT_FOREST,
        index: options.IndexOption = None,
        profile: options.ProfileOption = None,
        as_json: options.JsonOption = False,
        as_csv: CsvOption = False,
    ) -> None:
        search = parse(Search, q=" ".join(query or ()), sort=sort, limit=limit, **filters)
        kind, method, draw, columns = _LISTS[name]
        needs_index = name == "articles" or search.tests_articles
        with searcher(store, forest, index, settings, needs_index) as reader:
            find = partial(method, reader)
            if as_json:
                print(to_json(find(search).items).decode())
            elif as_csv:
                sys.stdout.writelines(formats.to_csv(reader.every(kind, search), columns))
            elif (page := find(search.model_copy(update={"limit": limit or _ROWS_IN_A_TABLE}))).items:
                print_drawing(draw(page.items))
                if page.next_cursor:
                    note("There are more: raise --limit.")
            else:
                _say_there_are_no(name, reader, search)

    command.__name__, command.__doc__ = name, f"List or search {name}."
    return with_filters(command)


stories, events, articles = _searching("stories"), _searching("events"), _searching("articles")


@with_filters
def counts(
    filters: dict[str, object],
    settings: Settings,
    query: Words = None,
    by: ByOption = "day",
    limit: KeysOption = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """Count the articles that a search finds."""
    counting = parse(Counting, q=" ".join(query or ()), by=by, limit=limit, **filters)
    with searcher(store, forest, index, settings, needs_index=True) as reader:
        found = reader.counts(counting)
        if as_json:
            print(to_json(found).decode())
        elif as_csv:
            sys.stdout.writelines(formats.to_csv(found, formats.COUNT_COLUMNS))
        elif found:
            print_drawing(drawings.count_table(by, found))
        else:
            _say_there_are_no(
                "articles" if by in ("day", "hour", "lang") else f"articles with any {by}", reader, counting
            )


def entities(
    query: Annotated[list[str] | None, typer.Argument(help="The start of any word of a name.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", help="Default: 10.")] = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the people and organisations that are named most, or look one up."""
    completion = parse(Completion, q=" ".join(query or ()), limit=limit)
    with searcher(store, forest, index, Settings(), needs_index=True) as reader:
        found = reader.entities(completion)
    if as_json:
        print(to_json(found).decode())
    elif found:
        print_drawing(drawings.entity_table(found))
    else:
        note(f"The forest has no {'such ' if query else ''}entities.")


@with_settings("encoder", "device", "models")
def mcp(
    settings: Settings,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    profile: options.ProfileOption = None,
) -> None:
    """Let an assistant search, count and read: the Model Context Protocol, on stdin and stdout."""
    # The first search brings the index up to date, so that the client's greeting does not wait for it.
    with searcher(store, forest, index, settings, needs_index=False) as reader:
        serve(reader)


@contextmanager
def searcher(
    store: str, forest: str, index: Path | None, settings: Settings, needs_index: bool
) -> Iterator[Reader]:
    """A reader that can search by meaning. It shows the progress of an index that is behind."""
    with reading(store, forest) as reader:
        opened = with_index(reader.store, index)
        if needs_index:
            index_of(opened).clean(progress=partial(progress, "Indexing"))
        pipeline = cache(lambda: Pipeline(settings))  # Only a search by meaning needs one.
        yield Reader(opened, lambda text: vector_of(text, opened, pipeline().for_forest(opened)))


def _say_there_are_no(things: str, reader: Reader, question: Question) -> None:
    note(f"The forest has no {'such ' if question.narrows else ''}{things}.")
    if like := [count.key for source in question.source for count in reader.publishers_like(source)]:
        note(f"Publishers with a similar name: {', '.join(dict.fromkeys(like))}.")
