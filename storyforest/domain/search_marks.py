"""The marks of the words that an event or a story is found by. They are stored with it."""

from collections.abc import Iterable
from zlib import crc32

_MARKS = 384
ALL_MARKS = b"\xff" * (_MARKS // 8)


def marks_of(words: Iterable[str], *included: bytes) -> bytes:
    """A Bloom filter. It spares a search from looking up the words of most cards that lack them."""
    bits = 0
    for word in words:
        high, low = divmod(crc32(word.encode()), _MARKS)
        bits |= 1 << high % _MARKS | 1 << low
    for marks in included:
        bits |= int.from_bytes(marks)
    return bits.to_bytes(_MARKS // 8)


def source_word(publisher: str) -> str:
    return f"source={publisher}"
