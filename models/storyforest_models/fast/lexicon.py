"""What the encoder and its heads usually make of each word. It holds hashes, and so carries no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.background import hash_terms
from storyforest_models.lazy import lazy_pattern
from storyforest_models.weights import Arrays, read_weights, write_weights

CHARACTERS = 560  # About what the encoder reads. Chinese says as much in fewer.
CHINESE_CHARACTERS = 200
HEADLINE_WEIGHT = 2

_HAN = (("\u3400", "\u4dbf"), ("\u4e00", "\u9fff"))
_CHINESE = lazy_pattern(f"[{''.join(map('-'.join, _HAN))}]{{4}}")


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
        read = [text[: reach(text)] + " " for text in texts]
        together, sizes = "".join(read), np.array(list(map(len, read)), np.int64)
        starts, ends = _find_words(together)
        written = [together[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        owners = np.arange(len(texts)).repeat(sizes)[starts]
        starts -= (sizes.cumsum() - sizes)[owners]
        headline_ends = np.array([text.find("\n") for text in texts], np.int64)
        hashes = hash_terms(list(map(str.lower, written)))
        return cls(written, starts.tolist(), hashes, owners, starts < headline_ends[owners])

    def weighed(self, rarity: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Where each text first has each of its words, and that word's weight. A text's have unit length."""
        rows = np.unique(self.owners << 32 | self.hashes, return_index=True)[1]
        weights = rarity[rows] * np.where(self.in_headline[rows], HEADLINE_WEIGHT, 1.0)
        owners = self.owners[rows]
        return rows, weights / np.sqrt(np.bincount(owners, weights**2))[owners]


def _find_words(text: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The starts and ends of the runs of letters and digits, and of each pair of Chinese characters."""
    characters = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<U1")
    codes = characters.view("<u4")
    is_han = np.logical_or.reduce([(ord(first) <= codes) & (codes <= ord(last)) for first, last in _HAN])
    is_letter = np.strings.isalnum(characters) & ~is_han
    borders = (is_letter[1:] != is_letter[:-1]).nonzero()[0]
    pairs = (is_han[1:-1] & is_han[2:]).nonzero()[0]
    starts, ends = np.concatenate([borders[::2], pairs]), np.concatenate([borders[1::2], pairs + 2])
    order = starts.argsort(kind="stable")
    return starts[order], ends[order]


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
