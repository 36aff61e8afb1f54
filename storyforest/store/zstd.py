"""Zstandard for many small values at once, with the dictionaries in `dictionaries`.

One call handles a whole list. A call for each value would give up the GIL each time, and a busy thread is
slow to hand it back.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import zstandard

DICTIONARIES = Path(__file__).with_name("dictionaries")

_MAGIC = zstandard.FRAME_HEADER  # Every frame starts so, and it is not stored.
_MOST_BYTES = 2**31
# A build against the system's libzstd has no calls for lists.
_TAKES_LISTS = "multi_compress_to_buffer" in zstandard.backend_features


class Codec:
    """Compresses each value by itself. Threads may share it."""

    def __init__(self, dictionary: str | None, level: int) -> None:
        self.name = dictionary
        self._level = level

    def compress(self, values: Sequence[bytes]) -> list[bytes]:
        """An empty value stays empty."""
        if not any(values):
            return list(values)
        compressor = zstandard.ZstdCompressor(self._level, self._dictionary, write_dict_id=False)
        some: list[Any] = [value for value in values if value]
        frames = (
            _bytes_of(compressor.multi_compress_to_buffer(some))
            if _TAKES_LISTS
            else map(compressor.compress, some)
        )
        return [value and next(frames)[len(_MAGIC) :] for value in values]

    def decompress(self, frames: Sequence[bytes]) -> list[bytes]:
        """Raises ValueError if one is damaged."""
        if not any(frames):
            return list(frames)
        decompressor = zstandard.ZstdDecompressor(self._dictionary)
        some: list[Any] = [_MAGIC + frame for frame in frames if frame]
        try:
            # Given a frame that claims to be empty or vast, the call for lists aborts the process.
            if not all(0 < size < _MOST_BYTES for size in map(zstandard.frame_content_size, some)):
                raise ValueError("a frame's size is wrong")
            values = (
                _bytes_of(decompressor.multi_decompress_to_buffer(some))
                if _TAKES_LISTS
                else map(decompressor.decompress, some)
            )
            return [frame and next(values) for frame in frames]
        except (zstandard.ZstdError, MemoryError) as error:
            raise ValueError(str(error)) from error

    @cached_property
    def _dictionary(self) -> zstandard.ZstdCompressionDict | None:
        if not self.name:
            return None
        dictionary = zstandard.ZstdCompressionDict((DICTIONARIES / f"{self.name}.zdict").read_bytes())
        dictionary.precompute_compress(self._level)
        return dictionary


def _bytes_of(buffers: zstandard.BufferWithSegmentsCollection) -> Iterator[bytes]:
    return (buffers[row].tobytes() for row in range(len(buffers)))
