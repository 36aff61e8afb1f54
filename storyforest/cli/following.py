"""The command that polls feeds."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
