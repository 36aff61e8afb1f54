"""Compiling the linker's inner loops with numba."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar
from zlib import crc32

from numpy import ndarray

P = ParamSpec("P")
T = TypeVar("T")


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """Compile at the first call, so that commands which only read never import numba."""

    @cache
    def machine_code() -> Any:
        from numba import njit

        # numba builds constants into the code, and its cache would not notice a change to an imported one.
        used = map(function.__globals__.get, function.__code__.co_names)
        constants = [value for value in used if isinstance(value, int | float | tuple | ndarray)]
        function.__qualname__ += f"_{crc32(repr(constants).encode()):x}"
        try:
            return njit(cache=True, nogil=True)(function)
        except RuntimeError:  # No folder is writable, so each process compiles for itself.
            return njit(nogil=True)(function)

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> T:
        result: T = machine_code()(*arguments, **named)
        return result

    return call
