"""Telling a lack of memory, which is the machine's fault, from a fault of the input. It needs no torch."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from storyforest_models import StoryForestError

# Only torch's own GPU allocator has a class for it. The others raise a RuntimeError with these words.
_ON_THE_GPU = re.compile(
    r"CUDA(?: error:)? out of memory|CUBLAS_STATUS_(?:ALLOC_FAILED|NOT_INITIALIZED)|CUDNN_STATUS_\w*ALLOC"
)
_ON_THE_HOST = re.compile(r"DefaultCPUAllocator|bad_alloc|Cannot allocate memory")


class OutOfMemory(StoryForestError):
    """The work can be done again once there is memory for it."""


def lack_of_memory(error: BaseException) -> OutOfMemory | None:
    """The error to report, if this one means that memory has run out."""
    if isinstance(error, OutOfMemory):
        return error
    words = str(error) if isinstance(error, RuntimeError) else ""
    is_torchs = isinstance(error, RuntimeError) and type(error).__name__ == "OutOfMemoryError"
    if is_torchs or _ON_THE_GPU.search(words):
        return OutOfMemory(
            "The GPU has run out of memory. No article is at fault: free some of it, or pass --device cpu, "
            "and try again."
        )
    is_refused = isinstance(error, OSError) and error.errno == errno.ENOMEM
    if isinstance(error, MemoryError) or is_refused or _ON_THE_HOST.search(words):
        return OutOfMemory(
            "The machine has run out of memory. No article is at fault: free some of it, or lower "
            "--batch-size, and try again."
        )
    return None


@contextmanager
def naming_lack_of_memory() -> Iterator[None]:
    """Raises OutOfMemory in place of whatever a library raises for it."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError) as error:
        if lack := lack_of_memory(error):
            raise lack from error
        raise
