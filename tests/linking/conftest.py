from dataclasses import replace
from datetime import timedelta
from random import Random

import numpy as np
import pytest

from storyforest.engine.engine import Engine
from storyforest.store.integrity import check
from storyforest.views.reader import Reader
from tests.news import NOW, analyse
from tests.synthetic import WORDS


class Newsroom:
    """Invented reports of happenings that are named by a letter, judged by that letter alone.

    A report's id is its letter and a number. `same` holds the pairs of letters that are taken for one.
    """

    def __init__(self, store, pipeline):
        self.store, self.reader, self.pipeline = store, Reader(store), pipeline
        self.same = set()
        self.questions = 0
        self._random, self._written = Random(0), 0
        self.engine = Engine(store, replace(pipeline.models, same_event=self._judge))

    def write(self, letter, count=1, **fields):
        rows, vocabulary = [], WORDS[ord(letter) * 20 :][:20]
        for _ in range(count):
            self._written += 1
            title = " ".join(self._random.sample(vocabulary, 7))
            moment = NOW - timedelta(days=2) + timedelta(seconds=self._written)
            row = {"id": f"{letter}{self._written}", "title": title, "published_at": moment.isoformat()}
            rows.append(row | {"source": f"paper {self._written}"} | fields)
        return rows

    def add(self, rows):
        self._tables = self.engine.transact(
            lambda clusterer: clusterer.tables
        )  # The one that the engine keeps.
        self.engine.apply(analyse(self.pipeline, rows))
        return rows

    def events(self):
        """The letters of each event's reports."""
        assert not list(check(self.store))
        events = [event for tree in self.reader.all_trees() for event in tree.events]
        return {event.id: "".join(sorted(id[0] for id in event.articles)) for event in events}

    def _judge(self, features, group, candidates):
        self.questions += 1
        pairs = [{self._letter(group), self._letter(candidate)} for candidate in candidates]
        return np.array(
            [0.9 if len(pair) == 1 or "".join(sorted(pair)) in self.same else 0.1 for pair in pairs]
        )

    def _letter(self, group):
        letters = [it.id[0] for it in group.members or self._tables.events[group.id].sampled_originals]
        return max(sorted(letters), key=letters.count)


@pytest.fixture
def newsroom(store, fast):
    return Newsroom(store, fast)
