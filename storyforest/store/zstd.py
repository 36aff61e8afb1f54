"""Zstandard for many small values at once, with the dictionaries in `dictionaries`.

One call handles a whole list. A call for each value would give up the GIL each time, and a busy thread is
slow to hand it back.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import zstandard

DICTIONARIES = Path(__file__).with_name("dictionaries")

_MAGIC = zstandard.FRAME_HEADER  # Every frame starts so, and it is not stored.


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
        frames = iter(compressor.multi_compress_to_buffer([value for value in values if value]))
        return [value and next(frames).tobytes()[len(_MAGIC) :] for value in values]

    def decompress(self, frames: Sequence[bytes]) -> list[bytes]:
        """Raises ValueError if one is damaged."""
        if not any(frames):
            return list(frames)
        decompressor = zstandard.ZstdDecompressor(self._dictionary)
        try:
            values = iter(decompressor.multi_decompress_to_buffer([_MAGIC + it for it in frames if it]))
        except (zstandard.ZstdError, MemoryError) as error:
            raise ValueError(str(error)) from error
        return [frame and next(values).tobytes() for frame in frames]

    @cached_property
    def _dictionary(self) -> zstandard.ZstdCompressionDict | None:
        if not self.name:
            return None
        dictionary = zstandard.ZstdCompressionDict((DICTIONARIES / f"{self.name}.zdict").read_bytes())
        dictionary.precompute_compress(self._level)
        return dictionary
