"""The classifier behind the same-story decision, and what the same-event one shares with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from storyforest_models import ModelError
from storyforest_models.weights import Arrays, read_weights, write_weights

Matrix = NDArray[np.float64]

LANDMARKS = 300
# Far outside the training data the kernel says nothing, and the linear part must not shout.
_MAX_DEVIATIONS = 6
_ROWS_IN_CACHE = 64


@dataclass(frozen=True)
class Svm:
    """An SVM with an RBF plus a linear kernel, whose margin is scaled to a probability.

    The RBF kernel is approximated at a few landmarks (the Nystroem method), so the cost of a
    decision does not depend on the amount of training data. Scoring needs numpy alone.
    """

    features: tuple[str, ...]
    arrays: Arrays

    @classmethod
    def load(cls, path: Path, features: Sequence[str]) -> Self:
        arrays, notes = read_weights(path)
        if notes.get("features") != ",".join(features):
            raise ModelError(f"{path} was trained on other features. Run `storyforest train` again.")
        return cls(tuple(features), arrays)

    def save(self, path: Path) -> None:
        write_weights(path, self.arrays, {"features": ",".join(self.features)})

    def probability(self, rows: Matrix) -> Matrix:
        arrays = self.arrays
        points = standardise(rows, arrays["mean"], arrays["scale"])
        margin = points @ arrays["linear"] + arrays["intercept"]
        scales = np.exp(-arrays["gamma"] * (points**2).sum(1))
        axes, dual = self._factored
        for start in range(0, len(points), _ROWS_IN_CACHE):
            some = slice(start, start + _ROWS_IN_CACHE)
            products = points[some] @ axes
            margin[some] += scales[some] * (np.exp(products, out=products) @ dual)
        return np.asarray(0.5 + 0.5 * np.tanh(margin / 2))

    @cached_property
    def _factored(self) -> tuple[Matrix, Matrix]:
        """exp(-g|x - l|²) is exp(-g|x|²) exp(2g x·l) exp(-g|l|²), and only the middle needs both."""
        gamma, landmarks = self.arrays["gamma"], self.arrays["landmarks"]
        return (2 * gamma * landmarks).T.copy(), self.arrays["dual"] * np.exp(-gamma * (landmarks**2).sum(1))


def fit_svm(
    features: Sequence[str],
    rows: Matrix,
    labels: Matrix,
    weights: Matrix,
    *,
    width: float,
    cost: float,
    landmarks: int = LANDMARKS,
) -> Svm:
    """`width` is the kernel's, in squared deviations for each feature; `cost` is the SVM's C."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    require_both_classes(labels)
    mean, scale = rows.mean(0), rows.std(0) + 1e-3
    points = standardise(rows, mean, scale)
    gamma = 1 / (width * len(features))
    random = np.random.default_rng(0)
    kept, stands_for = _thin(points, labels, random)
    points, labels, weights = points[kept], labels[kept], weights[kept]
    # Most candidates are plainly different. To be near the border, landmarks are drawn after the thinning,
    # and half of them from each class.
    chosen = np.concatenate(
        [
            random.choice(side, min(len(side), landmarks // 2), False, weights[side] / weights[side].sum())
            for side in (np.flatnonzero(labels == 0), np.flatnonzero(labels == 1))
        ]
    )
    weights = weights * stands_for
    kernel = Nystroem(gamma=gamma, n_components=len(chosen), random_state=0).fit(points[chosen])
    linear_scale = np.sqrt(gamma)
    mapped = np.hstack([kernel.transform(points), points * linear_scale])
    svm = LinearSVC(C=cost, dual=False, tol=1e-3).fit(mapped, labels, sample_weight=weights)
    platt = LogisticRegression().fit(svm.decision_function(mapped)[:, None], labels, sample_weight=weights)
    slope = platt.coef_[0, 0]
    coefficients = slope * svm.coef_[0]
    return Svm(
        tuple(features),
        {
            "mean": mean,
            "scale": scale,
            "gamma": np.array([gamma]),
            "landmarks": kernel.components_,
            "dual": kernel.normalization_.T @ coefficients[: len(chosen)],
            "linear": coefficients[len(chosen) :] * linear_scale,
            "intercept": slope * svm.intercept_ + platt.intercept_,
        },
    )


def require_both_classes(labels: Matrix) -> None:
    same = int(labels.sum())
    if min(same, len(labels) - same) < 10:
        raise ModelError(
            f"The labels give {same} pairs that belong together and {len(labels) - same} that do not. "
            "Training needs at least 10 of each."
        )


def _thin(points: Matrix, labels: Matrix, random: np.random.Generator) -> tuple[NDArray[np.bool_], Matrix]:
    """Keep one in ten of the pairs that even a linear model finds obvious, and weigh it tenfold."""
    from sklearn.linear_model import LogisticRegression

    doubt = np.abs(LogisticRegression(max_iter=500).fit(points, labels).predict_proba(points)[:, 1] - labels)
    chance = np.where((doubt < 0.01) & (len(labels) > 10_000), 0.1, 1)
    kept = random.random(len(labels)) < chance
    return kept, 1 / chance[kept]


def standardise(rows: Matrix, mean: Matrix, scale: Matrix) -> Matrix:
    return ((rows - mean) / scale).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
