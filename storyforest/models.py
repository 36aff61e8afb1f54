"""The trained models that the cluster step decides by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from storyforest.domain.group import Group
from storyforest.errors import ModelMismatch
from storyforest_models import fast, reader
from storyforest_models.background import Background
from storyforest_models.cig.graph import Graph
from storyforest_models.encoder import Device
from storyforest_models.fast.reader import LexiconReader
from storyforest_models.svm import Matrix, Svm
from storyforest_models.tagging import Architecture
from storyforest_models.weights import find_weights

ProfileName = Literal["fast", "standard", "deep"]


class EventJudge(Protocol):
    def __call__(self, features: Matrix, group: Group, candidates: Sequence[Group], /) -> Matrix:
        """For each row, the probability that the group and that candidate report the same happening.

        The groups are for training, which looks up their labels. A shipped judge ignores them.
        """


class StoryJudge(Protocol):
    def __call__(self, features: Matrix, subjects: Sequence[str], candidates: Sequence[str], /) -> Matrix:
        """For each row, the probability that its subject, an event or a story, belongs with that story."""


class PairJudge(Protocol):
    def __call__(self, graphs: Sequence[Graph], context: Matrix) -> Matrix:
        """For each pair, the probability of the same event, and that by its concept graph alone."""


@dataclass(frozen=True)
class Models:
    background: Background
    common_axes: Matrix  # Of news vectors. They belong to the same-event model, whose features use them.
    same_event: EventJudge
    same_story: StoryJudge
    second_opinion: PairJudge | None = None
    is_fast: bool = False

    @property
    def profile(self) -> ProfileName:
        return "fast" if self.is_fast else "deep" if self.second_opinion else "standard"


def model_for(profile: ProfileName, model: str) -> str:
    """The fast profile has weights of its own."""
    return f"{fast.FOLDER}/{model}" if profile == "fast" else model


def reader_for(
    profile: ProfileName,
    encoder: str,
    device: Device,
    folder: Path | None,
    tagger: Architecture | None = None,
) -> reader.Reader:
    return LexiconReader(folder) if profile == "fast" else reader.load_reader(encoder, device, folder, tagger)


def load_background(folder: Path | None, profile: ProfileName = "standard") -> Background:
    return Background.load(find_weights(model_for(profile, "background"), folder))


def judge_of(svm: Svm) -> Callable[..., Matrix]:
    return lambda features, *_: svm.probability(features)


def load_pair_judge(context: Sequence[str], folder: Path | None) -> PairJudge:
    from storyforest_models.cig.judge import CigJudge  # It imports torch.

    return CigJudge.load(folder, context)


def check_models(background: Background, encoder: str) -> None:
    if background.encoder != encoder:
        raise ModelMismatch(
            f"The models were trained for the encoder {background.encoder}, and this one is {encoder}. Train "
            "models for it with `storyforest train`, pass them as --models, and run `storyforest reanalyse`."
        )
