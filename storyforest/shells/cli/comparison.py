"""The command that compares two articles."""

from contextlib import closing
from itertools import islice
from os.path import isfile
from pathlib import Path
from typing import Annotated

import typer

from storyforest.domain.article import DEFAULT_FOREST, Article
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import StoryForestError
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store
from storyforest.shells.cli import drawings, options
from storyforest.shells.cli.inputs import Input
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_settings
from storyforest.shells.cli.terminal import stdout
from storyforest.store import DEFAULT_STORE
from storyforest.views.comparison import article_of, comparison

Side = Annotated[str, typer.Argument(help="A file that holds one article, or the id of a stored one.")]


@with_settings(*MODEL_SETTINGS)
@with_dialect()
def compare(
    settings: Settings,
    dialect: Dialect,
    a: Side,
    b: Side,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    as_json: options.JsonOption = False,
) -> None:
    """Say whether two articles report one event, and on which concepts they agree and differ."""

    has_store = "://" in store or Path(store).exists()

    def article(named: str) -> Article:
        if not isfile(named):  # noqa: PTH113 (an id may be too long for a path)
            if not has_store:
                raise StoryForestError(f"{named} is not a file, and there is no store at {store}.")
            with closing(open_store(store, forest, create=False)) as opened:
                return article_of(opened, named)
        given = Input([Path(named)], forest, dialect)
        found = list(islice(given.articles(), 2))
        if len(found) != 1:
            raise StoryForestError(
                f"{named} holds {'several articles' if found else 'none'}. It must hold one."
            )
        return found[0].article

    pipeline = Pipeline(settings)
    if has_store and not settings.profile:
        with closing(open_store(store, forest, create=False)) as opened:
            pipeline = pipeline.for_forest(opened)
    result = comparison(pipeline, article(a), article(b))
    if as_json:
        print(result.model_dump_json())
    else:
        stdout().print(drawings.comparison_page(result))
