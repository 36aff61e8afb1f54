"""What the encoder and its heads usually make of each word. It holds hashes, and so carries no text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.background import hash_terms
from storyforest_models.weights import Arrays, read_weights, write_weights

CHARACTERS = 560  # About what the encoder reads. Chinese says as much in fewer.
CHINESE_CHARACTERS = 200
HEADLINE_WEIGHT = 2

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
# A word, or each pair of Chinese characters.
_WORD = re.compile(rf"(?=([{_HAN}]{{2}}|[^\W_{_HAN}]+))(?:[{_HAN}]|\1)")
_CHINESE = re.compile(f"[{_HAN}]{{4}}")


def reach(text: str) -> int:
    """How many characters are read."""
    most = CHINESE_CHARACTERS if not text.isascii() and _CHINESE.search(text, 0, 80) else CHARACTERS
    if len(text) <= most:
        return len(text)
    return space if (space := text.rfind(" ", most - 20, most)) > 0 else most


@dataclass(frozen=True)
class Words:
    """The words of several texts, one text after another. `owners` says which text each is in."""

    written: list[str]
    starts: list[int]
    hashes: NDArray[np.uint32]
    owners: NDArray[np.int64]
    in_headline: NDArray[np.bool_]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        found = [list(_WORD.finditer(text, 0, reach(text))) for text in texts]
        written = [word[1] for word in chain.from_iterable(found)]
        starts = list(map(re.Match.start, chain.from_iterable(found)))
        owners = np.arange(len(texts)).repeat(list(map(len, found)))
        headline_ends = np.array([text.find("\n") for text in texts], np.int64)
        hashes = hash_terms(list(map(str.lower, written)))
        return cls(written, starts, hashes, owners, np.array(starts) < headline_ends[owners])

    def weighed(self, rarity: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Where each text first has each of its words, and that word's weight. A text's have unit length."""
        rows = np.unique(self.owners << 32 | self.hashes, return_index=True)[1]
        weights = rarity[rows] * np.where(self.in_headline[rows], HEADLINE_WEIGHT, 1.0)
        owners = self.owners[rows]
        return rows, weights / np.sqrt(np.bincount(owners, weights**2))[owners]


@dataclass(frozen=True)
class Lexicon:
    """`arrays["words"]` is sorted. The tables have a row for each word, and a last for any other.

    "meanings" times "scales" are a word's share in the vector and in the categories' logits. "triggers" and
    "names" hold places in the lists of types, whose first is none. "signs" are random directions, one of
    which each word adds to the vector: they stand for what is particular to it.
    """

    arrays: Arrays
    categories: list[str]
    trigger_types: list[str]

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        arrays, notes = read_weights(path)
        return cls(arrays, notes["categories"].split("\n"), notes["trigger_types"].split("\n"))

    def save(self, path: Path) -> None:
        notes = {"categories": "\n".join(self.categories), "trigger_types": "\n".join(self.trigger_types)}
        write_weights(path, self.arrays, notes)


def rows_in(table: NDArray[np.uint32], hashes: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Each hash's row in a sorted table, or the row after the last if it is not there."""
    rows = table.searchsorted(hashes)
    return np.where(table.take(rows, mode="clip") == hashes, rows, len(table))
