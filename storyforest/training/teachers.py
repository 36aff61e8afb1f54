"""Judges that note each question with its true answer, while the engine runs on a labelled stream."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import count

import numpy as np

from storyforest.profile import spread
from storyforest.ragged import firsts_of
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY
from storyforest.training.labelled import Labelled
from storyforest_models.svm import Matrix, Svm

# Where only stories are labelled, two items of one story this far apart are taken for different events.
DIFFERENT_EVENT_GAP = 2 * DAY
RASH_EVERY = 3


class Teacher(ABC):
    """Answers as the pupil would, so that the next pupil learns from the clusters that mistakes lead to.

    With no pupil yet, it answers from the labels.
    """

    def __init__(self, stream: Sequence[Labelled], ledger: Ledger, pupil: Svm | None) -> None:
        self._gold = {row.received.id: row for row in stream}
        self._ledger = ledger
        self._pupil = pupil
        self._questions = count(1)
        self.rows: list[Matrix] = []
        self.labels: list[Matrix] = []  # NaN where the labels do not say.

    def __call__(self, features: Matrix, subjects: Sequence[str], candidates: Sequence[str]) -> Matrix:
        labels = np.array(list(map(self._answer, subjects, candidates)), np.float64)
        self.rows.append(features)
        self.labels.append(labels)
        if self._pupil:
            return self._pupil.probability(features)
        questions = np.split(labels, firsts_of(np.array(subjects))[1:])
        return np.concatenate(list(map(self._first_answers, questions)))

    def _first_answers(self, labels: Matrix) -> Matrix:
        return np.nan_to_num(labels)

    @abstractmethod
    def _answer(self, subject: str, candidate: str) -> bool | None: ...


class EventTeacher(Teacher):
    def _answer(self, subject: str, candidate: str) -> bool | None:
        one, other = self._gold[subject], self._gold[candidate]
        if one.event and other.event:
            return one.event == other.event
        if not (one.story and other.story):
            return None
        apart = abs(one.received.time - other.received.time) >= DIFFERENT_EVENT_GAP
        return False if one.story != other.story or apart else None


class StoryTeacher(Teacher):
    """An event that has no story label counts as a story of its own."""

    def _first_answers(self, labels: Matrix) -> Matrix:
        """Some are wrong on purpose. Unrelated events then pile up, and the pupil learns to shun a heap."""
        is_rash = not labels.any() and next(self._questions) % RASH_EVERY == 0
        return np.eye(len(labels))[0] if is_rash else labels

    def _answer(self, subject: str, candidate: str) -> bool:
        return self._commonest_group(subject) == self._commonest_group(candidate)

    def _commonest_group(self, id: str) -> str:
        ids = (
            [id]
            if id.startswith("event")
            else [node.event for node in spread(self._ledger.stories[id].nodes, 15)]
        )
        members = [member for event in self._ledger.events.many(ids) for member in spread(event.members, 5)]
        return Counter(self._gold[member.id].group for member in members).most_common(1)[0][0]
