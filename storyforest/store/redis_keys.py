"""Where a forest's parts are in Redis, and the commands that write them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from urllib.parse import quote

from msgspec import json

from storyforest.store.contract import FORMAT_VERSION, PAGE, Head, Logged, Piece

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
        self.index = self.prefix + "index:"
        self.dropped = self.prefix + "dropped"  # The epoch in which it was last dropped.
        self.copying = self.prefix + "copying"  # While a copy runs, the key of its journal.

    def write(self, piece: Piece) -> Iterator[Command]:
        """The commands that write a piece."""
        for kind, records in piece.records.items():
            kept = {name: value for name, value in records.items() if value is not None}
            yield from _in_pages("HSET", self.records + kind, list(chain.from_iterable(kept.items())))
            yield from _in_pages("HDEL", self.records + kind, list(records.keys() - kept))
        for index, members in piece.indexes.items():
            added = [it for member, present in members.items() if present for it in (0, member)]
            yield from _in_pages("ZADD", self.index + index, added)
            yield from _in_pages("ZREM", self.index + index, [it for it in members if not members[it]])
        yield from (append(self.log, change) for change in piece.log)
        if piece.head:
            yield from self.set_head(piece.head)

    def set_head(self, head: Head) -> Iterator[Command]:
        yield "SET", self.head, json.encode(head)
        yield "SADD" if head.revision else "SREM", FORESTS, self._forest
        yield "SETNX", FORMAT, FORMAT_VERSION


def append(log: str, change: Logged) -> Command:
    return "XADD", log, f"{change.seq}-{change.time}", "body", change.body


def parse_head(stored: bytes | None) -> Head:
    return json.decode(stored, type=Head) if stored else Head()


def _in_pages(verb: str, key: str, arguments: Sequence[str | bytes | int]) -> Iterator[Command]:
    """Lua passes a few thousand arguments at most. A page's size is even, so pairs stay whole."""
    for start in range(0, len(arguments), PAGE):
        yield verb, key, *arguments[start : start + PAGE]
