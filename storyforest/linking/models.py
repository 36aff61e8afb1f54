"""The trained models that the cluster step decides by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from storyforest.domain.group import Group
from storyforest_models.background import Background
from storyforest_models.cig.graph import Graph
from storyforest_models.svm import Matrix

ProfileName = Literal["fast", "standard", "deep"]


class EventJudge(Protocol):
    def __call__(self, features: Matrix, group: Group, candidates: Sequence[Group], /) -> Matrix:
        """For each row, the probability that the group and that candidate report the same happening.

        The groups are for training, which looks up their labels. A shipped judge ignores them.
        """


class StoryJudge(Protocol):
    def __call__(self, features: Matrix, subjects: Sequence[str], candidates: Sequence[str], /) -> Matrix:
        """For each row, the probability that its subject, an event or a story, belongs with that story."""


class ParentJudge(Protocol):
    def __call__(self, options: Matrix, /) -> Matrix:
        """For each row, the probability that this option is one event's parent; and last, the root's."""


class PairJudge(Protocol):
    def __call__(self, graphs: Sequence[Graph], context: Matrix) -> Matrix:
        """For each pair, the probability of the same event, and that by its concept graph alone."""


@dataclass(frozen=True)
class Models:
    background: Background
    common_axes: Matrix  # Of news vectors. They belong to the same-event model, whose features use them.
    same_event: EventJudge
    same_story: StoryJudge
    parent: ParentJudge
    second_opinion: PairJudge | None = None
    is_fast: bool = False

    @property
    def profile(self) -> ProfileName:
        return "fast" if self.is_fast else "deep" if self.second_opinion else "standard"
