"""The same-event classifier. Its features come from the engine; see README.md beside this file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from storyforest_models.svm import Matrix, Svm, standardise


@dataclass(frozen=True)
class LearnedKernelSvm(Svm):
    """An SVM whose kernel is a linear one plus several RBF kernels, each in a learned projection.

    `arrays` has "projections" (kernel, feature, axis), and "landmarks" (kernel, landmark, axis) in place
    of support vectors. So a decision costs the same however much data it was trained on.
    """

    def probability(self, rows: Matrix) -> Matrix:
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


def common_axes(streams: Sequence[Matrix]) -> Matrix:
    """The directions in which news varies most, from the centred vectors of some streams.

    They are scaled so that x·y - (x @ axes)·(y @ axes) is the product of x and y after whitening. That
    discounts the kind of news, in which any two shootings agree, in favour of the particulars.
    """
    covariance = np.mean([vectors.T @ vectors / (vectors**2).sum() for vectors in streams], 0, np.float64)
    variances, directions = np.linalg.eigh(covariance)
    count = len(variances) // 3
    # The mean variance is added to each, so that faint directions are not blown up.
    kept = (variances[-count - 1] + variances.mean()) / (variances[-count:] + variances.mean())
    return np.asarray((directions[:, -count:] * np.sqrt(1 - kept)).astype(np.float32))


def fit(
    features: Sequence[str],
    rows: Matrix,
    labels: Matrix,
    weights: Matrix,
    axes: Matrix,
    roughly: bool = False,
) -> LearnedKernelSvm:
    """`axes` are the `common_axes` with which the rows were made. A rough fit serves an early round."""
    from storyforest_models.same_event.recipe import fit_arrays  # It imports torch.

    return LearnedKernelSvm(
        tuple(features), fit_arrays(rows, labels, weights, roughly) | {"common_axes": axes}
    )


def refine(
    svm: LearnedKernelSvm, known: Matrix, rows: Matrix, labels: Matrix, weights: Matrix
) -> LearnedKernelSvm:
    """Teach a fitted SVM some rare kinds of pair, and keep its answers for the `known` rows as they are."""
    from storyforest_models.same_event.recipe import refined_arrays

    return replace(svm, arrays=refined_arrays(svm, known, rows, labels, weights))
