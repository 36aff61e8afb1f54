"""Imports and patterns that wait for their first use, so that a command does not load what only others need.

`lazy_imports` stands in for the `lazy import` of PEP 810. The imports stay at the top of their module,
where readers, mypy and import-linter see them as any other:

    with lazy_imports():
        import rjieba
        from storyforest.views.trees import tree_of
"""

import builtins
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from threading import RLock
from types import SimpleNamespace
from typing import Any, cast

_one_block_at_a_time = RLock()


@contextmanager
def lazy_imports() -> Iterator[None]:
    """The block's imports take place when the name is first called, or an attribute of it is read.

    So it suits modules, functions and classes that are only called. A constant, an exception or a class for
    `isinstance` needs an ordinary import, and an annotation needs quotes. `import a.b` is not supported.
    """
    namespace = sys._getframe(2).f_globals  # Above this frame is the context manager's.

    def postpone(
        name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        if globals is not namespace:  # Another thread is importing.
            return ordinary_import(name, globals, locals, fromlist, level)
        if not fromlist:
            return StandIn(namespace, partial(import_module, name))
        members = {member: StandIn(namespace, partial(_import_member, name, member)) for member in fromlist}
        return SimpleNamespace(**members)

    with _one_block_at_a_time:
        ordinary_import, builtins.__import__ = builtins.__import__, postpone  # type: ignore[assignment]
        try:
            yield
        finally:
            builtins.__import__ = ordinary_import


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile` at the first use, for a module's constant. A range of Chinese characters takes 3 ms."""
    return cast(re.Pattern[str], StandIn(sys._getframe(1).f_globals, partial(re.compile, pattern, flags)))


class StandIn:
    """Holds a name in a module for what `load` gives. At its first use it puts that in its own place."""

    def __init__(self, namespace: dict[str, Any], load: Callable[[], Any]) -> None:
        self.__namespace, self.__load = namespace, load
        self.__loaded: list[Any] = []

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.__replace()(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__replace(), name)

    def __replace(self) -> Any:
        if not self.__loaded:
            self.__loaded.append(real := self.__load())
            held = self.__namespace.copy()  # Another thread may be adding to it.
            self.__namespace.update({name: real for name, value in held.items() if value is self})
        return self.__loaded[0]


def _import_member(module: str, member: str) -> Any:
    """As `from module import member`, which also finds a submodule."""
    return getattr(__import__(module, fromlist=[member]), member)
