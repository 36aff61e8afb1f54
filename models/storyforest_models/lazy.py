"""Imports that wait for their first use, so that a command does not load what only others need.

This stands in for the `lazy import` of PEP 810. The imports stay at the top of their module, where readers,
mypy and import-linter see them as any other:

    with lazy_imports():
        import rjieba
        from storyforest.views.trees import tree_of
"""

import builtins
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from threading import RLock
from types import SimpleNamespace
from typing import Any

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
        if fromlist:
            return SimpleNamespace(**{member: StandIn(namespace, name, member) for member in fromlist})
        return StandIn(namespace, name)

    with _one_block_at_a_time:
        ordinary_import, builtins.__import__ = builtins.__import__, postpone  # type: ignore[assignment]
        try:
            yield
        finally:
            builtins.__import__ = ordinary_import


class StandIn:
    """Holds the name of a module, or of a member of one. At its first use it puts that in its own place."""

    def __init__(self, namespace: dict[str, Any], module: str, member: str | None = None) -> None:
        self.__namespace, self.__module, self.__member = namespace, module, member

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.__load()(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__load(), name)

    def __load(self) -> Any:
        if member := self.__member:  # As `from module import member`, which also finds a submodule.
            real = getattr(__import__(self.__module, fromlist=[member]), member)
        else:
            real = import_module(self.__module)
        namespace = self.__namespace
        namespace.update({name: real for name, value in namespace.copy().items() if value is self})
        return real
