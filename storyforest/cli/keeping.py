"""The commands that look after a store."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
