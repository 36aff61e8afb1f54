"""Training the same-event SVM by imitation (DAgger: Ross et al., AISTATS 2011).

An episode is some labelled articles that are clustered from an empty forest; `variants` and `simulation`
make them. In a round the linker runs on every episode, while an oracle records each comparison with its true
answer, and a model is then fitted to those examples. In the first round the labels decide. In later rounds
the last model decides, so that the next one also learns from the clusters that mistakes lead to. A last
round refines the model on unrelated look-alikes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from storyforest.analysis.analyser import Analyser
from storyforest.linking.features import FEATURES
from storyforest.linking.models import Models, not_asked
from storyforest.training import simulation, variants
from storyforest.training.labelled import Labelled
from storyforest.training.oracles import EventOracle, Examples, Report, fitted
from storyforest.training.replay import Replay, scratch_tables
from storyforest.training.variants import Episode
from storyforest_models.background import Background
from storyforest_models.svm import Matrix, Svm
from storyforest_models.svm.whitening import common_axes

FIRST_ROUND_ARTICLES, ROUND_ARTICLES = 2500, 12_000  # The most of an episode that a round reads.
# An episode of more than HANDFUL articles is weighted as if it had FULL_FILE, within these bounds.
FULL_FILE, HANDFUL, EPISODE_WEIGHTS = 2500, 20, (0.3, 4)
FILE_WEIGHT = 10_000  # The total weight of a full file's pairs that belong together.
SAME_WEIGHT = 1.5  # For pairs that belong together: a refused article also fails to draw in later ones.
# For the last round:
FILE_START = 400  # Its look-alikes come from so many articles of each file.
KNOWN_ROWS = 60_000  # The earlier examples whose scores it must keep.
SMALL_FILE_WEIGHT = 3.5

_CHINESE = FEATURES.index("agreement chinese")


@dataclass(frozen=True)
class EpisodeSet:
    """Episodes of one origin, and how much their examples weigh."""

    replays: list[Replay]
    weight: float | None  # In the main fits. None for a labelled file, whose weight is `_file_weight`.
    last_round_weight: float = 0  # Most sets are not shown again in the last round.


def train_same_event(
    streams: Sequence[Sequence[Labelled]],
    analyser: Analyser,
    background: Background,
    is_fast: bool,
    report: Report,
) -> Svm:
    """Run the three rounds and the last one, on the episodes made from some labelled files."""
    files = [variants.episodes_from(stream, analyser) for stream in streams]
    axes = common_axes([_centred(episodes[0], background) for episodes in files])
    models = Models(background, axes, axes, not_asked, not_asked, not_asked, is_fast=is_fast)
    episode_sets = list(_episode_sets(files, analyser, models))
    first = examples_of(episode_sets, models, None, FIRST_ROUND_ARTICLES)
    second = examples_of(episode_sets, models, fit(episode_sets, [first], axes, report, roughly=True))
    third = examples_of(episode_sets, models, fit(episode_sets, [first, second], axes, report, roughly=True))
    known = np.concatenate([examples.rows for episode_set in third for examples in episode_set])
    repeated = [
        # Simulated Chinese pairs are left out, because the model already parts such reports too readily.
        it._replace(weights=it.weights * weight * (episode_set.weight is None or it.rows[:, _CHINESE] == 0))
        for episode_set, own in zip(episode_sets, third, strict=True)
        for it in own
        if (weight := episode_set.last_round_weight)
    ]
    return _refined(fit(episode_sets, [second, third], axes, report), known, repeated, files, models)


def examples_of(
    episode_sets: Sequence[EpisodeSet], models: Models, policy: Svm | None, most: int = ROUND_ARTICLES
) -> list[list[Examples]]:
    """Run one round, and give each episode's examples, set by set. With no `policy`, the labels decide."""
    found: list[list[Examples]] = [[] for _ in episode_sets]
    for episode_set, own in zip(episode_sets, found, strict=True):
        for replay in episode_set.replays:
            with scratch_tables() as tables:
                oracle = EventOracle(replay.gold, tables, policy)
                articles = replay.run(tables, replace(models, same_event=oracle), most=most)
            if examples := oracle.examples():
                weight = np.clip(FULL_FILE / articles, *EPISODE_WEIGHTS) if articles > HANDFUL else 1
                own.append(examples._replace(weights=examples.weights * weight))
    return found


def fit(
    episode_sets: Sequence[EpisodeSet],
    rounds: Sequence[list[list[Examples]]],
    axes: Matrix,
    report: Report,
    roughly: bool = False,
) -> Svm:
    """Fit an SVM to the examples of some rounds, weighted by their sets."""
    weighed = []
    for episode_set, *by_round in zip(episode_sets, *rounds, strict=True):
        if episodes := [examples for some in by_round for examples in some]:
            rows, labels, weights = Examples.joined(episodes)
            weight = episode_set.weight or _file_weight(episode_set, float(labels @ weights) / len(rounds))
            weighed.append(Examples(rows, labels, weights * weight * np.where(labels, SAME_WEIGHT, 1)))
    return fitted(FEATURES, weighed, axes, report, roughly)


def _file_weight(episode_set: EpisodeSet, same: float) -> float:
    """The factor that brings `same`, the weight of a file's true pairs, to FILE_WEIGHT; less if it is small.

    A file with very few true pairs, such as a wire of notices, is left as it is.
    """
    wanted = FILE_WEIGHT * min(len(episode_set.replays[0].gold) / FULL_FILE, 1) ** 0.5
    return wanted / same if same >= wanted / 10 else 1


def _episode_sets(files: list[list[Episode]], analyser: Analyser, models: Models) -> Iterator[EpisodeSet]:
    """All the sets of episodes: each file's, and then the simulated. The weights were chosen on dev sets."""
    background = models.background

    def recorded(episodes: list[Episode]) -> list[Replay]:
        return [Replay.of(episode[:ROUND_ARTICLES], models) for episode in episodes]

    for episodes in files:
        replays = recorded(episodes + variants.reordered(episodes))
        # The last round's new examples teach refusing. The small files keep it from refusing true pairs too.
        yield EpisodeSet(replays, None, SMALL_FILE_WEIGHT if _is_small_file(replays[0]) else 0)
    yield EpisodeSet(recorded([variants.interleaved(files)]), 0.7)
    yield EpisodeSet(recorded(variants.look_alikes(files, background)), 2, last_round_weight=20)
    headed = [it for episodes in files for it in variants.headed(episodes, analyser)]
    yield EpisodeSet(recorded(headed), 2, last_round_weight=40)

    with_events = [episodes for episodes in files if all(row.event for row, _ in episodes[0])]
    # Only where stories are labelled too is a development sure to be an event of its own.
    with_stories = [episodes for episodes in with_events if any(row.story for row, _ in episodes[0])]
    others = [episodes for episodes in with_events if not any(row.story for row, _ in episodes[0])]
    echoes = [
        simulation.echoed(it, background)
        for episodes in with_stories
        for it in variants.whole_episodes(episodes)
    ]
    yield EpisodeSet(recorded([together for together, *_ in echoes]), 0.03)  # Many dense stories at once.
    yield EpisodeSet(recorded([story for _, *alone in echoes for story in alone]), 0.15)  # One large story.
    translated = [it for episodes in others for it in simulation.translated(episodes, background)]
    yield EpisodeSet(recorded(translated), 0.3)
    yield EpisodeSet(
        recorded(simulation.syndicated([episodes[0] for episodes in with_events], background)), 0.2
    )


def _is_small_file(plain: Replay) -> bool:
    """Whether a file's plain episode has few articles, in one language or two."""
    languages = {indexed.lang for _, indexed_articles, _ in plain.steps for indexed in indexed_articles}
    return len(plain.gold) <= variants.SMALL_FILE and len(languages) <= 2


def _refined(
    svm: Svm, known: Matrix, repeated: list[Examples], files: list[list[Episode]], models: Models
) -> Svm:
    """The last round: teach the SVM to part unrelated look-alikes in new forests, with the `repeated` pairs.

    Its scores for the `known` rows are kept. In the main fits, these pairs would make it too wary everywhere.
    """
    starts = [[episode[:FILE_START] for episode in variants.whole_episodes(episodes)] for episodes in files]
    handfuls = variants.look_alikes(starts, models.background)
    episodes = simulation.bursts(handfuls, models.background) + simulation.with_a_shared_name(handfuls[::2])
    episode_set = EpisodeSet([Replay.of(episode, models) for episode in episodes], 1)
    if not (found := examples_of([episode_set], models, svm)[0] + repeated):
        return svm
    from storyforest_models.svm import recipe  # It imports torch.

    some = np.random.default_rng(0).permutation(len(known))[:KNOWN_ROWS]
    return recipe.refine(svm, known[some], *Examples.joined(found))


def _centred(episode: Episode, background: Background) -> Matrix:
    return np.array([np.frombuffer(it.vector, "<f2") - background.centre(it.lang) for _, it in episode])
