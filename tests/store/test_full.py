"""A store that has no room refuses a batch whole, and can still be read, saved and emptied."""

import resource
import shutil
import time
from contextlib import contextmanager, suppress

import pytest
import redis

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.messages import Analysed
from storyforest.engine import backups, retention
from storyforest.engine.engine import Engine
from storyforest.store import sqlite_file
from storyforest.store.contract import StoreAway, StoreFull
from storyforest.store.integrity import check
from tests.news import export, feed
from tests.services import redis_process
from tests.stores import contents, opened


@pytest.fixture(scope="module")
def sample(sample):
    """As if each article had been received when it was published, so that it can expire."""
    bodies = (message.body for message in sample)
    return [
        Analysed.of(ReceivedArticle(article=it.article, received_at=it.moment), it.analysis) for it in bodies
    ]


def fill(engine, messages, error=StoreFull):
    """Apply batches until one is refused. Returns how many articles went in."""
    for start in range(0, len(messages), 5):
        try:
            engine.apply(messages[start : start + 5])
        except error:
            return start
    pytest.fail("the store never filled")


def assert_holds_just(store, messages):
    assert {article.id for article in export(store)[0]} == {message.id for message in messages}
    assert list(check(store)) == []


def make_room(engine, sample):
    """Expires the first 30 articles or so."""
    return sum(retention.expire(engine, 1, now=sample[40].body.time))


def test_a_redis_that_fills_takes_no_part_of_a_batch(own_redis, pipeline, sample):
    url, client = own_redis
    with opened(url) as store:
        engine = Engine(store, pipeline.models)
        feed(engine, sample[:5])
        client.config_set("maxmemory", store.size().used + 200_000)
        stored = fill(engine, sample)
        assert_holds_just(store, sample[:stored])
        client.config_set("maxmemory", 0)
        feed(engine, sample)
        assert_holds_just(store, sample)


def test_a_full_redis_can_be_claimed_saved_and_emptied(own_redis, pipeline, sample, tmp_path):
    url, client = own_redis
    with opened(url) as store:
        engine = Engine(store, pipeline.models)
        feed(engine, sample[:70])
        client.config_set("maxmemory", 1000)
        assert store.size().limit == 1000
        with pytest.raises(StoreFull, match=r"^Redis at \S+ is full, and nothing was written. Raise"):
            engine.apply(sample[70:])
        engine.claim()
        assert store.put_note("alive", b"yes") and store.note("alive") == b"yes"
        backups.back_up(store, tmp_path / "backup", None)
        with opened(tmp_path / "backup") as saved:
            assert contents(saved) == contents(store)
            with pytest.raises(StoreFull):
                store.of("other").load(saved.dump(), replace=False)
            assert store.forests() == ["default"]
        removed = make_room(engine, sample)
        assert removed > 20
        assert_holds_just(store, sample[removed:70])


@pytest.mark.usefixtures("redis_url")
def test_a_redis_whose_disk_fills_comes_back_without_the_torn_batch(pipeline, sample):
    with (
        redis_process() as server,
        opened(server.address) as store,
        redis.Redis.from_url(server.address) as client,
    ):
        resource.prlimit(client.info()["process_id"], resource.RLIMIT_FSIZE, (400_000, 400_000))
        stored = fill(Engine(store, pipeline.models), sample, StoreAway)
        server.kill()
        server.start()
        for _ in range(600):  # It listens before it has loaded.
            with suppress(StoreAway):
                store.head()
                break
            time.sleep(0.1)
        assert stored
        assert_holds_just(store, sample[:stored])


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def pages_limited_to(count, store):
    store._file.run(f"PRAGMA max_page_count = {count}")
    yield
    store._file.run(f"PRAGMA max_page_count = {10**9}")


@pytest.mark.parametrize("limit", ["file", "pages"])
def test_a_file_that_cannot_grow_takes_no_part_of_a_batch(tmp_path, pipeline, sample, limit):
    with opened(tmp_path / "news.db") as store:
        engine = Engine(store, pipeline.models)
        with files_limited_to(1_000_000) if limit == "file" else pages_limited_to(120, store):
            stored = fill(engine, sample)
        assert stored
        assert_holds_just(store, sample[:stored])
        feed(engine, sample)
        assert_holds_just(store, sample)


def test_intake_stops_while_the_disk_has_room_to_delete(tmp_path, pipeline, sample, monkeypatch):
    with opened(tmp_path / "news.db") as store:
        engine = Engine(store, pipeline.models)
        feed(engine, sample[:70])
        nearly_full = shutil.disk_usage(tmp_path)._replace(free=sqlite_file.RESERVED_BYTES - 50_000)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
        with pytest.raises(StoreFull, match="is full, and nothing was written"):
            engine.apply(sample[70:])
        removed = make_room(engine, sample)
        engine.apply(sample[70:])
        assert_holds_just(store, sample[removed:])
