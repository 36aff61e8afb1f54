"""Fitting the parent model to choices in which several options may be right."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from storyforest_models.parent import ParentChoice
from storyforest_models.svm import Matrix

PENALTY = 5.0  # On the squares of the standardised weights. Chosen by cross-validation.
ROOT_SCALE = 5.0  # So that the penalty hardly holds back the root's score.


def fit(features: Sequence[str], options: Sequence[Matrix], credits: Sequence[Matrix]) -> ParentChoice:
    """Maximise the log of the credit that each choice is expected to earn.

    A choice has a row of features for each option, and a credit for each and then one for the root.
    """
    known = np.concatenate(options)
    mean, scale = known.mean(0), known.std(0) + 1e-6
    sizes = np.array([len(some) for some in credits])
    owners, firsts = np.arange(len(sizes)).repeat(sizes), sizes.cumsum() - sizes
    is_root = np.isin(np.arange(len(owners)), firsts + sizes - 1)
    rows = np.zeros((len(owners), len(features) + 1))
    rows[~is_root, :-1], rows[is_root, -1] = (known - mean) / scale, ROOT_SCALE
    credit = np.concatenate(credits)

    def loss_and_gradient(weights: Matrix) -> tuple[float, Matrix]:
        scores = rows @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, firsts)[owners])
        total, earned = np.add.reduceat(odds, firsts), np.add.reduceat(odds * credit, firsts)
        surplus = odds / total[owners] - odds * credit / earned[owners]
        loss = np.log(total / earned).sum() + PENALTY * weights @ weights / 2
        return loss, surplus @ rows + PENALTY * weights

    fitted = minimize(loss_and_gradient, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    weights = fitted[:-1] / scale
    return ParentChoice(tuple(features), np.append(weights, fitted[-1] * ROOT_SCALE + mean @ weights))
