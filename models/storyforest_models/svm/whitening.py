"""Whitening: weighing vectors' directions down by how much they vary."""

from collections.abc import Sequence

import numpy as np

from storyforest_models.svm import Matrix


def common_axes(
    streams: Sequence[Matrix], weights: Sequence[float] | None = None, damping: float = 1, power: float = 1
) -> Matrix:
    """The directions in which some streams of centred vectors vary most. By default each counts alike.

    They are scaled so that x·y - (x @ axes)·(y @ axes) is the product of x and y after whitening. `damping`
    times the mean variance is added to each variance, so that faint directions are not blown up.
    """
    covariance = np.average(np.array([it.T @ it / (it**2).sum() for it in streams], np.float64), 0, weights)
    variances, directions = np.linalg.eigh(covariance)
    count, damped = len(variances) // 3, variances + damping * variances.mean()
    kept = (damped[-count - 1] / damped[-count:]) ** power
    return np.asarray((directions[:, -count:] * np.sqrt(1 - kept)).astype(np.float32))
