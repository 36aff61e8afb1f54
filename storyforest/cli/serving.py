"""The command that serves the API and the pages."""

from collections.abc import Callable
from typing import Annotated

from storyforest.cli import options
from storyforest.cli.terminal import note
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.store import DEFAULT_STORE


def serve(
    port: Annotated[int, options.option("port", "0 takes any that is free.", min=0, max=65535)] = 8000,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
) -> None:
    """Serve the API and the pages."""
    from storyforest.web.app import Settings, create_app
    from storyforest.web.server import Server, address_of, listen

    with listen("127.0.0.1", port) as listener:
        server = Server(create_app(Settings(store, forest)))
        note(f"Story Forest is at {address_of(listener)}")
        server.run([listener])


COMMANDS: tuple[Callable[..., None], ...] = (serve,)
