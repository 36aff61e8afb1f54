"""What the layouts of downloads have in common."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from storyforest.domain.errors import BadArticle
from storyforest.intake.source import MAX_RECORD, BadFile

Row = dict[str, Any] | BadArticle


def blocks(lines: Iterable[str], is_last: Callable[[str], object]) -> Iterator[list[str]]:
    """The lines that are not blank, in runs that end with a marked one. The rest is the last run."""
    block: list[str] = []
    size = 0
    for line in filter(str.strip, lines):
        block.append(line)
        if (size := size + len(line)) > MAX_RECORD:
            raise BadFile(f"an article in it is longer than {MAX_RECORD:,} characters")
        if is_last(line.strip()):
            yield block
            block, size = [], 0
    yield block


def first(test: Callable[[str], object], lines: list[str]) -> int | None:
    """The index of the first line that passes the test."""
    return next((at for at, line in enumerate(lines) if test(line)), None)
