"""Where a forest's parts are in Redis."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from msgspec import json

from storyforest.store.contract import FORMAT_VERSION, PAGE, Head

Command = tuple[str | bytes | int, ...]

FORMAT = "storyforest:format"
FORESTS = "storyforest:forests"
REPLICAS = "storyforest:replicas"
NOTES = ("storyforest:notes", "storyforest:note-expiries", "storyforest:note-keys")


class Keys:
    """The names of one forest's keys."""

    def __init__(self, forest: str) -> None:
        self._forest = forest
        self.prefix = f"storyforest:{quote(forest, safe='')}:"
        self.head = self.prefix + "head"
        self.log = self.prefix + "changes"
        self.records = self.prefix + "records:"
        self.dropped = self.prefix + "dropped"  # The epoch in which it was last dropped.
        self.rows = self.prefix + "rows"
        self.format_1_index = self.prefix + "index:"
        self.copying = self.prefix + "copying"  # While a copy runs, the key of its journal.

    def set_head(self, head: Head) -> Iterator[Command]:
        yield "SET", self.head, json.encode(head)
        yield "SADD" if head.revision else "SREM", FORESTS, self._forest
        yield "SETNX", FORMAT, FORMAT_VERSION


def parse_head(stored: bytes | None) -> Head:
    return json.decode(stored, type=Head) if stored else Head()


def in_pages(command: Command, arguments: Sequence[str | bytes | int]) -> Iterator[Command]:
    """Lua passes a few thousand arguments at most. A page's size is even, so pairs stay whole."""
    for start in range(0, len(arguments), PAGE):
        yield *command, *arguments[start : start + PAGE]
