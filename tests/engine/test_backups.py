"""Damage is never saved or restored, ids are never given twice, and deleted text does not linger."""

import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest
import redis

from storyforest.domain.errors import StoreError
from storyforest.engine import backups, migration
from storyforest.engine.engine import Engine
from storyforest.store.contract import ChangesExpired, Commit, StoreDamaged
from storyforest.store.tables import Tables
from storyforest.views.changes import Following, read_changes
from tests.commands import command
from tests.news import feed
from tests.stores import contents, kept, opened


@pytest.fixture(scope="module")
def add(fast):
    def add(location, messages, forest="default"):
        with opened(location, forest) as store:
            feed(Engine(store, fast.models), messages)

    return add


@pytest.fixture(scope="module")
def saved(tmp_path_factory, news, add):
    """A store of ten articles, and its backup."""
    folder = tmp_path_factory.mktemp("saved")
    add(folder / "news.db", news[:10])
    command("backup", folder / "backup.db", "--store", folder / "news.db")
    return folder


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def read(location, forest="default"):
    with opened(location, forest) as store:
        return contents(store)


def articles(location, forest="default"):
    return {key for kind, key in read(location, forest)[0] if kind == "original"}


def test_a_backup_that_is_cut_or_has_any_byte_changed_is_refused(empty, saved, tmp_path, news, add):
    add(empty, news[10:15])
    before, sound, bad = read(empty), (saved / "backup.db").read_bytes(), tmp_path / "bad.db"
    random = Random(1)
    places = [*range(0, 100, 3), *random.sample(range(100, 4096), 25), *random.sample(range(len(sound)), 25)]
    versions = [sound[:-cut] for cut in (1, 4096, 20_000)] + [flipped(sound, at) for at in places]
    for number, version in enumerate(versions):
        bad.write_bytes(version)
        with pytest.raises(StoreError):
            command("restore", bad, "--store", empty, "--replace")
        assert bad.read_bytes() == version, number
    bad.write_bytes(sound[:-1])
    for arguments in (("copy", bad, empty, "--replace"), ("check", "--store", bad)):
        with pytest.raises(StoreDamaged):
            command(*arguments)
    assert read(empty) == before


def test_an_old_backup_has_no_seal_and_is_checked_instead(tmp_path):
    bad, target = tmp_path / "bad.db", tmp_path / "target.db"
    bad.write_bytes(kept(1, "sqlite")[:-1])
    with pytest.raises(StoreDamaged, match="its end is missing"):
        command("restore", bad, "--store", target, "--replace")
    bad.write_bytes(kept(1, "sqlite"))
    with closing(sqlite3.connect(bad)) as db, db:
        db.execute("UPDATE records SET value = x'c1' WHERE kind = 'story' AND forest = 'fast'")
    with pytest.raises(StoreDamaged, match=r"'fast' .* is damaged"):
        command("restore", bad, "--store", target, "--replace")
    assert not target.exists()


def test_a_damaged_forest_is_not_backed_up_and_replaces_nothing(empty, saved, tmp_path, news, add):
    add(empty, news[:5])
    with opened(empty) as store:
        store.commit(Commit(store.head(), {"entry": {news[0].id: None}}))
    (shelf := tmp_path / "shelf").mkdir()
    with pytest.raises(StoreDamaged, match=r"'default' .* is damaged: .* No backup was made"):
        command("backup", shelf / "backup.db", "--store", empty)
    assert list(shelf.iterdir()) == []
    shutil.copy(saved / "news.db", shelf)
    with pytest.raises(StoreDamaged, match="Nothing was changed"):
        command("copy", empty, shelf / "news.db", "--replace")
    assert command("copy", empty, shelf / "evidence.db") == "default: copied\n"


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_backup_that_is_stopped_leaves_nothing_past_the_next(saved, tmp_path, number):
    def stopped():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
        backups.seal = lambda _: os.kill(os.getpid(), number)
        command("backup", tmp_path / "monday.db", "--store", saved / "news.db", status=128 + number)

    process = multiprocessing.get_context("fork").Process(target=stopped)
    process.start()
    process.join()
    assert len(list(tmp_path.iterdir())) == (number == signal.SIGKILL)
    with opened(saved / "news.db") as store:
        others = iter(["meanwhile.db"])

        def back_up_another(_):
            if name := next(others, None):
                command("backup", tmp_path / name, "--store", store.address)

        backups.back_up(store, tmp_path / "tuesday.db", None, back_up_another)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["meanwhile.db", "tuesday.db"]


def test_a_backup_is_restored_over_a_damaged_file(saved, tmp_path, news, add):
    add(tmp_path / "whole.db", news[:15])
    sound = (tmp_path / "whole.db").read_bytes()
    middle = len(sound) // 8192 * 4096
    damages = {
        "header": bytes(100) + sound[100:],
        "owner": flipped(sound, 68),
        "schema": sound.replace(b"revision INTEGER", b"rev\xffsion INTEGER"),
        "pages": sound[:middle] + b"\xff" * 40960 + sound[middle + 40960 :],
        "half": sound[:middle],
        "end": sound[:-1],
    }
    for name, damaged in damages.items():
        (target := tmp_path / f"{name}.db").write_bytes(damaged)
        with pytest.raises(StoreError):
            command("restore", saved / "backup.db", "--store", target)
        assert (
            command("restore", saved / "backup.db", "--store", target, "--replace") == "default: restored\n"
        )
        assert command("check", "--store", target) == "default: sound\n"
        assert articles(target) == {message.id for message in news[:10]}
        assert (tmp_path / f"{name}.db.damaged-1").read_bytes() == damaged
    assert not list(tmp_path.glob("*unfinished*"))


def test_the_sound_forests_of_a_damaged_file_are_kept(saved, tmp_path, news, add):
    add(target := tmp_path / "news.db", news[20:], "other")
    add(target, news[:15])
    with closing(sqlite3.connect(target)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'expiries'").fetchone()
    target.write_bytes(flipped(target.read_bytes(), (page - 1) * 4096))
    said = command("restore", saved / "backup.db", "--store", target, "--replace")
    assert said == "default: restored\nother: rescued from the damaged file\n"
    assert articles(target, "other") == {message.id for message in news[20:]}


def test_a_backup_is_restored_over_a_forest_that_cannot_be_upgraded(old, saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migration, "_upgrade", lambda store: Tables(store).events["event-999"])
        with pytest.raises(StoreDamaged, match="cannot be upgraded"):
            opened(old)
        assert command("restore", saved / "backup.db", "--store", old, "--replace") == "default: restored\n"
    assert command("check", "--store", old, "--forest", "default") == "default: sound\n"


def given(location, after):
    """The numbers and the ids that the forest has given since it stood at `after`, and its last number."""
    with opened(location) as store:
        changes = [json.loads(change.body) for change in store.log(0, 10_000)]
        topics = {
            it.id for some in store.records("topics") for week in some for it in Tables(store).topics[week]
        }
    names = {change.get(field) for change in changes for field in ("seq", "story", "event")}
    return (names | topics) - {None, ""} - after, changes[-1]["seq"]


def lose(location):
    if "://" in location:
        with redis.Redis.from_url(location) as client:
            client.flushall()
    else:
        Path(location).unlink()


@pytest.mark.parametrize("fate", ["sound", "lost", "unreadable", "clock set back"])
def test_after_a_restore_nothing_that_was_seen_is_given_again(empty, saved, news, add, fate, monkeypatch):
    kept_names, last_kept = given(saved / "news.db", set())
    command("copy", saved / "news.db", empty)
    add(empty, news[10:16])
    seen, cursor = given(empty, kept_names)
    now = time.time
    for turn, others in enumerate((news[16:23], news[23:]), 1):  # The same backup, twice.
        if fate == "lost":
            lose(empty)
        elif fate == "unreadable":
            with opened(empty) as store:
                store.commit(Commit(store.head(), {"state": {"": b"\xc1"}}))
        shift = -600 * turn if fate == "clock set back" else 0
        monkeypatch.setattr(time, "time", lambda shift=shift: now() + shift)
        command("restore", saved / "backup.db", "--store", empty, "--replace")
        with opened(empty) as store:
            assert read_changes(store, Following(), last_kept, 10).next_cursor == str(store.head().seq)
            add(empty, others)
            with pytest.raises(ChangesExpired, match="Start again"):
                read_changes(store, Following(), cursor, 10)
            with pytest.raises(ChangesExpired):
                store.changes(store.head().seq + 1, 10)
        new, cursor = given(empty, kept_names)
        assert {str(name)[:5] for name in new} > {"story", "event"} and not new & seen
        seen |= new
    assert command("check", "--store", empty) == "default: sound\n"


@pytest.mark.parametrize("way", ["copy", "as it is"])
def test_a_backup_that_becomes_a_store_in_another_way_resumes_too(saved, tmp_path, news, add, way):
    kept_names, _ = given(saved / "news.db", set())
    add(lost := shutil.copy(saved / "news.db", tmp_path / "lost.db"), news[10:20])
    target = tmp_path / "target.db"
    command("copy", saved / "backup.db", target) if way == "copy" else shutil.copy(
        saved / "backup.db", target
    )
    add(target, news[20:])
    assert not given(target, kept_names)[0] & given(lost, kept_names)[0]
    assert command("check", "--store", target) == "default: sound\n"


def test_what_is_deleted_before_or_during_a_backup_leaves_no_trace_in_it(empty, tmp_path, unchecked):
    texts = {f"{number}": b"forget me " * (number + 1) for number in range(200)}
    with opened(empty) as store, opened(empty) as writer:
        store.commit(Commit(store.head(), {"text": texts | {"kept": b"keep me"}}))

        def delete(count=1):
            if count:
                with suppress(StopIteration):
                    writer.commit(Commit(writer.head(), {"text": dict.fromkeys(next(due))}))

        due = iter([texts])
        if "://" not in empty:  # A file is read as it stood at the start.
            delete()
        backups.back_up(store, tmp_path / "backup.db", None, delete)
    content = (tmp_path / "backup.db").read_bytes()
    assert b"keep me" in content and b"forget me" not in content
