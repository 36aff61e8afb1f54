import sqlite3
from contextlib import closing, nullcontext
from random import Random

import pytest

from storyforest.domain.errors import StaleWriter, StoreError
from storyforest.engine import backups
from storyforest.engine.engine import Engine
from storyforest.store import copies
from storyforest.store.contract import Commit, Head, StoreAway, making_room
from tests.commands import command
from tests.news import export, feed
from tests.stores import contents, opened


def resumed_from(source, restored):
    """Whether one holds what the other does, but for its counters and the change that marks the restore."""
    (records, rows, log, *_), (same_records, same_rows, longer_log, *_) = contents(source), contents(restored)
    counters = {("state", ""): None}
    return (records | counters, rows, log) == (same_records | counters, same_rows, longer_log[:-1])


def scribble(store, random, count):
    """A commit that adds, changes and deletes records and rows at random."""
    commit = Commit(store.head(), changes=[random.randbytes(4)])
    for _ in range(count):
        name, key = f"name {random.randrange(3)}", str(random.randrange(1500))
        commit.records.setdefault(name, {})[key] = random.choice((None, random.randbytes(80), b""))
        commit.indexes[random.choice((name, f"word:{key}"))][key] = random.random() < 0.7
    store.commit(commit)


def grouping(store):
    """The articles of each event of each story, whatever their ids."""
    stories = {}
    for article in export(store)[0]:
        stories.setdefault(article.story, {}).setdefault(article.event, []).append(article.id)
    return sorted(sorted(events.values()) for events in stories.values())


def test_forests_survive_the_round_trip_and_carry_on_alike(tmp_path, own_redis, pipeline, sample):
    url, backup, last = own_redis[0], tmp_path / "backup", tmp_path / "last.db"
    with opened(tmp_path / "news.db") as first, opened(url) as middle:
        for name in ("default", "财经 *:"):
            feed(Engine(first.of(name), pipeline.models), sample[:50], 10)
        first.trim(5)
        first.put_note("cursor", b"7")
        first.put_note("lease", b"mine", 500)
        assert command("copy", first.address, url) == "default: copied\n财经 *:: copied\n"
        command("backup", backup, "--store", url)
        saved = backup.read_bytes()
        command("restore", backup, "--store", last)
        assert backup.read_bytes() == saved and [path.name for path in tmp_path.glob("backup*")] == ["backup"]
        with opened(last) as restored:
            for name in first.forests():
                assert contents(first.of(name)) == contents(middle.of(name))
                assert resumed_from(first.of(name), restored.of(name))
            assert restored.notes("") == {"cursor": b"7", "lease": b"mine"}
            assert restored.note_lives() == {"lease": pytest.approx(400, abs=102)}
            for store in (first, middle, restored):
                feed(Engine(store, pipeline.models), sample[50:])
            assert export(first) == export(middle)
            assert grouping(first) == grouping(restored)
    assert command("check", "--store", url) == "default: sound\n财经 *:: sound\n"


@pytest.mark.parametrize("manner", [nullcontext, making_room])
def test_a_copy_made_beside_a_writer_is_the_forest_after_one_commit(empty, tmp_path, manner, unchecked):
    def history(store):
        random = Random(1)
        scribble(store, random, 3000)
        while True:
            yield
            scribble(store, random, 40)

    with opened(empty) as source, opened(empty) as writer, opened(":memory:") as again:
        writes = history(writer)
        next(writes)
        budget = iter(range(30))

        def write(_):
            if next(budget, None) is not None:
                with manner():
                    next(writes)

        backups.back_up(source, tmp_path / "backup", None, write)
        assert writer.head().revision > 10
        with opened(tmp_path / "backup") as saved:
            replay = history(again)
            for _ in range(saved.head().revision):
                next(replay)
            got, wanted = contents(saved), contents(again)
            assert got[:2] == wanted[:2] and got[3:] == wanted[3:]
            assert [change.body for change in got[2]] == [change.body for change in wanted[2]]


def test_a_copy_that_loses_its_journal_fails_and_leaves_no_file(own_redis, tmp_path):
    url, client = own_redis
    with opened(url) as source:
        scribble(source, Random(1), 100)
        with pytest.raises(StoreError, match="lost track"):
            backups.back_up(
                source, tmp_path / "b", None, lambda _: client.delete("storyforest:default:copying")
            )
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_overwritten_unless_asked(empty, tmp_path, unchecked):
    backup = tmp_path / "backup"
    with opened(tmp_path / "news.db") as source, opened(empty) as target:
        for store in (source, source.of("another")):
            scribble(store, Random(1), 100)
        command("backup", backup, "--store", source.address)
        with pytest.raises(StoreError, match="overwrites nothing"):
            command("backup", backup, "--store", source.address)
        scribble(target, Random(2), 100)
        before = contents(target)
        with pytest.raises(StoreError, match="already has 'default', and nothing was copied"):
            command("restore", backup, "--store", empty)
        assert target.forests() == ["default"] and contents(target) == before
        with pytest.raises(StoreError, match="the same store"):
            command("copy", empty, empty + "/0" if "://" in empty else empty, "--replace")
        target.claim()
        owned = target.head()
        assert command("restore", backup, "--store", empty, "--replace", "--forest", "default")
        assert target.forests() == ["default"] and resumed_from(source, target)
        with pytest.raises(StaleWriter):
            target.commit(Commit(owned))


@pytest.mark.parametrize("replacing", [False, True])
def test_a_restore_that_fails_leaves_no_part_to_be_taken_for_the_whole(empty, store, replacing):
    def fail(_):
        if "://" in empty:
            with pytest.raises(StoreAway, match="unfinished"):
                opened(empty)
        raise KeyboardInterrupt

    scribble(store, Random(1), 100)
    with opened(empty) as target:
        if replacing:
            scribble(target, Random(2), 100)
        before = contents(target)
        with pytest.raises(KeyboardInterrupt):
            copies.copy(store, target, None, replacing, fail)
        if replacing and "://" in empty:
            with pytest.raises(StoreAway, match="run it again with --replace"):
                target.head()
        else:
            assert contents(target) == before
        copies.copy(store, target, None, replacing)
        assert resumed_from(store, target) if replacing else contents(target) == contents(store)


def test_a_bad_backup_is_refused_by_name(tmp_path, unchecked):
    backup, target = tmp_path / "backup", tmp_path / "target.db"
    with opened(tmp_path / "news.db") as source:
        scribble(source, Random(1), 3000)
        command("backup", backup, "--store", source.address)
        with pytest.raises(StoreError, match="cannot be written: No such file"):
            command("backup", tmp_path / "absent" / "backup", "--store", source.address)
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-20_000])
    with pytest.raises(StoreError, match="has no forest 'other'"):
        command("restore", backup, "--store", target, "--forest", "other")
    with closing(sqlite3.connect(backup)) as db:
        db.execute("PRAGMA user_version = 99")
    for name, cause in (("cut", "malformed"), ("backup", "store format 99"), ("absent", "There is no")):
        with pytest.raises(StoreError, match=cause):
            command("restore", tmp_path / name, "--store", target)
    with opened(target) as store:
        assert store.head() == Head()
