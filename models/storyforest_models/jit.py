"""Compiling inner loops with numba."""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, ParamSpec, TypeVar
from zlib import crc32

from numpy import ndarray

P = ParamSpec("P")
T = TypeVar("T")

_SOURCES: dict[object, Any] = {}  # From what `compiled` returns to the function that it was given.


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Compile at the first call, so that commands which only read never import numba.

    Compiled functions may call each other.
    """

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> T:
        result: T = _machine_code(function)(*arguments, **named)
        return result

    _SOURCES[call] = function
    return call


@cache
def _machine_code(function: Any, *, is_inner: bool = False) -> Any:
    """An inner function is called from compiled code alone, and is built into its caller."""
    from numba import njit

    used = {name: function.__globals__.get(name) for name in _names_in(function.__code__)}
    inner = {name: _SOURCES[it] for name, it in used.items() if callable(it) and it in _SOURCES}
    called = {name: _machine_code(it, is_inner=True) for name, it in inner.items()}
    linked = FunctionType(function.__code__, function.__globals__ | called)
    # numba builds constants and callees into the code, and its cache would not notice a change to an
    # imported one. So the name, by which the cache knows the function, depends on them.
    built_in = [value for value in used.values() if isinstance(value, int | float | tuple | ndarray)]
    for callee in (it.py_func for it in called.values()):
        built_in.append((callee.__qualname__, crc32(Path(callee.__code__.co_filename).read_bytes())))
    linked.__qualname__ = f"{function.__qualname__}_{crc32(repr(built_in).encode()):x}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    if is_inner:
        options["no_cpython_wrapper"] = True
        return njit(**options)(linked)
    try:
        return njit(cache=True, **options)(linked)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return njit(**options)(linked)


def _names_in(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]
