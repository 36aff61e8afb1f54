"""Temporary files, and telling a lack of room for them from a fault of the input."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from storyforest.domain.errors import NoRoom

_IN_MEMORY_BYTES = 1 << 22
_NO_ROOM = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "No usable temporary directory",  # What `tempfile` says if it could write in none.
)


def lack_of_room(said: str) -> str | None:
    """The words in an error's message that mean a full disk, a quota or a size limit, if there are any."""
    return next((words for words in _NO_ROOM if words in said), None)


@contextmanager
def needing_room() -> Iterator[None]:
    """Raises NoRoom in place of the OSError of a temporary file that cannot be written."""
    try:
        yield
    except OSError as error:
        if cause := lack_of_room(error.strerror or ""):
            raise NoRoom(cause) from error
        raise


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A temporary file, which stays in memory while it is small."""
    with needing_room(), SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        yield file


@contextmanager
def seekable_copy(file: IO[bytes]) -> Iterator[IO[bytes]]:
    with scratch_file() as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()  # Or a full disk would show later, as a fault of whatever reads it.
        yield copy
