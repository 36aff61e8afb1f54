"""The classifier behind the same-event and the same-story decisions. `recipe` fits it, with torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from storyforest_models.weights import Arrays, read_classifier, write_weights

Matrix = NDArray[np.float64]

# Far outside the training data the kernels say nothing, and the linear part must not shout.
_MAX_DEVIATIONS = 6


@dataclass(frozen=True)
class Svm:
    """An SVM whose kernel is a linear one plus several RBF kernels, each in a learned projection.

    `arrays` has "projections" (kernel, feature, axis), and "landmarks" (kernel, landmark, axis) in place
    of support vectors. So a decision costs the same however much data it was trained on. Its margin is
    scaled to a probability, and scoring needs numpy alone.
    """

    features: tuple[str, ...]
    arrays: Arrays

    @classmethod
    def load(cls, path: Path, features: Sequence[str]) -> Self:
        arrays = read_classifier(path, features, "`storyforest train`")
        return cls(tuple(features), arrays)

    def save(self, path: Path) -> None:
        write_weights(path, self.arrays, {"features": ",".join(self.features)})

    def probability(self, rows: Matrix) -> Matrix:
        """For each row of features, the probability that its pair belongs together."""
        arrays, (points, nearness) = self.arrays, self.mapped(rows)
        margin = (nearness @ arrays["dual"]).sum(0)[:, 0] + points @ arrays["linear"] + arrays["intercept"]
        return np.asarray(0.5 + 0.5 * np.tanh(margin / 2))

    def mapped(self, rows: Matrix) -> tuple[Matrix, Matrix]:
        """The rows in standard deviations, and their nearness to the landmarks: (kernel, row, landmark)."""
        points = standardise(rows, self.arrays["mean"], self.arrays["scale"])
        projected = points @ self.arrays["projections"]
        # -|x - l|² is 2 x·l - |x|² - |l|².
        return points, np.exp(
            projected @ self._doubled - (projected**2).sum(2, keepdims=True) - self._squares
        )

    @cached_property
    def _doubled(self) -> Matrix:
        return np.ascontiguousarray(2 * self.arrays["landmarks"].mT, np.float64)

    @cached_property
    def _squares(self) -> Matrix:
        return np.asarray((self._doubled**2).sum(1, keepdims=True) / 4)


def standardise(rows: Matrix, mean: Matrix, scale: Matrix) -> Matrix:
    return ((rows - mean) / scale).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
