"""Headlines compared by what terms lose: the order of words, and Chinese names that were cut wrongly."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from storyforest.analysis.terms import normalise
from storyforest.ragged import Ints
from storyforest_models.svm import Matrix

_BITS = 512
# A Chinese character, a number, or the start of a word.
_UNIT = re.compile(r"[\u3400-\u9fff]|\d+(?:\.\d+)?|(?<![^\W\d\u3400-\u9fff])[^\W\d\u3400-\u9fff]{1,5}")
_NUMBER_BITS = 64


def wording_of(title: str) -> bytes:
    """Three sets of bits: of its units, of their pairs, and of its numbers."""
    units = _UNIT.findall(normalise(title).lower())
    singles = [crc32(unit.encode()) for unit in units]
    pairs = (
        crc32(unit.encode(), before * 31 & 0xFFFFFFFF)
        for before, unit in zip(singles, units[1:], strict=False)
    )
    numbers = (code for code, unit in zip(singles, units, strict=True) if unit[0].isdigit())
    return b"".join(
        sum({1 << code % bits for code in codes}).to_bytes(bits // 8, "little")
        for codes, bits in ((singles, _BITS), (pairs, _BITS), (numbers, _NUMBER_BITS))
    )


def overlaps(mine: Sequence[bytes], others: Sequence[bytes], owners: Ints) -> tuple[Matrix, Matrix, Matrix]:
    """The bits in common, and the fewer and the more that one side has. A row a set, and a column a pair."""
    own, theirs = (np.frombuffer(b"".join(it), "<u8").reshape(len(it), -1) for it in (mine, others))
    own = own.take(owners, 0)
    starts = [0, _BITS // 64, 2 * _BITS // 64]
    common, one, other = np.add.reduceat(np.bitwise_count([own & theirs, own, theirs]), starts, 2, np.float64)
    return common.T, np.minimum(one, other).T, np.maximum(one, other).T
