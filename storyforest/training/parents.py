"""Training and scoring the choice of parent. Both grow labelled stories' trees with the engine's own code."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.domain.errors import StoryForestError
from storyforest.domain.profile import ProfileName
from storyforest.domain.records import Story, age, story_id
from storyforest.engine.models import check_models, load_background, reader_for
from storyforest.engine.pipeline import Pipeline
from storyforest.forest.parent_features import COHERENCE, COMPATIBILITY, FEATURES, TIME_PENALTY
from storyforest.forest.tree import Trees, options_of
from storyforest.linking.models import ParentJudge
from storyforest.training.edges import LabelledTree, Parent, Split, read_trees
from storyforest.training.replay import scratch_tables
from storyforest_models.encoder import Device
from storyforest_models.parent import ParentChoice
from storyforest_models.svm import Matrix
from storyforest_models.weights import weights_in

LESSER_CREDIT = 0.5  # For a parent that is right and is not the best.
PAPER_BAR = 0.06


class Choice(NamedTuple):
    """One event's choice. The root comes after the options."""

    options: Matrix
    credits: Matrix
    chosen: int


def paper_formula(options: Matrix) -> Matrix:
    """Compatibility x coherence x time penalty, against a fixed score for the root."""
    return np.append(options[:, [COMPATIBILITY, COHERENCE, TIME_PENALTY]].prod(1), PAPER_BAR)


def train_parent(
    files: Sequence[Path], encoder: str, device: Device, folder: Path, profile: ProfileName
) -> Path:
    """Train on the stories that are not marked `test`, and return the file of weights."""
    # No pipeline, which would refuse the weights that this is to replace if their features have changed.
    background, reader = load_background(folder, profile), reader_for(profile, encoder, device, folder)
    check_models(background, reader.fingerprint)
    path = weights_in(folder, "parent")
    fit_parent(read_trees(files, "train", Analyser(reader, background), background)).save(path)
    return path


def evaluate_parent(files: Sequence[Path], pipeline: Pipeline) -> dict[str, float]:
    """Score the stories that are not marked `train`. A story's first event has no choice, and is left out."""
    choices = choices_in(trees_in(files, "test", pipeline), pipeline.models.parent)
    return {"events": len(choices), "accuracy": round(share_right(choices), 4)}


def trees_in(files: Sequence[Path], split: Split, pipeline: Pipeline) -> list[LabelledTree]:
    return read_trees(files, split, pipeline.analyser, pipeline.models.background)


def fit_parent(trees: Sequence[LabelledTree]) -> ParentChoice:
    """Fit the model to the choices met while the paper's formula grows the trees.

    The labelled trees are not used for that, because their coherence feature would give the answer away.
    """
    from storyforest_models.parent.recipe import fit  # It imports scipy.

    if not (choices := [it for it in choices_in(trees, paper_formula) if it.credits.any()]):
        raise StoryForestError("No event has a right parent among its options, so there is nothing to learn.")
    return fit(FEATURES, [it.options for it in choices], [it.credits for it in choices])


def share_right(choices: Sequence[Choice]) -> float:
    return fmean(choice.credits[choice.chosen] > 0 for choice in choices)


def choices_in(trees: Sequence[LabelledTree], judge: ParentJudge) -> list[Choice]:
    """Grow each tree with this judge, and list its choices."""
    return [choice for tree in trees for choice in _grow(tree, judge)]


def _grow(tree: LabelledTree, judge: ParentJudge) -> list[Choice]:
    asked = []

    def recording(options: Matrix) -> Matrix:
        asked.append(options)
        return judge(options)

    story = Story(story_id(1), [], tree.events[0].gist)
    with scratch_tables() as tables:
        tables.stories.put(story.id, story)
        trees = Trees(tables, recording)
        for event in tree.events:
            event.story = story.id
            tables.events.put(event.id, event)
            trees.add(story, event)
        trees.attach()
    choices = []
    for node, label, options in zip(story.nodes[1:], tree.label.events[1:], asked, strict=True):
        offered: list[Parent] = [*(age(option.event) for option in options_of(story, node)), "root"]
        credit = dict.fromkeys(label.parents, LESSER_CREDIT) | {label.parents[0]: 1.0}
        chosen = offered.index(age(node.parent) if node.parent else "root")
        choices.append(Choice(options, np.array([credit.get(it, 0.0) for it in offered]), chosen))
    return choices
