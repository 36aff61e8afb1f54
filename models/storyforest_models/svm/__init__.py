"""The classifier behind the same-event and the same-story decisions. `recipe` fits it, with torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from storyforest_models.weights import Arrays, read_classifier, write_weights

Matrix = NDArray[np.float64]
Singles = NDArray[np.float32]

# Far outside the training data the kernels say nothing, and the linear part must not shout.
_MAX_DEVIATIONS = 6
_LEAST_EXPONENT = -60  # Smaller numbers add nothing, and some CPUs are very slow with them.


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
        points, nearness = self.mapped(rows)
        margin = nearness @ self._flat.dual + points @ self._flat.linear + self.arrays["intercept"]
        return np.asarray(0.5 + 0.5 * np.tanh(margin.astype(np.float64) / 2))

    def mapped(self, rows: Matrix) -> tuple[Singles, Singles]:
        """The rows in standard deviations, and their nearness to each kernel's landmarks in turn."""
        flat = self._flat
        points = standardise(rows, self.arrays["mean"], self.arrays["scale"]).astype(np.float32)
        by_kernel = (points @ flat.projections).reshape(len(rows), len(flat.doubled), -1).swapaxes(0, 1)
        # -|x - l|² is 2 x·l - |x|² - |l|².
        exponents = by_kernel @ flat.doubled
        exponents -= np.vecdot(by_kernel, by_kernel)[..., None]
        exponents = exponents.swapaxes(0, 1).reshape(len(rows), -1) - flat.squares
        return points, np.exp(np.maximum(exponents, _LEAST_EXPONENT))

    @cached_property
    def _flat(self) -> "_FlatWeights":
        landmarks = self.arrays["landmarks"]
        parts = (
            np.hstack(list(self.arrays["projections"])),
            2 * landmarks.mT,
            (landmarks**2).sum(2).ravel(),
            self.arrays["dual"].ravel(),
            self.arrays["linear"],
        )
        return _FlatWeights(*(np.ascontiguousarray(part, np.float32) for part in parts))


class _FlatWeights(NamedTuple):
    """The weights as scoring reads them: in single precision, and with the kernels side by side."""

    projections: Singles
    doubled: Singles  # The landmarks, as (kernel, axis, landmark).
    squares: Singles
    dual: Singles
    linear: Singles


def standardise(rows: Matrix, mean: Matrix, scale: Matrix) -> Matrix:
    return np.minimum(np.maximum((rows - mean) / scale, -_MAX_DEVIATIONS), _MAX_DEVIATIONS)
