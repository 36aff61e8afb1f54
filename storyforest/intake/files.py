"""Reading JSON Lines files."""

import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from storyforest.errors import BadArticle, StoryForestError

STDIN = "-"
# Escapes can take six bytes for each one of an article within its limit.
MAX_LINE_BYTES = 6_000_000


def read_lines(paths: Iterable[str | Path]) -> Iterator[tuple[str, bytes | BadArticle]]:
    """Each line that is not blank, with its place ("news.jsonl:12"). A file that fails raises."""
    for path in map(str, paths):
        name = "stdin" if path == STDIN else path
        try:
            with _open(path) as file:
                for number, line in enumerate(_lines(file), 1):
                    if isinstance(line, BadArticle) or line.strip():
                        yield f"{name}:{number}", line
        except (OSError, EOFError, zlib.error) as error:
            raise StoryForestError(
                f"{name} cannot be read: {getattr(error, 'strerror', None) or error}."
            ) from error


def _open(path: str) -> AbstractContextManager[BinaryIO | BufferedIOBase]:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb")


def _lines(file: BinaryIO | BufferedIOBase) -> Iterator[bytes | BadArticle]:
    while line := file.readline(MAX_LINE_BYTES):
        if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        yield BadArticle(f"the line is longer than {MAX_LINE_BYTES:,} bytes")
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES)
