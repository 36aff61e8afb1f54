"""Oracles: judges that take an SVM's place in a linker, and record each comparison with its true answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import sqrt
from random import Random
from typing import NamedTuple

import numpy as np

from storyforest.domain.gist import spread
from storyforest.domain.group import ArticleGroup, EventGroup
from storyforest.domain.records import DAY
from storyforest.store.tables import Tables
from storyforest.training.labelled import Labelled
from storyforest_models import ModelError
from storyforest_models.svm import Matrix, Svm

# Where only stories are labelled, two items of one story this far apart are taken for different events.
DIFFERENT_EVENT_GAP = 2 * DAY
MAX_STAKE, MAX_STORY_STAKE = 16, 6
SAME_LABELS = 0.6  # The cosine of their labels from which two groups of events are one story.
REFUSED, RASH = 0.3, 0.2  # The shares of deliberate mistakes in the first round of stories.
OBVIOUS, OBVIOUS_KEPT = 0.01, 0.1

Report = Callable[[str], None]
Shares = dict[str | None, float]


class Examples(NamedTuple):
    """Rows of features, each with its label (1 if the pair belongs together) and its weight."""

    rows: Matrix
    labels: Matrix
    weights: Matrix

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def thinned(self, policy: Svm) -> "Examples":
        """Keep only some of the examples that the model finds obvious, and raise their weights."""
        parts = np.array_split(self.rows, len(self.rows) // 1000 + 1)
        scores = np.concatenate(list(map(policy.probability, parts)))
        chances = np.where(np.abs(scores - self.labels) < OBVIOUS, OBVIOUS_KEPT, 1)
        kept = np.random.default_rng(len(scores)).random(len(scores)) < chances
        return Examples(self.rows[kept], self.labels[kept], (self.weights / chances)[kept])


@dataclass
class Oracle:
    """Records the linker's comparisons, and answers them with `policy`, the last round's model.

    So the next model learns from the clusters that real mistakes lead to.

    In the first round there is no policy, and it answers from the labels.
    """

    gold: dict[str, Labelled]  # By the article's id.
    tables: Tables
    policy: Svm | None
    _questions: list[Examples] = field(default_factory=list)

    def examples(self) -> Examples | None:
        """The features, answers and weights of the questions that the labels can answer."""
        if not self._questions:
            return None
        rows, labels, weights = Examples.joined(self._questions)
        known = ~np.isnan(labels)
        found = Examples(rows[known], labels[known], weights[known])
        return found.thinned(self.policy) if self.policy and len(found.labels) else found


@dataclass
class EventOracle(Oracle):
    """The oracle for the same-event SVM."""

    # The first article of each event of some size, and the share that each label has of it.
    _known: dict[tuple[str, int], tuple[Labelled, Shares]] = field(default_factory=dict)

    def __call__(self, features: Matrix, group: ArticleGroup, candidates: Sequence[ArticleGroup]) -> Matrix:
        own, size = self._labels(group), group.signature.size
        answers = [self._answer(*own, *self._labels(candidate)) for candidate in candidates]
        # What a wrong answer costs in B-cubed grows with the harmonic mean of the sizes.
        stakes = [min(2 / (1 / size + 1 / it.signature.size), MAX_STAKE) for it in candidates]
        self._questions.append(
            Examples(features.astype(np.float32), np.array(answers, np.float64), np.array(stakes))
        )
        return self.policy.probability(features) if self.policy else np.array(list(map(bool, answers)), float)

    def _labels(self, group: ArticleGroup) -> tuple[Labelled, Shares]:
        key = group.id, group.signature.time_sum
        if group.members or key not in self._known:
            rows = [self.gold[member.id] for member in group.members or self.tables.events[group.id].sample]
            shares = {label: it / len(rows) for label, it in Counter(row.event for row in rows).items()}
            self._known[key] = rows[0], shares
        return self._known[key]

    def _answer(self, one: Labelled, ones: Shares, other: Labelled, others: Shares) -> bool | None:
        """Two groups are the same when most pairs across them are."""
        if one.event and other.event:
            return sum(share * others.get(label, 0) for label, share in ones.items()) > 1 / 2
        if not (one.story and other.story):
            return None
        apart = abs(one.received.time - other.received.time) >= DIFFERENT_EVENT_GAP
        return False if one.story != other.story or apart else None


@dataclass
class StoryOracle(Oracle):
    """The oracle for the same-story SVM. An event that has no story label counts as a story of its own."""

    _random: Random = field(default_factory=lambda: Random(0))
    _known: dict[tuple[str, str, int, int], dict[str, float]] = field(default_factory=dict)

    def __call__(self, features: Matrix, group: EventGroup, candidates: Sequence[EventGroup]) -> Matrix:
        own = self._shares(group)
        answers = [
            sum(own.get(k, 0) * v for k, v in self._shares(it).items()) > SAME_LABELS for it in candidates
        ]
        stakes = [min(sqrt(2 / (1 / group.articles + 1 / it.articles)), MAX_STORY_STAKE) for it in candidates]
        self._questions.append(
            Examples(features.astype(np.float32), np.array(answers, float), np.array(stakes))
        )
        return self.policy.probability(features) if self.policy else self._with_mistakes(answers)

    def _with_mistakes(self, answers: list[bool]) -> Matrix:
        """Make some answers wrong on purpose, so that the model also meets mixed and broken stories."""
        scores: Matrix = np.array(answers, float) * (self._random.random() > REFUSED)
        if not any(answers) and self._random.random() < RASH:
            scores[0] = 1  # The most alike.
        return scores

    def _shares(self, group: EventGroup) -> dict[str, float]:
        """How much each label has of the group's articles, as a vector of length 1."""
        key = group.nodes[0].event, group.nodes[-1].event, len(group.nodes), group.articles
        if key not in self._known:
            self._known[key] = self._count(group)
        return self._known[key]

    def _count(self, group: EventGroup) -> dict[str, float]:
        counts: defaultdict[str, float] = defaultdict(float)
        for event in self.tables.events.many(node.event for node in spread(group.nodes, 16)):
            for member in (some := spread(event.sample, 4)):
                counts[self.gold[member.id].group] += event.articles / len(some)
        length = sqrt(sum(count**2 for count in counts.values()))
        return {label: count / length for label, count in counts.items()}


def fitted(
    features: Sequence[str], found: Sequence[Examples], axes: Matrix, report: Report, roughly: bool
) -> Svm:
    """Fit an SVM to the examples. `roughly` makes fewer passes, for an early round."""
    if not found:
        raise ModelError("No two articles are near enough to be compared, so there is nothing to learn.")
    from storyforest_models.svm import recipe  # It imports torch.

    examples = Examples.joined(found)
    report(f"Fitting {len(examples.labels):,} pairs, of which {examples.labels.sum():,.0f} belong together.")
    return recipe.fit(features, *examples, axes, roughly)
