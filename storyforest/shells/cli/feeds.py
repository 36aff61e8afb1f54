"""The command that polls feeds."""

import json
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import StoryForestError
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_kafka, with_settings
from storyforest.shells.cli.options import option
from storyforest.shells.cli.terminal import note
from storyforest.shells.kafka.settings import Kafka
from storyforest.store import DEFAULT_STORE, safe_address

Feeds = Annotated[
    list[str],
    typer.Argument(metavar="FEED...", help="Addresses or files: feeds, OPML, or an address a line."),
]


@with_kafka
@with_settings(*MODEL_SETTINGS, "keep_text")
@with_dialect(encoding=False)
def follow(
    settings: Settings,
    dialect: Dialect,
    feeds: Feeds,
    store: options.StoreOption = DEFAULT_STORE,
    server: Annotated[str | None, option("server", "Send to a running `serve`.", metavar="URL")] = None,
    token: Annotated[str | None, option("token", "Its write token. Best given as the variable.")] = None,
    kafka: Kafka | None = None,
    forest: options.ForestOption = DEFAULT_FOREST,
    once: Annotated[bool, option("once", "Poll each feed once, and end.")] = False,
    interval: Annotated[float, option("interval", "Seconds between polls of a feed.", min=0.01)] = 300,
    timeout: Annotated[float, option("timeout", "Seconds for a whole feed or page.", min=0.01)] = 30,
    full_text: Annotated[bool, option("full-text", "Fetch each article's page for its text.")] = False,
    allowed: Annotated[
        list[str] | None,
        option("allow-host", "A private host that links may lead to.", metavar="HOST[:PORT]"),
    ] = None,
    state: Annotated[
        str | None, option("state", "Remembers what was delivered. Default: beside the store.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Poll feeds, and place their articles in a store, or send them to a server or to Kafka."""
    import asyncio

    from storyforest.shells.follow.delivery import Deliverer
    from storyforest.shells.follow.destinations import Destination, ToKafka, ToServer, ToStore
    from storyforest.shells.follow.follower import Follower, Plan
    from storyforest.shells.follow.history import DeliveryHistory
    from storyforest.shells.follow.http_client import Fetcher, shown
    from storyforest.shells.follow.lists import is_address

    if server and kafka:
        raise typer.BadParameter("Give --server or --kafka, not both.")
    for feed in feeds:
        if not (is_address(feed) or Path(feed).is_file()):
            raise StoryForestError(
                f"{shown(feed)} is neither a file nor an address that starts with https://."
            )
    plan = Plan(forest, dialect, None if once else interval, full_text)

    connect: Callable[[], Destination]
    if server:
        connect, target = partial(ToServer, server, forest, token), shown(server)
    elif kafka:
        connect, target = partial(ToKafka, kafka), f"{kafka.servers}/{kafka.articles_topic}"
    else:
        connect, target = partial(ToStore, store, forest, Pipeline(settings)), safe_address(store)
    state = state or f"{(DEFAULT_STORE if '://' in store else store).removesuffix('.db')}.follow.db"
    with (
        closing(Deliverer(connect, lambda place, reason: note(f"{place}: rejected: {reason}"))) as deliverer,
        closing(DeliveryHistory(state, f"{target} {forest}")) as history,
    ):
        follower = Follower(plan, Fetcher(timeout, allowed or ()), history, deliverer, note)
        asyncio.run(follower.run(feeds))
    counts = {name: follower.counts[name] for name in ("delivered", "read", "unchanged", "failed")}
    summary = "{delivered} delivered; feeds: {read} read, {unchanged} unchanged, {failed} failed"
    print(json.dumps(counts) if as_json else summary.format_map(counts))
    if follower.counts["undelivered"]:
        raise StoryForestError(f"{follower.counts['undelivered']} could not be delivered. Run it again.")
    if not (counts["read"] or counts["unchanged"]):
        raise StoryForestError("No feed could be read.")
