"""Fitting the place model. `storyforest.training.frames` gives it the candidates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from storyforest_models.places import PlaceModel
from storyforest_models.svm import Matrix
from storyforest_models.thresholds import FLOOR

NETWORKS = 3
UNITS = 24
INVENTED_NEWS = Path(__file__).with_name("invented-news.tsv")


def fit_places(candidates: Matrix, answers: Matrix, features: Sequence[str]) -> PlaceModel:
    """Fit the place model to candidates' features.

    `answers` has the columns NAMED and SCENE. Several networks become one that averages their logits.
    """
    networks = [
        MLPClassifier((UNITS,), alpha=0.6, learning_rate_init=0.003, tol=1e-3, random_state=seed).fit(
            candidates, answers
        )
        for seed in range(NETWORKS)
    ]
    arrays = {
        "hidden": np.hstack([it.coefs_[0] for it in networks]),
        "hidden_bias": np.hstack([it.intercepts_[0] for it in networks]),
        "output": np.vstack([it.coefs_[1] for it in networks]) / NETWORKS,
        "output_bias": np.mean([it.intercepts_[1] for it in networks], 0),
        "thresholds": np.full(2, FLOOR),
    }
    return PlaceModel(tuple(features), arrays)
