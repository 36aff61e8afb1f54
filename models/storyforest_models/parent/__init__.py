"""The model that chooses an event's parent. The engine makes its features; see README.md beside this file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from storyforest_models.svm import Matrix
from storyforest_models.weights import read_classifier, write_weights


@dataclass(frozen=True)
class ParentChoice:
    """A conditional logit: an option's score is linear in its features, and the root's is a constant."""

    features: tuple[str, ...]
    weights: Matrix  # One for each feature, and then the root's score.

    @classmethod
    def load(cls, path: Path, features: Sequence[str]) -> Self:
        arrays = read_classifier(path, features, "`storyforest train parent`")
        return cls(tuple(features), arrays["weights"])

    def save(self, path: Path) -> None:
        write_weights(path, {"weights": self.weights}, {"features": ",".join(self.features)})

    def __call__(self, options: Matrix) -> Matrix:
        """The probability of each of one event's options, and last that of the root."""
        scores = np.append((options * self.weights[:-1]).sum(1), self.weights[-1])
        odds = np.exp(scores - scores.max())
        return np.asarray(odds / odds.sum())
