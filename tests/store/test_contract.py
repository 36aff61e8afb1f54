"""One suite for both stores."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from random import Random

import pytest
import redis

from storyforest.domain.errors import StaleWriter, StoreError
from storyforest.engine.stores import open_store
from storyforest.store.contract import ChangesExpired, Commit, Head, StoreAway, making_room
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
@pytest.mark.parametrize("manner", [nullcontext, making_room])
def test_a_stale_commit_is_refused_whole(connect, rival, manner):
    store, other = connect(), connect()
    head = store.head()
    if rival == "commits":
        other.commit(commit(head))
    else:
        assert other.claim() == 1
    before = contents(store)
    with pytest.raises(StaleWriter), manner():
        store.commit(commit(head, {"a": b"1"}, {"x": True}, [b"one"]))
    assert contents(store) == before


@pytest.mark.parametrize("shared", [False, True])
def test_racing_writers_lose_no_update(connect, shared):
    common = connect()

    def add_twenty(_):
        with nullcontext(common) if shared else closing(connect()) as store:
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


@pytest.mark.parametrize("manner", [nullcontext, making_room])
def test_any_text_is_a_key_and_members_sort_by_their_bytes(connect, manner):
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
        *map(str, range(100, 5300)),
    ]
    with manner():
        store.commit(commit(Head(), {key: key.encode() for key in keys}, dict.fromkeys(keys, True)))
    assert store.get("kind", keys) == [key.encode() for key in keys]
    assert [member for page in store.scan("index", 70) for member in page] == sorted(keys, key=str.encode)


def test_forests_are_independent(connect):
    store = connect()
    store.commit(commit(Head(), {"a": b"1"}, {"x": True}, [b"one"]))
    assert contents(connect(store.forest + ":records")) == (Head(), [None, None], [], [])


def test_seeking_finds_the_first_member_with_each_prefix(connect):
    store = connect()
    store.commit(commit(Head(), members=dict.fromkeys(["a 2", "a 1", "ab 1", "10 x", "新 🙂"], True)))
    found = store.seek("index", ["b", "a ", "ab", "aa", "1", "新 ", "", "🙂"])
    assert found == [None, "a 1", "ab 1", None, "10 x", "新 🙂", "10 x", None]
    assert store.seek("index", []) == []


def test_a_reader_does_not_wait_for_a_writers_turn(connect):
    store = connect()
    with ThreadPoolExecutor(1) as thread, store.writing():
        assert thread.submit(store.head).result(30) == Head()


def test_forests_are_listed_once_they_have_a_commit(connect):
    store = connect()
    other = store.of(store.forest + " 新:%")
    store.claim()
    other.commit(commit(Head(), {"a": b"1"}))
    assert other.forest in store.forests() and store.forest not in store.forests()
    assert connect(other.forest).get("kind", ["a"]) == [b"1"]


def test_size_grows_with_the_contents(connect):
    store = connect()
    before = store.size().used
    store.commit(commit(Head(), {"a": Random(1).randbytes(3_000_000)}))
    assert store.size().used > before + 2_000_000


def test_a_cursor_before_the_trimmed_log_has_expired(connect):
    store = connect()
    assert store.first_seq() == 1
    store.commit(commit(Head(), changes=[b"one", b"two", b"three"]))
    store.trim(3)
    assert (store.first_seq(), store.changes(2, 10), store.changes(3, 10)) == (3, [b"three"], [])
    assert store.log(0, 1)[0].time == pytest.approx(time.time(), abs=600)
    with pytest.raises(ChangesExpired, match="before number 3"):
        store.changes(1, 10)


def test_a_log_is_rewritten_whole_or_not_at_all(connect):
    store, bodies = connect(), [b"%d" % number for number in range(2500)]
    store.rewrite_log(bytes.upper)
    store.commit(commit(Head(), changes=bodies))
    store.trim(3)
    head, log = store.head(), store.log(0, 3000)
    with pytest.raises(ZeroDivisionError):
        store.rewrite_log(lambda body: b"%d" % (1 / (int(body) - 2400)))
    assert store.log(0, 3000) == log
    store.rewrite_log(lambda body: body + b"!")
    assert store.log(0, 3000) == [change._replace(body=change.body + b"!") for change in log]
    store.commit(commit(head, changes=[b"next"]))
    assert store.changes(2499, 5) == [b"2499!", b"next"]


def test_notes_are_shared_by_forests_and_are_no_commit(connect):
    store = connect()
    prefix = f"{store.forest}/*新"
    for key, value in (("a", b""), ("b", b"\0"), ("c", b"gone"), ("c", None)):
        assert store.put_note(prefix + key, value)
    assert connect("other").notes(prefix) == {prefix + "a": b"", prefix + "b": b"\0"}
    assert (store.note(prefix + "a"), store.note(prefix), store.head()) == (b"", None, Head())


def test_a_lease_has_one_holder_until_it_expires(connect):
    store = connect()
    key = f"{store.forest}/lease"

    def take(holder, seconds):
        return store.put_note(key, holder, seconds, only_if=(None, holder))

    assert [take(b"one", 600), take(b"two", 600), take(b"one", 0.05)] == [True, False, True]
    deadline = time.monotonic() + 30
    while store.notes(key):
        assert time.monotonic() < deadline
    assert take(b"two", 600)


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
    with pytest.raises(StoreAway, match="is away") as raised:
        open_store(f"redis://:hunter2@127.0.0.1:{free_port()}", "default")
    assert "hunter2" not in str(raised.value)
