"""Judges that note each question with its true answer, while the engine runs on a labelled stream."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from storyforest.domain.gist import spread
from storyforest.domain.group import Group
from storyforest.domain.ragged import firsts_of
from storyforest.domain.records import DAY
from storyforest.store.tables import Tables
from storyforest.training.labelled import Labelled
from storyforest_models.svm import Matrix, Svm

# Where only stories are labelled, two items of one story this far apart are taken for different events.
DIFFERENT_EVENT_GAP = 2 * DAY
MAX_STAKE = 16
OBVIOUS, OBVIOUS_KEPT = 0.01, 0.1
RASH_EVERY = 3

Shares = dict[str | None, float]


class Examples(NamedTuple):
    rows: Matrix
    labels: Matrix
    weights: Matrix

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass
class Teacher:
    """Answers as the pupil would, so that the next pupil learns from the clusters that mistakes lead to.

    With no pupil yet, it answers from the labels.
    """

    gold: dict[str, Labelled]  # By the article's id.
    tables: Tables
    pupil: Svm | None
    _questions: list[Examples] = field(default_factory=list)

    def examples(self) -> Examples | None:
        """The features, answers and weights of the questions that the labels can answer."""
        if not self._questions:
            return None
        rows, labels, weights = Examples.joined(self._questions)
        known = ~np.isnan(labels)
        return Examples(rows[known], labels[known], weights[known])


@dataclass
class EventTeacher(Teacher):
    # The first article of each event of some size, and the share that each label has of it.
    _known: dict[tuple[str, int], tuple[Labelled, Shares]] = field(default_factory=dict)

    def __call__(self, features: Matrix, group: Group, candidates: Sequence[Group]) -> Matrix:
        own, size = self._labels(group), group.signature.size
        answers = [self._answer(*own, *self._labels(candidate)) for candidate in candidates]
        # What a wrong answer costs in B-cubed grows with the harmonic mean of the sizes.
        stakes = [min(2 / (1 / size + 1 / it.signature.size), MAX_STAKE) for it in candidates]
        self._questions.append(
            Examples(features.astype(np.float32), np.array(answers, np.float64), np.array(stakes))
        )
        return self.pupil.probability(features) if self.pupil else np.array(list(map(bool, answers)), float)

    def examples(self) -> Examples | None:
        """Of the questions that the pupil finds obvious, a few stand for all."""
        if not ((found := super().examples()) and len(found.labels) and self.pupil):
            return found
        scores = np.concatenate(
            list(map(self.pupil.probability, np.array_split(found.rows, len(found.rows) // 1000 + 1)))
        )
        chances = np.where(np.abs(scores - found.labels) < OBVIOUS, OBVIOUS_KEPT, 1)
        kept = np.random.default_rng(len(scores)).random(len(scores)) < chances
        return Examples(found.rows[kept], found.labels[kept], (found.weights / chances)[kept])

    def _labels(self, group: Group) -> tuple[Labelled, Shares]:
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
class StoryTeacher(Teacher):
    """An event that has no story label counts as a story of its own."""

    _numbers: "count[int]" = field(default_factory=lambda: count(1))

    def __call__(self, features: Matrix, subjects: Sequence[str], candidates: Sequence[str]) -> Matrix:
        pairs = zip(map(self._commonest_group, subjects), map(self._commonest_group, candidates), strict=True)
        labels = np.array([one == other for one, other in pairs], np.float64)
        self._questions.append(Examples(features, labels, np.ones(len(labels))))
        if self.pupil:
            return self.pupil.probability(features)
        questions = np.split(labels, firsts_of(np.array(subjects))[1:])
        return np.concatenate(list(map(self._first_answers, questions)))

    def _first_answers(self, labels: Matrix) -> Matrix:
        """Some are wrong on purpose. Unrelated events then pile up, and the pupil learns to shun a heap."""
        is_rash = not labels.any() and next(self._numbers) % RASH_EVERY == 0
        return np.eye(len(labels))[0] if is_rash else labels

    def _commonest_group(self, id: str) -> str:
        is_event = id.startswith("event")
        ids = [id] if is_event else [node.event for node in spread(self.tables.stories[id].nodes, 15)]
        members = [member for event in self.tables.events.many(ids) for member in spread(event.sample, 5)]
        return Counter(self.gold[member.id].group for member in members).most_common(1)[0][0]
