"""Fitting the SVM together with its kernels, by gradient descent on the squared hinge loss."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from storyforest_models import ModelError
from storyforest_models.svm import Matrix, Svm, standardise
from storyforest_models.tagging.training_loop import seeded

KERNELS, AXES, LANDMARKS = 6, 16, 64
BATCH, ROUNDS = 512, 6
PASSES, ROUGH_PASSES = 9, 1.5  # Over the rows.
MIN_STEPS = 1200
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.05
REFINED_WEIGHT, RIDGE, NEWTON_STEPS = 2.5, 0.1, 4  # The new rows weigh so many times the known.
NOISE = 0.2  # Added to the features, in their deviations, so that no decision hangs on a fine difference.


class _Machines(torch.nn.Module):
    """An SVM for each kernel. Each learns alone, and the mean of their margins is the shipped one's."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.projections = torch.nn.Parameter(
            torch.randn(KERNELS, features, AXES) / (2 * features * AXES) ** 0.5
        )
        self.landmarks = torch.nn.Parameter(torch.randn(KERNELS, LANDMARKS, AXES) / (2 * AXES) ** 0.5)
        self.dual = torch.nn.Parameter(torch.zeros(KERNELS, LANDMARKS, 1))
        self.linear = torch.nn.Parameter(torch.zeros(KERNELS, features, 1))
        self.intercept = torch.nn.Parameter(torch.zeros(KERNELS, 1, 1))

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        """From (kernel, row, feature) to (kernel, row)."""
        projected, landmarks = points @ self.projections, self.landmarks.mT
        squares = projected.square().sum(2, keepdim=True) + landmarks.square().sum(1, keepdim=True)
        nearness = torch.baddbmm(squares, projected, landmarks, beta=-1, alpha=2).exp()
        return (nearness @ self.dual + points @ self.linear + self.intercept)[..., 0]


def fit(
    features: Sequence[str],
    rows: Matrix,
    labels: Matrix,
    weights: Matrix,
    axes: Matrix,
    roughly: bool = False,
) -> Svm:
    """`axes` are the `common_axes` with which the rows were made. A rough fit serves an early round."""
    _require_both_classes(labels)
    shares = (weights / weights.sum()).astype(rows.dtype)
    mean = shares @ rows
    scale = np.sqrt(shares @ (rows - mean) ** 2) + 0.05
    points = torch.from_numpy(standardise(rows, mean, scale).astype(np.float32))
    signs = torch.from_numpy(2 * labels - 1).float()
    steps = max(int((ROUGH_PASSES if roughly else PASSES) * len(rows) / BATCH), MIN_STEPS)
    with seeded(0):
        machines = _Machines(rows.shape[1])
        _descend(machines, points, signs, torch.from_numpy(weights).float(), steps)
    margins = _margins(machines, points).numpy()[:, None]
    platt = LogisticRegression().fit(margins, labels, sample_weight=weights / weights.mean())
    slope = platt.coef_[0, 0]
    learned = {name: value.detach().numpy() for name, value in machines.named_parameters()}
    arrays = {
        "dual": slope * learned["dual"] / KERNELS,
        "linear": slope * learned["linear"].mean(0).ravel(),
        "intercept": slope * learned["intercept"].mean() + platt.intercept_,
    }
    return Svm(tuple(features), learned | arrays | {"mean": mean, "scale": scale, "common_axes": axes})


def refine(svm: Svm, known: Matrix, rows: Matrix, labels: Matrix, weights: Matrix) -> Svm:
    """Teach a fitted SVM some rare kinds of pair, and keep its answers for the `known` rows as they are.

    This is Newton's method on the log loss. The kernels stay, and only the landmarks' weights move.
    """
    dual = svm.arrays["dual"]
    every = np.concatenate([known, rows])
    nearness = np.concatenate([svm.mapped(some)[1] for some in _in_parts(every)], dtype=np.float64)
    before = np.concatenate(list(map(svm.probability, _in_parts(every)))).clip(1e-9, 1 - 1e-9)
    targets = np.append(before[: len(known)], labels)
    shares = np.append(np.ones(len(known)), weights * REFINED_WEIGHT * len(known) / weights.sum())
    change = np.zeros(dual.size)
    for _ in range(NEWTON_STEPS):
        scores = expit(logit(before) + nearness @ change)
        slope = nearness.T @ (shares * (scores - targets)) + RIDGE * change
        curvature = (nearness.T * (shares * scores * (1 - scores))) @ nearness + RIDGE * np.eye(dual.size)
        change -= np.linalg.solve(curvature, slope)
    return Svm(svm.features, svm.arrays | {"dual": dual + change.reshape(dual.shape)})


def _require_both_classes(labels: Matrix) -> None:
    same = int(labels.sum())
    if min(same, len(labels) - same) < 10:
        raise ModelError(
            f"The labels give {same} pairs that belong together and {len(labels) - same} that do not. "
            "Training needs at least 10 of each."
        )


def _in_parts(rows: Matrix) -> list[Matrix]:
    return np.array_split(rows, len(rows) // 2048 + 1)


def _descend(
    machines: _Machines, points: torch.Tensor, signs: torch.Tensor, weights: torch.Tensor, steps: int
) -> None:
    """Most pairs are far from the border. Those are drawn seldom, and weigh more for it."""
    optimiser = torch.optim.AdamW(machines.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in range(ROUNDS):
        chances = torch.where(signs * _margins(machines, points) < 1.1, 1, 0.05)
        totals = (weights * chances).double().cumsum(0)
        draws = torch.rand(steps // ROUNDS, KERNELS, BATCH, dtype=torch.float64) * totals[-1]
        noise = NOISE * torch.randn(8 * BATCH, points.shape[1])
        for step, rows in enumerate(torch.searchsorted(totals, draws)):
            margins = machines(points[rows] + noise[step % (7 * BATCH) :][:BATCH])
            loss = ((1 - signs[rows] * margins).relu().square() / chances[rows]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()


@torch.no_grad()
def _margins(machines: _Machines, points: torch.Tensor) -> torch.Tensor:
    return torch.cat([machines(some.expand(KERNELS, -1, -1)).mean(0) for some in points.split(2048)])
