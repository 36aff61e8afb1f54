"""A headline's wording: the order of its words, and Chinese characters apart from any segmentation.

Terms lose both, so the same-event SVM compares headlines by these hashes too.
"""

import re
from functools import lru_cache
from itertools import pairwise
from struct import pack
from zlib import crc32

from storyforest.analysis.terms import normalise

WORDING_KINDS = ("headline_units", "headline_pairs", "headline_numbers")
WORDING_SHIFT = 30  # The number of a hash's kind is in the bits from here up.
MAX_UNITS = 40

# A Chinese character, a number, or the start of a word.
_UNIT = re.compile(r"[\u3400-\u9fff]|\d+(?:\.\d+)?|(?<![^\W\d\u3400-\u9fff])[^\W\d\u3400-\u9fff]{1,5}")


@lru_cache(maxsize=32_768)  # Whenever an event is checked for a split, its headlines come again.
def wording_of(title: str) -> bytes:
    """The hashes of its units, of their pairs, and of its numbers: sorted, as little-endian uint32."""
    units = _UNIT.findall(normalise(title).lower())[:MAX_UNITS]
    kinds = units, list(map(" ".join, pairwise(units))), [unit for unit in units if unit[0].isdigit()]
    hashes = {
        kind << WORDING_SHIFT | crc32(text.encode()) >> 32 - WORDING_SHIFT
        for kind, texts in enumerate(kinds)
        for text in texts
    }
    return pack(f"<{len(hashes)}I", *sorted(hashes))
