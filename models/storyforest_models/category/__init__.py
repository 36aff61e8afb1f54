"""What kind of news an article is, judged from its lead's vector. It needs numpy alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest_models.heads import read_head
from storyforest_models.weights import weights_in, write_weights

MODEL = "category"


@dataclass(frozen=True)
class Categoriser:
    """Multinomial logistic regression."""

    categories: tuple[str, ...]
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]

    @classmethod
    def load(cls, folder: Path | None, encoder: str) -> tuple["Categoriser", Path]:
        """`encoder` is the fingerprint of the one that makes the vectors."""
        path, arrays, notes = read_head(MODEL, folder, encoder)
        weights, bias = (arrays[name].astype(np.float32) for name in ("weights", "bias"))
        return cls(tuple(notes["categories"].split("\n")), weights, bias), path

    def save(self, folder: Path, encoder: str) -> Path:
        path = weights_in(folder, MODEL)
        arrays = {"weights": self.weights.astype(np.float16), "bias": self.bias.astype(np.float16)}
        write_weights(path, arrays, {"encoder": encoder, "categories": "\n".join(self.categories)})
        return path

    def scores(self, vectors: NDArray[np.floating[Any]]) -> NDArray[np.float32]:
        """For each vector, the probability of each of `categories`."""
        logits = vectors.astype(np.float32) @ self.weights + self.bias
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return np.asarray(odds / odds.sum(1, keepdims=True))

    def choose(self, vectors: NDArray[np.floating[Any]]) -> list[tuple[str, float]]:
        """For each vector, the likeliest category and its probability."""
        return [(self.categories[row.argmax()], round(float(row.max()), 3)) for row in self.scores(vectors)]
