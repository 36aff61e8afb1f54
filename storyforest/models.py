"""The trained models that the cluster step decides by."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from storyforest.errors import ModelMismatch
from storyforest_models.background import Background
from storyforest_models.svm import Matrix, Svm
from storyforest_models.weights import find_weights

ProfileName = Literal["standard", "deep"]


class Judge(Protocol):
    def __call__(self, features: Matrix, subject: str, candidates: Sequence[str]) -> Matrix:
        """For each row, the probability that the subject belongs with that candidate.

        The ids are for training, which looks up their labels. A shipped judge ignores them.
        """


@dataclass(frozen=True)
class Models:
    background: Background
    same_event: Judge
    same_story: Judge
    profile: ProfileName = "standard"


def load_background(folder: Path | None) -> Background:
    return Background.load(find_weights("background", folder))


def load_judge(model: str, features: Sequence[str], folder: Path | None) -> Judge:
    svm = Svm.load(find_weights(model, folder), features)
    return lambda features, subject, candidates: svm.probability(features)


def check_models(background: Background, encoder: str) -> None:
    if background.encoder != encoder:
        raise ModelMismatch(
            f"The models were trained for the encoder {background.encoder}, and this one is {encoder}. Train "
            "models for it with `storyforest train`, pass them as --models, and run `storyforest reanalyse`."
        )
