"""A forest's indexes in Redis: one sorted set of compressed blocks of rows.

Redis spends about 100 bytes on each member of a sorted set, and neighbouring rows are nearly alike. So rows
are kept in blocks. A row is its index's name, a zero byte and its member. A block is its last row, which
Redis sorts it by, a zero byte, and all its rows, compressed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

from storyforest.store import redis_scripts as scripts
from storyforest.store.contract import PAGE, StoreDamaged
from storyforest.store.redis_keys import Command, Keys, in_pages
from storyforest.store.zstd import Codec

ROWS_A_BLOCK = 48  # At most.
_BLOCKS_A_READ = 128
_BETWEEN = b"\xff"  # No UTF-8 holds it.
_CODEC = Codec(None, 1)
# A row may hold zeros. With one added to each of its bytes it holds none, and sorts as before.
_RAISED = bytes([*range(1, 256), 0])

Block = list[bytes]


class Rows:
    """Reads one forest's indexes, and makes the commands that change them."""

    def __init__(self, client: Any, keys: Keys) -> None:
        self._redis = client
        self._key = keys.rows

    def members(self, index: str, after: str, limit: int) -> list[str]:
        prefix = _row(index, "")
        return [row[len(prefix) :].decode() for row in self._rows(prefix, _row(index, after), limit)]

    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        sought = [_row(index, prefix) for prefix in prefixes]
        rows = [row for block in self._blocks_for(sorted(set(sought))) for row in block]
        firsts = (rows[at] if (at := bisect_left(rows, start)) < len(rows) else b"" for start in sought)
        return [
            row.partition(b"\0")[2].decode() if row.startswith(start) else None
            for row, start in zip(firsts, sought, strict=True)
        ]

    def scan(self, prefix: str = "") -> Iterator[dict[str, list[str]]]:
        """Page by page, the members of the indexes whose names start so."""
        after = start = prefix.encode()
        while rows := self._rows(start, after, PAGE):
            page: dict[str, list[str]] = {}
            for index, _, member in (row.decode().partition("\0") for row in rows):
                page.setdefault(index, []).append(member)
            yield page
            after = rows[-1]

    def write(self, indexes: Mapping[str, Mapping[str, bool]]) -> Iterator[Command]:
        """The commands that add and remove these members. They are right only until the next commit."""
        changes = {
            f"{index}\0{member}".encode(): is_there
            for index, members in indexes.items()
            for member, is_there in members.items()
        }
        changed = sorted(changes)
        blocks = self._blocks_for(changed) or [[]]
        new: list[Block] = []
        start = 0
        for block in blocks:
            # The last block also takes the rows that come after all others.
            end = len(changed) if block is blocks[-1] else bisect_right(changed, block[-1])
            if block:
                bound = block[-1].translate(_RAISED)
                yield "ZREMRANGEBYLEX", self._key, b"[" + bound, b"(" + bound + b"\1"
            for row in changed[start:end]:
                at = bisect_left(block, row)
                was_there = at < len(block) and block[at] == row
                if changes[row] and not was_there:
                    block.insert(at, row)
                elif was_there and not changes[row]:
                    del block[at]
            new += _divided(block)
            start = end
        frames = _CODEC.compress(list(map(_BETWEEN.join, new)))
        stored = (block[-1].translate(_RAISED) + b"\0" + it for block, it in zip(new, frames, strict=True))
        yield from in_pages(("ZADD", self._key), [it for member in stored for it in (b"0", member)])

    def _rows(self, prefix: bytes, after: bytes, limit: int) -> list[bytes]:
        """The rows that start with `prefix` and follow `after`."""
        found: list[bytes] = []
        end = prefix + _BETWEEN
        while len(found) < limit:
            count = min(2 * (limit - len(found)) // ROWS_A_BLOCK + 2, _BLOCKS_A_READ)
            bounds = b"[" + (after + b"\0").translate(_RAISED), prefix.translate(_RAISED) + b"\xff"
            blocks = _opened(self._redis.eval(scripts.BLOCKS_BETWEEN, 1, self._key, *bounds, count))
            rows = [row for block in blocks for row in block]
            found += rows[bisect_right(rows, after) : bisect_left(rows, end)]
            if len(blocks) < count or rows[-1] >= end:
                break
            after = rows[-1]
        return found[:limit]

    def _blocks_for(self, rows: Sequence[bytes]) -> list[Block]:
        """The blocks, in order and each once, in which these sorted rows are or would be."""
        if not rows:
            return []
        # One argument is quickest to send. Raising turns each _BETWEEN into a zero, where the script cuts.
        starts = _BETWEEN.join(rows).translate(_RAISED)
        return _opened(self._redis.eval(scripts.BLOCKS_FOR, 1, self._key, starts))


def _row(index: str, member: str) -> bytes:
    return f"{index}\0{member}".encode()


def _opened(stored: Sequence[bytes]) -> list[Block]:
    """A damaged frame may still decompress, and rows out of order would send a scan round in a circle."""
    parts = [it.partition(b"\0") for it in stored]
    try:
        blocks = [it.split(_BETWEEN) for it in _CODEC.decompress([frame for _, _, frame in parts])]
        for block, (last, _, _) in zip(blocks, parts, strict=True):
            b"".join(block).decode()  # Raises unless it is text.
            if block != sorted(block) or block[-1].translate(_RAISED) != last:
                raise ValueError("its rows are out of order")
        return blocks
    except ValueError as error:
        raise StoreDamaged(f"A block of the indexes in Redis cannot be read: {error}.") from error


def _divided(rows: Block) -> list[Block]:
    """Blocks of equal size. No rows give none."""
    count = ceil(len(rows) / ROWS_A_BLOCK)
    return [rows[part * len(rows) // count : (part + 1) * len(rows) // count] for part in range(count)]
