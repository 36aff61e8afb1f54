"""The commands that write a piece of a forest to Redis, and the way back from the log's entries."""

from collections.abc import Iterator, Sequence
from typing import Any

from storyforest.store.contract import Logged, Piece
from storyforest.store.packing import CHANGE, pack, unpack
from storyforest.store.redis_keys import Command, Keys
from storyforest.store.redis_records import Records
from storyforest.store.redis_rows import Rows


def commands_for(client: Any, keys: Keys, piece: Piece) -> list[Command]:
    """It reads the indexes' blocks, so read the head first, and run them only if that has not moved."""
    commands = list(Rows(client, keys).write(piece.indexes))
    for kind, records in piece.records.items():
        commands += Records(client, keys).write(kind, records)
    commands += append(keys.log, piece.log)
    if piece.head:
        commands += keys.set_head(piece.head)
    return commands


def append(stream: str, log: Sequence[Logged]) -> Iterator[Command]:
    bodies = pack(CHANGE, [b""] * len(log), [change.body for change in log])
    for change, body in zip(log, bodies, strict=True):
        yield "XADD", stream, f"{change.seq}-{change.time}", "body", body


def read_log(client: Any, keys: Keys, after: int, limit: int) -> list[Logged]:
    found = client.xrange(keys.log, after + 1, count=limit)
    bodies = unpack([b""] * len(found), [fields[b"body"] for _, fields in found])
    ids = (id.split(b"-") for id, _ in found)
    return [Logged(int(seq), int(time), body) for (seq, time), body in zip(ids, bodies, strict=True)]
