"""The command that prints a forest, or what a search finds in it, in other programs' formats."""

import json
import sys
from typing import Annotated, Literal

import typer

from storyforest.domain.article import DEFAULT_FOREST, Article
from storyforest.domain.messages import MESSAGE, Rejected, Update
from storyforest.engine.settings import Settings
from storyforest.shells.cli import options
from storyforest.shells.cli.queries import Branch, Limit, Under
from storyforest.shells.cli.searches import Words, searcher, with_filters
from storyforest.shells.web import story_page
from storyforest.store import DEFAULT_STORE
from storyforest.views import exports
from storyforest.views.filters import Extract, parse

_SCHEMAS = {
    "article": Article.model_json_schema,
    "analysed": MESSAGE.json_schema,
    "update": Update.model_json_schema,
    "rejected": Rejected.model_json_schema,
}


@with_filters
def export(
    filters: dict[str, object],
    settings: Settings,
    what: Annotated[Literal["articles", "trees", "labels", "schemas"], typer.Argument()],
    query: Words = None,
    format: Annotated[exports.Format, options.option("format", "The last three are for trees.")] = "jsonl",
    story: Annotated[str | None, options.option("story", "This story alone.", metavar="ID")] = None,
    limit: Limit = None,
    under: Under = None,
    branch: Branch = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    profile: options.ProfileOption = None,
) -> None:
    """Print the articles, the trees, editors' corrections as labels for `train`, or the JSON Schemas.

    A search keeps the articles that it finds, or their stories' trees. --until also cuts the trees.
    """
    if what == "schemas":
        print(json.dumps({name: schema() for name, schema in _SCHEMAS.items()}, indent=2))
        return
    extract = parse(Extract, q=" ".join(query or ()), branch=branch, under=under, limit=limit, **filters)
    with searcher(store, forest, index, settings, needs_index=bool(extract.search)) as reader:
        sys.stdout.writelines(exports.export(reader, what, format, story, extract, story_page))
