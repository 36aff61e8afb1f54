"""Random corrections and undos in random histories, on both stores."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from storyforest.domain.errors import BadCorrection
from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from storyforest.views.reader import Reader
from tests.engine.test_properties import erratic, history, some_correction
from tests.invariants import check_forest
from tests.news import export


@pytest.fixture
def models(fast):
    return replace(fast.models, same_event=erratic(4), same_story=erratic(8))


class Editor:
    def __init__(self, store, models, seed):
        self.store, self.engine, self.random = store, Engine(store, models), Random(seed)
        self.sent, self._ids = [], count()

    def send(self, body):
        """The correction's id, or None if it was refused."""
        message = Corrected(forest=self.store.forest, id=f"c{next(self._ids)}", body=body)
        with suppress(BadCorrection):
            self.engine.correct(message)
            self.sent.append(message)
            return message.id

    def correct(self):
        """Anything but a deletion, whose undo cannot bring the text back."""
        articles = list(Reader(self.store).all_articles())
        while True:
            body = some_correction(self.random, articles)
            if body["action"] != "delete_article" and (id := self.send(body)):
                return id

    def undo(self, id):
        return self.send({"action": "undo", "correction": id})


def as_readers_see_it(store):
    articles, trees = export(store)
    tables = Tables(store)
    groups = [*trees, *(event for tree in trees for event in tree.events)]
    return (
        {it.id: (it.event, it.story, it.duplicate_of) for it in articles},
        {it.id: (getattr(it, "parent", None), it.title, it.edited, it.source_count) for it in groups},
        {it.id: sorted(map(repr, tables.decisions(it.id))) for it in groups},
    )


@pytest.mark.parametrize("seed", range(3))
def test_corrections_and_their_undos_leave_all_as_it_was(connect, models, fast_sample, seed):
    editor = Editor(store := connect(), models, seed)
    for batch in history(fast_sample, seed)[:6]:
        editor.engine.apply(batch)
        editor.correct()  # This one stays.
        stack = [(as_readers_see_it(store), editor.correct()) for _ in range(3)]
        for before, id in reversed(stack):
            assert editor.undo(id)
            assert as_readers_see_it(store) == before
    check_forest(store)
    assert not list(check(store))


@pytest.mark.parametrize("seed", range(3))
def test_undos_in_any_order_amid_news_restarts_and_replays(connect, store, models, fast_sample, seed):
    editor, restarted = Editor(store.of(connect().forest), models, seed), connect()
    standing, batches = [], history(fast_sample, seed, revisions=seed == 0)[:7]
    for batch in batches:
        editor.engine.apply(batch)
        Engine(restarted, models).apply(batch)
        replayed = len(editor.sent)
        standing += [editor.correct() for _ in range(3)]
        for id in editor.random.sample(standing, 2):
            if editor.undo(id):
                standing.remove(id)
        for message in editor.sent[replayed:]:
            Engine(restarted, models).correct(message)
        check_forest(editor.store)
    assert as_readers_see_it(restarted) == as_readers_see_it(editor.store)

    head, engine = restarted.head(), Engine(restarted, models)
    engine.apply([message for batch in batches for message in batch])
    for message in editor.sent:
        engine.correct(message)
    assert restarted.head() == head and not list(check(restarted))

    assert all(editor.undo(id) for id in reversed(standing))
    assert not any(editor.store.records("constraint")) and not any(editor.store.records("trace"))
    check_forest(editor.store)
