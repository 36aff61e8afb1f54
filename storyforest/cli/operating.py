"""The commands that look after a deployment."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
