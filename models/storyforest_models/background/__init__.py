"""What news is like before a forest has seen any: how common each term is, and where vectors centre."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest_models.weights import Arrays, read_weights, write_weights

# The share of articles taken to hold a term that the training articles did not.
UNSEEN_SHARE = 1 / 3000
# The row of the tables that serves languages without one of their own.
OTHER_LANGUAGE = "und"
THEMES = 4


def hash_terms(terms: Sequence[str]) -> NDArray[np.uint32]:
    return np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.uint32, len(terms))


@dataclass(frozen=True)
class Background:
    """Terms are held as sorted hashes, so the model carries no text.

    For each language, `arrays` has "LANG.terms", "LANG.shares" and "LANG.centre". "ordinary" lists
    the words that are usually written in lower case, and "themes" has the principal axes of the vectors.
    """

    arrays: Arrays
    encoder: str

    @classmethod
    def load(cls, path: Path) -> "Background":
        arrays, notes = read_weights(path)
        return cls(arrays, notes["encoder"])

    def save(self, path: Path) -> None:
        write_weights(path, self.arrays, {"encoder": self.encoder})

    def share(self, terms: NDArray[np.uint32], lang: str) -> NDArray[np.float64]:
        """The share of articles that hold each term."""
        rows, known = _look_up(self._table(lang, "terms"), terms)
        return np.where(known, self._table(lang, "shares")[rows].astype(np.float64), 0) + UNSEEN_SHARE

    def shares(
        self, terms: NDArray[np.uint32], langs: Sequence[str], owners: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """The same for the terms of several articles. `owners` says whose each term is."""
        shares = np.empty(len(terms))
        for lang in set(langs):
            rows = np.array([each == lang for each in langs])[owners]
            shares[rows] = self.share(terms[rows], lang)
        return shares

    def rarity(self, terms: NDArray[np.uint32], lang: str) -> NDArray[np.float64]:
        return rarity_of(self.share(terms, lang))

    def is_ordinary(self, terms: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Whether each term is usually written in lower case, and so is no name."""
        return _look_up(self.arrays["ordinary"], terms)[1]

    def centre(self, lang: str) -> NDArray[np.float32]:
        """The mean vector of news in this language, which is taken from each article's vector."""
        return self._table(lang, "centre")

    @property
    def themes(self) -> NDArray[np.float64]:
        """The main axes of the training news, a column each. They tell roughly what kind a vector is."""
        return self.arrays["themes"]

    def _table(self, lang: str, name: str) -> NDArray[Any]:
        return self.arrays.get(f"{lang}.{name}", self.arrays[f"{OTHER_LANGUAGE}.{name}"])


def rarity_of(share: NDArray[np.float64]) -> NDArray[np.float64]:
    """Inverse document frequency, scaled so that an unseen term has about 1."""
    return np.log1p(1 / share) / log(1 / UNSEEN_SHARE)


def _look_up(
    table: NDArray[np.uint32], terms: NDArray[np.uint32]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    rows = np.searchsorted(table, terms) % len(table)
    return rows, table[rows] == terms
