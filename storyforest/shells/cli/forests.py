"""The commands that list forests, drop one, and purge a publisher from one."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated

import typer
from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST, forest_name
from storyforest.domain.errors import NotFound
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store, with_index
from storyforest.shells import removals
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import with_settings
from storyforest.shells.cli.tables import Table, print_drawing
from storyforest.shells.cli.terminal import note, progress, without_controls
from storyforest.store import DEFAULT_STORE, is_redis
from storyforest.views.forests import Removal, forests_in
from storyforest.views.reader import Reader

_SOURCES_SHOWN = 20

# These have no variables, so that nothing is removed because of one that was set for another command.
YesOption = Annotated[bool, typer.Option("--yes", help="Do it. Without this, it only says what would go.")]
DroppedOption = Annotated[str, typer.Option("--forest", help="The forest to remove.", callback=forest_name)]
SourceOption = Annotated[str, typer.Option("--source", help="The publisher, by any of its names.")]
UnblockOption = Annotated[bool, typer.Option("--unblock", help="Instead, take its articles in again.")]


def forests(store: options.StoreOption = DEFAULT_STORE, as_json: options.JsonOption = False) -> None:
    """List the store's forests."""
    with closing(open_store(store, "", create=False, read_only=True)) as opened:
        found = forests_in(opened)
    if as_json:
        print(to_json(found).decode())
    elif found:
        rows = [
            (
                it.name,
                it.profile,
                *(moment.date() if moment else "" for moment in (it.started_at, it.ended_at)),
                it.stories,
                it.events,
                it.articles,
                ", ".join(it.blocked),
            )
            for it in found
        ]
        headings = ("forest", "profile", "from", "to", "stories", "events", "articles", "blocked")
        print_drawing(Table(headings, rows))
    else:
        note("The store holds no forest.")


def drop(
    forest: DroppedOption,
    yes: YesOption = False,
    store: options.StoreOption = DEFAULT_STORE,
    index: options.IndexOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Remove a forest for good, with its log, its saved searches and its search index."""
    with closing(with_index(open_store(store, forest, create=False, read_only=not yes), index)) as opened:
        _report(removals.drop(opened, yes), store, as_json)


@with_settings("models")
def purge(
    settings: Settings,
    source: SourceOption,
    yes: YesOption = False,
    unblock: UnblockOption = False,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Remove a publisher's articles from one forest for good, and block its later ones."""
    pipeline, read_only = Pipeline(settings), not (yes or unblock)
    with closing(with_index(open_store(store, forest, create=False, read_only=read_only), index)) as opened:
        if unblock:
            removals.unblock(pipeline.engine(opened), source)
            note(f"{source} is no longer blocked. Its articles return when they are sent again.")
            return
        try:
            with progress("Removing", None) as advance:
                removal = removals.purge(opened, source, yes, lambda: pipeline.engine(opened), advance)
        except NotFound as error:
            like = ", ".join(count.key for count in Reader(opened).publishers_like(source))
            raise NotFound(
                f"{error} Publishers with a similar name: {like}." if like else str(error)
            ) from None
    _report(removal, store, as_json)


def _report(removal: Removal, store: str, as_json: bool) -> None:
    print(removal.model_dump_json() if as_json else "\n".join(map(without_controls, _lines(removal))))
    for warning in removal.warnings:
        note(f"warning: {warning}")
    if not removal.done:
        note("Nothing was removed. Add --yes to do it; it cannot be undone.")
    elif is_redis(store):
        note(
            "Earlier backups still hold the text. So do Kafka's topics, until their retention.ms and "
            "segment.ms have passed: by the broker's defaults, for up to 14 days."
        )
    else:
        note("Earlier backups still hold the text.")


def _lines(removal: Removal) -> Iterator[str]:
    if removal.publisher:
        verb = "Purged and blocked" if removal.done else "Would purge and block"
        yield f"{verb} {removal.publisher} in the forest {removal.forest}:"
    else:
        yield f"{'Dropped' if removal.done else 'Would drop'} the forest {removal.forest}:"
    yield f"  articles: {removal.articles}"
    for source, articles in list(removal.sources.items())[:_SOURCES_SHOWN]:
        yield f"    {source}: {articles}"
    if (others := len(removal.sources) - _SOURCES_SHOWN) > 0:
        yield f"    other sources, which --json lists: {others}"
    yield f"  events: {removal.events}"
    yield f"  stories: {removal.stories}"
    if removal.rejections:
        yield f"  rejected articles: {removal.rejections}"
    if removal.saved_searches:
        yield f"  saved searches: {removal.saved_searches}"
    if removal.reprints_left:
        yield f"Reprints by other publishers, which stay with their text: {removal.reprints_left}"
    if removal.also_in:
        yield f"Other forests that have this publisher, and keep it: {', '.join(removal.also_in)}"
