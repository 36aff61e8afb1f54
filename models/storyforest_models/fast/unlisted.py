"""Vectors for the languages that the lexicon does not list: sums of their words' random directions.

They say which words a text has, not what it means, so they compare texts of one language only.
"""

import numpy as np
import regex
from numpy.typing import NDArray

from storyforest_models.background import hash_terms
from storyforest_models.fast.lexicon import CHARACTERS, HEADLINE_WEIGHT

_STEM_LETTERS = 6  # The forms of a word mostly start alike.
_NUMBER_WEIGHT = _PAIR_WEIGHT = 0.7

_WIDE = r"[\p{Han}\p{Katakana}ー\p{Hangul}]"
_UNSPACED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
# Where spaces do not mark the words, overlapping runs of characters stand for them. Hiragana is grammar.
_PIECE = regex.compile(
    rf"(?=(?P<piece>{_WIDE}{{2}}|{_UNSPACED}{{4}})).|(?P<number>\d+)"
    rf"|[[\p{{L}}\p{{M}}]--[{_WIDE}{_UNSPACED}\p{{Hiragana}}]]+",
    regex.V1,
)


def vector_of(text: str, directions: NDArray[np.float32]) -> NDArray[np.float32]:
    """A text's vector, not of unit length.

    With no counts to go by, a short word is taken to be a common one.
    """
    weights: dict[str, float] = {}
    headline_end = text.find("\n")
    for found in _PIECE.finditer(text, 0, CHARACTERS):
        if found["piece"]:
            key, weight = found["piece"], _PAIR_WEIGHT
        elif found["number"]:
            key, weight = str(int(found[0])), _NUMBER_WEIGHT
        else:
            key = found[0].casefold()[:_STEM_LETTERS]
            weight = (len(key) / _STEM_LETTERS) ** 2
        weights.setdefault(key, weight * (HEADLINE_WEIGHT if found.start() < headline_end else 1))
    # Each word takes two directions, so that two words which share one are still told apart.
    hashes = hash_terms(list(weights))
    own = directions[hashes % len(directions)] + directions[(hashes >> 16) % len(directions)]
    return np.asarray(np.array(list(weights.values()), np.float32) @ own)
