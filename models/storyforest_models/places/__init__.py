"""Whether an article means a place, and whether its news happened there. See README.md beside this file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from storyforest_models.svm import Matrix
from storyforest_models.weights import Arrays, read_classifier, write_weights

MODEL = "places"
NAMED, SCENE = range(2)


@dataclass(frozen=True)
class PlaceModel:
    """A network with one hidden layer. The engine makes its features."""

    features: tuple[str, ...]
    arrays: Arrays

    @classmethod
    def load(cls, path: Path, features: Sequence[str]) -> Self:
        arrays = read_classifier(path, features, "recipes/frames.sh")
        return cls(tuple(features), arrays)

    def save(self, path: Path) -> None:
        write_weights(path, self.arrays, {"features": ",".join(self.features)})

    def threshold(self, column: int) -> float:
        return float(self.arrays["thresholds"][column])

    def __call__(self, candidates: Matrix) -> Matrix:
        """For each candidate, the probabilities of `NAMED` and `SCENE`."""
        hidden = np.maximum(candidates @ self.arrays["hidden"] + self.arrays["hidden_bias"], 0)
        return np.asarray(1 / (1 + np.exp(-(hidden @ self.arrays["output"] + self.arrays["output_bias"]))))
