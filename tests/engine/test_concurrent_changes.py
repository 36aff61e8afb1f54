"""Only a record that another process's commit has removed is worth reading again."""

from dataclasses import replace

import pytest

from storyforest.domain.errors import MissingRecord
from storyforest.views.reader import Reader


@pytest.fixture
def overtaken(fast, store, monkeypatch):
    """Runs a transaction whose first try calls `read`, and then finds that the head has moved."""

    def run(read):
        tries, head = [], store.head()

        def work(clusterer):
            tries.append(clusterer)
            if len(tries) == 1:
                monkeypatch.setattr(store, "head", lambda: replace(head, revision=head.revision + 1))
                read(clusterer.tables)
            return len(tries)

        return fast.engine(store).transact(work)

    return run


def test_a_record_that_vanishes_under_a_writer_makes_it_start_again(overtaken):
    assert overtaken(lambda tables: tables.events["event-1"]) == 2


def test_a_key_error_is_not_retried_even_then(overtaken):
    with pytest.raises(KeyError, match="typo"):
        overtaken(lambda _: {}["typo"])


def test_a_record_that_is_missing_though_nobody_committed_is_a_fault(fast, store):
    with pytest.raises(MissingRecord, match="event-1"):
        fast.engine(store).transact(lambda clusterer: clusterer.tables.events.many(["event-1"]))


def test_a_reader_does_not_hide_a_key_error(store, monkeypatch):
    monkeypatch.setattr(store, "get", lambda *_: {}["typo"])
    with pytest.raises(KeyError, match="typo"):
        Reader(store).story("story-1")
