import json
import time
from dataclasses import replace
from datetime import timedelta
from itertools import islice

import pytest

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.corrections import Rename
from storyforest.domain.messages import Analysed, Corrected
from storyforest.domain.records import DAY
from storyforest.engine import retention
from storyforest.engine.engine import Engine
from storyforest.store.contract import ChangesExpired
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from tests.commands import command
from tests.engine.test_properties import erratic, history
from tests.invariants import check_forest
from tests.news import NOW, export, feed
from tests.stores import contents, opened


@pytest.fixture
def engine(connect, pipeline, monkeypatch):
    monkeypatch.setattr(retention, "ARTICLES_A_COMMIT", 7)
    return Engine(connect(), replace(pipeline.models, same_event=erratic(2.5), same_story=erratic(6)))


def expire(engine, days, **more):
    return retention.expire(engine, days, **{"now": NOW.timestamp()} | more)


def on_time(batches):
    """As if each article had been received when it was published."""

    def moved(body):
        received = ReceivedArticle(article=body.article, received_at=body.moment)
        return Analysed.of(received, body.analysis)

    return [[moved(message.body) for message in batch] for batch in batches]


@pytest.mark.parametrize(("seed", "days"), [(1, 2), (2, 100)])
def test_the_old_go_in_small_steps_and_the_rest_stay(engine, sample, seed, days):
    batches = on_time(history(sample, seed))
    for batch in batches[:-2]:
        engine.apply(batch)
    before, _ = export(engine.store)
    kept = {article.id for article in before if article.published_at >= NOW - timedelta(days=days)}
    steps = list(expire(engine, days))
    assert sum(steps) == len(before) - len(kept) > 7 == max(steps)
    assert {article.id for article in export(engine.store)[0]} == kept
    tables = Tables(engine.store)
    records = contents(engine.store)[0]
    first_day = int(NOW.timestamp()) // DAY - days
    for kind, key in records:
        if kind in ("day", "page"):
            assert int(key.split("/")[0]) >= first_day
        if kind in ("topics", "schedule"):
            assert int(key) >= first_day // 7
        if kind == "successor":
            assert {("event", tables.resolve(key)), ("story", tables.resolve(key))} & records.keys()
    head = engine.store.head()
    assert sum(expire(engine, days)) == 0 and engine.store.head() == head
    for batch in batches[-2:]:
        engine.apply(batch)
    check_forest(engine.store)
    assert list(check(engine.store)) == []


def test_an_archive_is_kept_from_its_receipt_and_read_once(engine, sample, monkeypatch):
    feed(engine, sample)
    before, read, get = contents(engine.store), [], engine.store.get

    def counting(kind, keys):
        read.extend(keys if kind == "original" else ())
        return get(kind, keys)

    monkeypatch.setattr(engine.store, "get", counting)
    assert sum(expire(engine, 2, now=NOW.timestamp() + 2 * DAY)) == 0
    assert len(read) < 2 * len(sample) and contents(engine.store) == before
    assert sum(expire(engine, 2, now=NOW.timestamp() + 3 * DAY)) == len(sample)


def test_old_articles_may_arrive_between_its_steps(engine, sample):
    batches = on_time(history(sample, 3))
    half = len(batches) // 2
    feed(engine, [message for batch in batches[:half] for message in batch])
    steps = expire(engine, 2)
    for batch in batches[half:]:
        list(islice(steps, 2))
        engine.apply(batch)
    list(steps)
    check_forest(engine.store)
    assert list(check(engine.store)) == []


def test_when_all_has_expired_only_counters_and_tombstones_are_left(engine, sample):
    for batch in history(sample, 4):
        engine.apply(batch)
    story = export(engine.store)[1][0].id
    engine.correct(Corrected.of(engine.store.forest, Rename(action="rename", id=story, title="Renamed")))
    assert {"successor", "correction"} <= {kind for kind, _ in contents(engine.store)[0]}
    list(expire(engine, 1, now=max(time.time(), NOW.timestamp()) + 9 * DAY))
    records, rows, log, _, seq = contents(engine.store)
    assert {kind for kind, _ in records} == {"state", "original"}
    originals = Tables(engine.store).articles.many(key for kind, key in records if kind == "original")
    assert all(original.received.article.withdrawn for original in originals)
    assert rows == set() and [change.seq for change in log] == [seq]
    assert list(check(engine.store)) == []


def test_the_log_keeps_what_is_recent_or_not_yet_relayed(engine, sample):
    feed(engine, sample)
    engine.mark_relayed(20)
    list(expire(engine, 1, now=time.time()))
    assert engine.store.first_seq() == 1
    list(expire(engine, 1, now=time.time() + 9 * DAY, relaying=True))
    assert json.loads(engine.store.changes(20, 1)[0])["seq"] == 21
    with pytest.raises(ChangesExpired):
        engine.store.changes(19, 1)


def test_the_command_keeps_recent_news_and_other_forests(tmp_path, pipeline, sample):
    body = sample[0].body
    today = NOW.fromtimestamp(time.time(), NOW.tzinfo)
    article = body.article.model_copy(update={"id": "today", "published_at": today})
    recent = Analysed.of(ReceivedArticle(article=article, received_at=today), body.analysis)
    with opened(tmp_path / "news.db") as store:
        for name in ("desk", "archive"):
            feed(Engine(store.of(name), pipeline.models), [*sample, recent])
        said = command("expire", "--keep-days", 30, "--store", store.address, "--forest", "desk")
        assert said == f"desk: {len(sample)} removed\n"
        assert [article.id for article in export(store.of("desk"))[0]] == ["today"]
        assert len(export(store.of("archive"))[0]) == len(sample) + 1
        command("expire", "--store", store.address, status=2)
