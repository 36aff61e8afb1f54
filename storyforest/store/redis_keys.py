"""Where a forest's parts are in Redis, and the commands that write them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from urllib.parse import quote

from storyforest.store.base import FORMAT_VERSION, PAGE, Head, Piece

Command = tuple[str | bytes | int, ...]

FORMAT = "storyforest:format"
FORESTS = "storyforest:forests"
NOTES = ("storyforest:notes", "storyforest:note-expiries", "storyforest:note-keys")


class Keys:
    def __init__(self, forest: str) -> None:
        self._forest = forest
        self.prefix = f"storyforest:{quote(forest, safe='')}:"
        self.head = self.prefix + "head"
        self.log = self.prefix + "changes"
        self.records = self.prefix + "records:"
        self.index = self.prefix + "index:"
        self.copying = self.prefix + "copying"  # While a copy runs, the key of its journal.

    def write(self, piece: Piece) -> Iterator[Command]:
        for kind, records in piece.records.items():
            kept = {name: value for name, value in records.items() if value is not None}
            yield from _in_pages("HSET", self.records + kind, list(chain.from_iterable(kept.items())))
            yield from _in_pages("HDEL", self.records + kind, list(records.keys() - kept))
        for index, members in piece.indexes.items():
            added = [it for member, present in members.items() if present for it in (0, member)]
            yield from _in_pages("ZADD", self.index + index, added)
            yield from _in_pages("ZREM", self.index + index, [it for it in members if not members[it]])
        for change in piece.log:
            yield "XADD", self.log, f"{change.seq}-{change.time}", "body", change.body
        if piece.head:
            yield from self.set_head(piece.head)

    def set_head(self, head: Head) -> Iterator[Command]:
        yield "HSET", self.head, *chain.from_iterable(asdict(head).items())
        yield "SADD" if head.revision else "SREM", FORESTS, self._forest
        yield "SETNX", FORMAT, FORMAT_VERSION


def parse_head(fields: dict[bytes, bytes]) -> Head:
    return Head(**{name.decode(): int(value) for name, value in fields.items()})


def _in_pages(verb: str, key: str, arguments: Sequence[str | bytes | int]) -> Iterator[Command]:
    """Lua passes a few thousand arguments at most. A page's size is even, so pairs stay whole."""
    for start in range(0, len(arguments), PAGE):
        yield verb, key, *arguments[start : start + PAGE]
