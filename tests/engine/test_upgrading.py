"""What surrounds `migration.upgrade_forest`. Here a step that marks each article stands in for it."""

import multiprocessing
import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from storyforest.domain.errors import StaleWriter, StoreError
from storyforest.engine import migration
from storyforest.engine.stores import open_store
from storyforest.store import redis_upgrade
from storyforest.store.contract import FORMAT_VERSION, Commit
from tests.commands import command
from tests.stores import kept, opened

FORESTS = ["deep", "fast", "standard"]


def marking(between=lambda store: None):
    def upgrade(store):
        for key in "abc":
            store.commit(Commit(store.head(), {"mark": {key: b"upgraded"}}))
            between(store)

    return upgrade


def marks(location):
    with opened(location) as store:
        return {name: store.of(name).get("mark", list("abc")) for name in store.forests()}


def stored_format(location):
    if "://" in location:
        with redis.Redis.from_url(location) as client:
            return int(client.get("storyforest:format"))
    with closing(sqlite3.connect(location)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


DONE = dict.fromkeys(FORESTS, [b"upgraded"] * 3)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_upgrade_that_is_killed_is_finished_by_the_next_opening(old, monkeypatch):
    def die(store):
        if store.forest == "fast":
            os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(migration, "upgrade_forest", marking(die))
    process = multiprocessing.get_context("fork").Process(target=open_store, args=(old, "default"))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    # SQLite has rolled back. Redis is marked with a format that the old release refuses.
    assert stored_format(old) == (-FORMAT_VERSION if "://" in old else 1)
    monkeypatch.setattr(migration, "upgrade_forest", marking())
    assert marks(old) == DONE and stored_format(old) == FORMAT_VERSION


def test_of_several_openings_one_upgrades_each_forest_and_the_others_wait(old, monkeypatch):
    steps = []
    monkeypatch.setattr(redis_upgrade, "LEASE_SECONDS", 60)
    monkeypatch.setattr(migration, "upgrade_forest", marking(lambda store: steps.append(store.forest)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(marks, [old] * 4)) == [DONE] * 4
    assert sorted(steps) == sorted(FORESTS * 3)


@pytest.mark.parametrize("empty", ["redis"], indirect=True)
def test_an_upgrader_that_was_paused_and_overtaken_writes_no_more(old, monkeypatch):
    refused = threading.Event()

    def pause(store):
        monkeypatch.setattr(migration, "upgrade_forest", marking())
        store.put_note(f"upgrade/{store.forest}", None)
        assert marks(old) == DONE
        with pytest.raises(StaleWriter):
            store.commit(Commit(store.head(), {"mark": {"a": b"late"}}))
        refused.set()

    monkeypatch.setattr(migration, "upgrade_forest", marking(pause))
    assert marks(old) == DONE and refused.is_set()


def test_a_running_process_of_the_old_release_can_no_longer_read_a_head(old):
    """It reads the head before each claim and each commit, in these ways."""
    with redis.Redis.from_url(old) if "://" in old else closing(sqlite3.connect(old)) as client:

        def read_head():
            if "://" in old:
                return client.hgetall("storyforest:fast:head")
            return client.execute("SELECT revision, epoch, seq FROM heads").fetchall()

        assert read_head()
        open_store(old, "default").close()
        with pytest.raises((redis.ResponseError, sqlite3.OperationalError)):
            read_head()


@pytest.mark.parametrize("empty", ["redis"], indirect=True)
def test_a_forest_that_the_old_release_begins_afterwards_is_upgraded_too(old, monkeypatch):
    monkeypatch.setattr(migration, "upgrade_forest", marking())
    with opened(old, "late") as store, redis.Redis.from_url(old) as client:
        client.hset("storyforest:late:head", mapping={"revision": 1, "epoch": 0, "seq": 0})
        assert store.head().revision == 4 and store.get("mark", ["c"]) == [b"upgraded"]


def test_an_old_backup_is_checked_and_restored_and_left_as_it_is(empty, tmp_path, monkeypatch):
    (shelf := tmp_path / "shelf").mkdir()
    (backup := shelf / "backup.db").write_bytes(kept(1, "sqlite"))
    with closing(sqlite3.connect(backup)) as db:
        db.execute("PRAGMA journal_mode = DELETE")  # As `backup` left it.
    before = backup.read_bytes()
    assert command("restore", backup, "--store", empty) == "".join(f"{name}: restored\n" for name in FORESTS)
    assert command("check", "--store", backup) == command("check", "--store", empty)
    assert backup.read_bytes() == before and list(shelf.iterdir()) == [backup]
    backup.chmod(0o444)
    shelf.chmod(0o555)
    try:
        command("copy", backup, tmp_path / "other.db")
        monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
        with opened(backup, "fast") as store:
            assert store.head().revision
            with pytest.raises(StoreError, match="readonly"):
                store.commit(Commit(store.head()))
        assert backup.read_bytes() == before
    finally:
        shelf.chmod(0o755)
