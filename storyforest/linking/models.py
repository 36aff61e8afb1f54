"""The trained models that the cluster step decides by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from storyforest.domain.group import ArticleGroup, EventGroup
from storyforest.domain.profile import ProfileName
from storyforest.linking.directions import Whitening
from storyforest_models.background import Background
from storyforest_models.cig.graph import Graph
from storyforest_models.svm import Matrix


class EventJudge(Protocol):
    def __call__(
        self, features: Matrix, group: ArticleGroup, candidates: Sequence[ArticleGroup], /
    ) -> Matrix:
        """For each row, the probability that the group and that candidate report the same happening.

        The groups are for training, which looks up their labels. A shipped judge ignores them.
        """


class StoryJudge(Protocol):
    def __call__(self, features: Matrix, group: EventGroup, candidates: Sequence[EventGroup], /) -> Matrix:
        """For each row, the probability that the group and that candidate are about the same matter."""


class ParentJudge(Protocol):
    def __call__(self, options: Matrix, /) -> Matrix:
        """For each row, the probability that this option is one event's parent; and last, the root's."""


class PairJudge(Protocol):
    def __call__(self, graphs: Sequence[Graph], context: Matrix) -> Matrix:
        """For each pair, the probability of the same event, and that by its concept graph alone."""


@dataclass(frozen=True)
class Models:
    """One profile's models. `engine.models` loads them; training puts its own judges in their place."""

    background: Background
    # The directions of vectors that each classifier's features discount. For events they are those of the
    # kind of news, in which any two shootings agree. For stories, those in which a story's events differ.
    common_axes: Matrix
    story_axes: Matrix
    same_event: EventJudge
    same_story: StoryJudge
    parent: ParentJudge
    second_opinion: PairJudge | None = None
    is_fast: bool = False

    @cached_property
    def event_whitening(self) -> Whitening:
        """For signatures' vectors."""
        return Whitening(self.common_axes, self.background.themes, np.int32)

    @cached_property
    def story_whitening(self) -> Whitening:
        """For gists' vectors."""
        return Whitening(self.story_axes, self.background.themes, np.int8)

    @property
    def profile(self) -> ProfileName:
        return "fast" if self.is_fast else "deep" if self.second_opinion else "standard"


def not_asked(features: Matrix, *_: object) -> Matrix:
    """Stands in for a model that has yet to be trained."""
    raise AssertionError("A model was asked before it was trained.")
