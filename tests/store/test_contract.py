"""One suite for both stores."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from storyforest.errors import StaleWriter, StoreError
from storyforest.store import open_store
from storyforest.store.base import Commit, Head
from tests.services import free_port


def commit(head, records=(), members=(), changes=()):
    made = Commit(head, {"kind": dict(records)}, changes=list(changes))
    made.indexes["index"].update(members)
    return made


def contents(store):
    return store.head(), store.get("kind", ["a", "b"]), store.members("index", "", 10), store.changes(0, 10)


def test_a_commit_writes_records_indexes_and_log_together(connect):
    store = connect()
    assert contents(store) == (Head(), [None, None], [], [])
    head = store.commit(commit(Head(), {"a": b"1", "b": b"2"}, {"x": True, "y": True}, [b"one", b"two"]))
    store.commit(commit(head, {"a": None, "b": b"\0"}, {"x": False}, [b"three"]))
    assert contents(connect()) == (Head(2, 0, 3), [None, b"\0"], ["y"], [b"one", b"two", b"three"])
    assert store.changes(1, 1) == [b"two"]


@pytest.mark.parametrize("rival", ["commits", "claims"])
def test_a_stale_commit_is_refused_whole(connect, rival):
    store, other = connect(), connect()
    head = store.head()
    if rival == "commits":
        other.commit(commit(head))
    else:
        assert other.claim() == 1
    before = contents(store)
    with pytest.raises(StaleWriter):
        store.commit(commit(head, {"a": b"1"}, {"x": True}, [b"one"]))
    assert contents(store) == before


def test_racing_writers_lose_no_update(connect, location):
    forest = connect().forest

    def add_twenty(_):
        with closing(open_store(location, forest)) as store:
            added = 0
            while added < 20:
                head = store.head()
                count = int(store.get("kind", ["a"])[0] or 0)
                try:
                    store.commit(commit(head, {"a": b"%d" % (count + 1)}))
                    added += 1
                except StaleWriter:
                    continue

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_twenty, range(4)))
    assert connect().get("kind", ["a"]) == [b"80"]


def test_any_text_is_a_key_and_members_sort_by_their_bytes(connect):
    store = connect()
    keys = [
        "a b",
        "a\0b",
        "'; DROP TABLE records",
        "新闻",
        "🙂",
        "Z",
        "+",
        "-",
        "10",
        "9",
        *map(str, range(100, 1300)),
    ]
    store.commit(commit(Head(), {key: key.encode() for key in keys}, dict.fromkeys(keys, True)))
    assert store.get("kind", keys) == [key.encode() for key in keys]
    assert [member for page in store.scan("index", 7) for member in page] == sorted(keys, key=str.encode)


def test_forests_are_independent(connect):
    store = connect()
    store.commit(commit(Head(), {"a": b"1"}, {"x": True}, [b"one"]))
    assert contents(connect(store.forest + ":records")) == (Head(), [None, None], [], [])


def test_a_failure_half_way_through_an_sqlite_commit_leaves_nothing(store):
    with pytest.raises(StoreError):
        store.commit(commit(Head(), {"a": b"1"}, changes=[object()]))
    assert contents(store) == (Head(), [None, None], [], [])


def test_a_newer_sqlite_format_is_refused(tmp_path):
    path = str(tmp_path / "news.db")
    open_store(path, "default").close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="store format 99"):
        open_store(path, "default")


def test_a_newer_redis_format_is_refused(redis_url):
    with redis.Redis.from_url(f"{redis_url}/1") as client:
        client.set("storyforest:format", 99)
    with pytest.raises(StoreError, match="store format 99"):
        open_store(f"{redis_url}/1", "default")


def test_other_files_are_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE mine (x)")
    (tmp_path / "news.jsonl").write_text("{}\n" * 100)
    for name, cause in (("other.db", "another program's database"), ("news.jsonl", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreError, match=cause):
            open_store(str(tmp_path / name), "default")
        assert (tmp_path / name).read_bytes() == before


def test_an_absent_redis_is_reported_without_its_password():
    with pytest.raises(StoreError, match="Redis cannot be used") as raised:
        open_store(f"redis://:hunter2@127.0.0.1:{free_port()}", "default")
    assert "hunter2" not in str(raised.value)
