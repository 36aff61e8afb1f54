"""Word2vec vectors, the static half of ETEGAN's input."""

import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.weights import find_weights, read_weights, weights_in, write_weights


def hash_word(word: str) -> int:
    return zlib.crc32(word.lower().encode())


@dataclass(frozen=True)
class Word2vec:
    """Words are held as sorted hashes, so the model carries no text."""

    words: NDArray[np.uint32]
    vectors: NDArray[np.float16]

    @classmethod
    def load(cls, lang: str, folder: Path | None) -> "Word2vec":
        arrays, _ = read_weights(find_weights(f"word2vec/{lang}", folder))
        return cls(arrays["words"], arrays["vectors"])

    def save(self, lang: str, folder: Path) -> Path:
        path = weights_in(folder, f"word2vec/{lang}")
        write_weights(path, {"words": self.words, "vectors": self.vectors}, {})
        return path

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.vectors.tobytes()).hexdigest()[:16]

    def rows_of(self, words: NDArray[np.uint32]) -> NDArray[np.intp]:
        """Each word's row in `vectors`, or one past the last row for an unknown word."""
        rows = np.searchsorted(self.words, words) % len(self.words)
        return np.where(self.words[rows] == words, rows, len(self.words))
