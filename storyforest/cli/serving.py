"""The command that serves the API and the pages."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
