"""A real primary and replica, and what a failover may and may not take."""

import time
from contextlib import nullcontext, suppress

import pytest

from storyforest.store import redis_primary
from storyforest.store.contract import ChangesExpired, Commit, StoreAway, making_room
from storyforest.store.tables import Tables
from tests.services.replicated import replicated_redis
from tests.stores import opened


@pytest.fixture
def pair(redis_installed, monkeypatch):
    monkeypatch.setattr(redis_primary, "WAIT_SECONDS", 0)
    with replicated_redis() as started:
        yield started


@pytest.fixture
def store(pair):
    with opened(pair.primary.address) as store:
        log(store, b"one")
        yield store


def patiently(work):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(StoreAway):
            return work()
        time.sleep(0.02)
    pytest.fail("the store stayed away")


def log(store, body):
    """Like the engine: what is already there is not written again."""

    def once():
        with store.writing():
            if store.get("kind", [body.decode()]) == [None]:
                store.commit(Commit(store.head(), {"kind": {body.decode(): b""}}, changes=[body]))

    patiently(once)


@pytest.mark.parametrize("manner", [nullcontext, making_room])
def test_nothing_is_acknowledged_or_shown_until_a_lagging_replica_has_it(pair, store, manner):
    pair.line.hold()
    with pytest.raises(StoreAway, match="waits for 1 of its replicas"), manner():
        store.commit(Commit(store.head(), changes=[b"two"]))
    with opened(pair.primary.address) as other:
        with pytest.raises(StoreAway), other.writing():
            pass  # A second try, which finds its batch stored.
        with pytest.raises(StoreAway):
            other.changes(1, 10)
        assert other.get("kind", ["one"]) == [b""]
    pair.line.release()
    assert patiently(lambda: store.changes(0, 10)) == [b"one", b"two"]


@pytest.mark.parametrize("fate", ["demoted", "dead"])
def test_the_writer_follows_a_promotion_and_the_log_has_no_gap(pair, store, fate):
    pair.line.hold()
    with pytest.raises(StoreAway):
        store.commit(Commit(store.head(), changes=[b"never acknowledged"]))
    pair.promote()
    pair.demote() if fate == "demoted" else pair.primary.kill()
    log(store, b"two")
    with opened(pair.replica.address) as new:
        assert [(it.seq, it.body) for it in patiently(lambda: new.log(0, 10))] == [(1, b"one"), (2, b"two")]
    assert store.warnings() == []


@pytest.mark.parametrize(
    "write", [lambda it: it.put_note("key", b""), lambda it: it.claim(), lambda it: it.trim(1)]
)
def test_any_write_to_a_demoted_primary_goes_to_the_new_one(pair, store, write):
    pair.promote()
    pair.demote()
    write(store)
    with opened(pair.primary.address) as late:
        write(late)


def test_a_disconnected_replica_is_waited_for_by_every_process_and_then_given_up(pair, store, monkeypatch):
    pair.cut()
    with opened(pair.primary.address) as other, pytest.raises(StoreAway, match="waits for 1"):
        other.commit(Commit(other.head(), changes=[b"two"]))
    monkeypatch.setattr(redis_primary, "GRACE_SECONDS", 0)
    log(store, b"two")
    monkeypatch.setattr(redis_primary, "GRACE_SECONDS", 60)
    store.commit(Commit(store.head(), changes=[b"three"]))


def test_a_replica_that_was_cut_off_before_the_first_commit_is_waited_for(pair):
    pair.cut()
    with opened(pair.primary.address) as store, pytest.raises(StoreAway, match="waits for 1"):
        store.commit(Commit(store.head(), changes=[b"one"]))


def test_a_head_that_went_backwards_is_reported_and_no_number_is_given_again(
    pair, store, monkeypatch, caplog
):
    monkeypatch.setattr(redis_primary, "GRACE_SECONDS", 0)
    pair.cut()
    log(store, b"lost")
    pair.promote()
    pair.primary.kill()
    log(store, b"next")
    first, _, last = store.log(0, 10)
    assert (first.body, last.body) == (b"one", b"next") and last.seq > 2 and Tables(store).state.events > 0
    with pytest.raises(ChangesExpired, match="Start again"):
        store.changes(2, 10)
    (warning,) = store.warnings()
    assert "lost its changes after number 1" in warning and warning in caplog.text
