"""Training the same-story SVM by imitation, as `imitation` trains the same-event one.

The story linker first runs with the labels deciding, but for some deliberate mistakes. Each later round runs
with the last round's model, so that the next one also learns the states that its own mistakes lead to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.forest.features import FEATURES
from storyforest.linking.models import Models
from storyforest.training import variants
from storyforest.training.labelled import Labelled
from storyforest.training.oracles import Examples, Report, StoryOracle, fitted
from storyforest.training.replay import scratch_tables
from storyforest.training.story_replay import StoryReplay
from storyforest.training.variants import Episode
from storyforest_models import ModelError
from storyforest_models.svm import Matrix, Svm
from storyforest_models.svm.whitening import common_axes

EPISODE_ARTICLES = 10_000  # A longer file is cut here, and is also taught whole with a tenth of its articles.
FULL_FILE = 2000  # Events. A file with fewer counts for less in the whitening.
# A set's pairs that belong together are weighed up towards this sum, so that sparse news is not drowned.
SET_WEIGHT = 9000
# But by no more than these factors, which were chosen on dev.
MAX_WEIGHT, MAX_SMALL_FILE_WEIGHT, MAX_NAME_FEED_WEIGHT = 2.5, 10, 1.5
DAMPING, POWER = 0.5, 1.5  # Of the whitening.


@dataclass(frozen=True)
class EpisodeSet:
    """Episodes of one origin, and how far their examples may be weighed up."""

    replays: list[StoryReplay]
    max_weight: float


def train_same_story(
    streams: Sequence[Sequence[Labelled]], analyser: Analyser, models: Models, report: Report
) -> Svm:
    files = [episodes_of(stream, analyser) for stream in streams]
    episode_sets = [
        EpisodeSet([StoryReplay.of(episode, models) for episode in episodes], max_weight)
        for episodes, max_weight in _sets_of(files, models)
    ]
    models = replace(models, story_axes=story_axes([it.replays[0] for it in episode_sets[: len(files)]]))
    first = examples_of(episode_sets, models, None)
    policy = fit(first, models, report, roughly=True)
    first = [examples.thinned(policy) for examples in first]
    second = examples_of(episode_sets, models, policy)
    third = examples_of(episode_sets, models, fit(first + second, models, report, roughly=True))
    return fit(first + second + third, models, report)


def episodes_of(stream: Sequence[Labelled], analyser: Analyser) -> list[Episode]:
    """A file's episodes: itself, and a shortened copy if it is small or a thinned one if it is large."""
    random, rows = Random(0), sorted(stream, key=lambda row: row.received.time)
    retellings = [rows[:EPISODE_ARTICLES]]
    if len(rows) > EPISODE_ARTICLES:
        retellings.append([row for row in rows if random.random() < 0.1])
    elif len(rows) <= variants.SMALL_FILE:
        retellings.append([variants.shortened(row, Random(row.received.id)) for row in rows])
    return [variants.analysed(some, analyser) for some in retellings]


def _sets_of(files: list[list[Episode]], models: Models) -> Iterator[tuple[list[Episode], float]]:
    """Each file's episodes; then tiny ones, as in a new forest: handfuls, look-alikes and name feeds."""
    for episodes in files:
        yield episodes, MAX_SMALL_FILE_WEIGHT if len(episodes[0]) <= variants.SMALL_FILE else MAX_WEIGHT
    random = Random(0)
    handfuls = [
        it for episodes in files for it in variants.handfuls_of(variants.whole_episodes(episodes), random)
    ]
    yield handfuls, MAX_WEIGHT
    yield variants.look_alikes(files, models.background)[::3], MAX_WEIGHT
    # The fast profile cannot tell a development from other news of the same name, and would part both.
    if not models.is_fast:
        feeds = [it for episodes in files for episode in episodes for it in variants.about_one_name(episode)]
        yield feeds, MAX_NAME_FEED_WEIGHT


def story_axes(files: Sequence[StoryReplay]) -> Matrix:
    """The directions in which the events of one story differ. Likeness along them says little of a story."""
    residuals = [it for it in map(StoryReplay.residuals, files) if it.any()]
    if not residuals:
        raise ModelError("No story has two events, so there is nothing to learn.")
    weights = [min(np.count_nonzero(it.any(axis=1)) / FULL_FILE, 1) for it in residuals]
    return common_axes(residuals, weights, DAMPING, POWER)


def examples_of(episode_sets: Sequence[EpisodeSet], models: Models, policy: Svm | None) -> list[Examples]:
    """Run one round, and give the examples from each set of episodes."""
    found = []
    for episode_set in episode_sets:
        episodes: list[Examples] = []
        for replay in episode_set.replays:
            with scratch_tables() as tables:
                oracle = StoryOracle(replay.gold, tables, policy)
                replay.run(tables, replace(models, same_story=oracle))
            episodes += filter(None, [oracle.examples()])
        if episodes:
            rows, labels, weights = Examples.joined(episodes)
            weight = np.clip(SET_WEIGHT / max(float(labels @ weights), 1), 1, episode_set.max_weight)
            found.append(Examples(rows, labels, weights * weight))
    return found


def fit(found: Sequence[Examples], models: Models, report: Report, roughly: bool = False) -> Svm:
    return fitted(FEATURES, found, models.story_axes, report, roughly)
