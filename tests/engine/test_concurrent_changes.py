"""A failure is worth another try only if another process has committed meanwhile."""

from dataclasses import replace
from itertools import count
from random import Random

import pytest

from storyforest.domain.errors import MissingRecord
from storyforest.views.reader import Reader
from tests.invariants import check_forest
from tests.news import export
from tests.stores import opened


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


def test_a_real_fault_is_not_hidden_by_that(fast, redis_url):
    with opened(redis_url, "faulty") as store:
        commits = [store.claim]

        def work(_):
            if commits:
                commits.pop()()
            return {}["typo"]

        with pytest.raises(KeyError, match="typo"):
            fast.engine(store).transact(work)


@pytest.mark.parametrize("seed", range(6))
def test_two_writers_on_redis_store_everything_wherever_one_overtakes_the_other(fast, news, redis_url, seed):
    random, forest = Random(seed), f"overtaken {seed}"
    rest = random.sample(news[8:], len(news) - 8)
    with opened(redis_url, forest) as store, opened(redis_url, forest) as others:
        engine, get, reads = fast.engine(store), store.get, count(-random.randrange(25))
        engine.apply(news[:8])

        def overtaken_get(*arguments):
            if next(reads) == 0:
                fast.engine(others).apply(rest[10:])
            return get(*arguments)

        store.get = overtaken_get
        engine.apply(rest[:14])
        assert next(reads) > 0
        assert sorted(article.id for article in export(others)[0]) == sorted(it.id for it in news)
        check_forest(others)


def test_a_record_that_is_missing_though_nobody_committed_is_a_fault(fast, store):
    with pytest.raises(MissingRecord, match="event-1"):
        fast.engine(store).transact(lambda clusterer: clusterer.tables.events.many(["event-1"]))


def test_a_reader_does_not_hide_a_key_error(store, monkeypatch):
    monkeypatch.setattr(store, "get", lambda *_: {}["typo"])
    with pytest.raises(KeyError, match="typo"):
        Reader(store).story("story-1")
