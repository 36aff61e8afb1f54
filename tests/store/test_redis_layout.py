"""Redis's blocks and buckets behave as plain sets and tables, through any history of commits."""

from contextlib import nullcontext
from itertools import chain, cycle, islice
from random import Random

import pytest
import redis

from storyforest.store import redis_rows
from storyforest.store.contract import Commit, StoreDamaged, making_room
from storyforest.store.redis_keys import Keys
from tests.stores import contents, opened

INDEXES = ["a", "a:1", "ab", "b"]


@pytest.fixture
def store(redis_url, request):
    with opened(redis_url, request.node.name) as store:
        yield store


def word(random):
    return "".join(random.choices("\0\1ab 新\U0010ffff", k=random.randint(1, 4)))


@pytest.mark.parametrize("seed", [1, 2])
def test_indexes_are_ordered_sets(store, seed, monkeypatch):
    monkeypatch.setattr(redis_rows, "ROWS_A_BLOCK", 4)
    random, expected = Random(seed), {index: set() for index in INDEXES}
    for turn in range(40):
        commit = Commit(store.head())
        for index in random.sample(INDEXES, 2):
            gone = [word(random), *(it for it in sorted(expected[index]) if random.random() < turn / 60)]
            commit.indexes[index] = {word(random): True for _ in range(30)} | dict.fromkeys(gone, False)
            expected[index] = (expected[index] | commit.indexes[index].keys()) - set(gone)
        store.commit(commit)
        for index in INDEXES:
            ordered, after, limit = sorted(expected[index]), word(random)[1:], random.randint(1, 60)
            assert store.members(index, after, limit) == [it for it in ordered if it > after][:limit]
            prefixes = [word(random)[1:] for _ in range(20)]
            firsts = [next((it for it in ordered if it.startswith(prefix)), None) for prefix in prefixes]
            assert store.seek(index, prefixes) == firsts
    assert contents(store)[1] == {(index, it) for index, members in expected.items() for it in members}
    store.drop_indexes("a")
    assert contents(store)[1] == {("b", it) for it in expected["b"]}


@pytest.mark.parametrize("manner", [nullcontext, making_room])
def test_small_records_are_a_table_and_their_buckets_stay_compact(store, redis_url, manner):
    random, expected = Random(1), {}
    keys = [str(number) * random.choice([1, 1, 1, 30]) for number in range(2000)]
    for _ in range(8):
        sizes = random.choices([None, 0, 10, 40, 64, 65, 200], k=700)
        changed = zip(random.sample(keys, len(sizes)), sizes, strict=True)
        records = {key: None if size is None else random.randbytes(size) for key, size in changed}
        with manner():
            store.commit(Commit(store.head(), {"postings": records}))
        expected |= records
        assert store.get("postings", keys) == list(map(expected.get, keys))
    assert contents(store)[0] == {("postings", key): it for key, it in expected.items() if it is not None}
    with redis.Redis.from_url(redis_url) as client:
        buckets = client.keys(Keys(store.forest).records + "postings:[0-9]*")
        assert len(buckets) > 10 and {client.object("encoding", it) for it in buckets} == {b"listpack"}
        assert max(map(client.hlen, buckets)) <= 128


def test_a_scan_misses_no_record_while_buckets_are_divided(store):
    def add(numbers):
        store.commit(Commit(store.head(), {"links": {str(number): b"1" for number in numbers}}))

    add(range(600))
    seen = set()
    for turn, page in enumerate(store.records("links"), 1):
        seen |= page.keys()
        add(range(1000 * turn, 1000 * turn + 150))
    assert seen >= set(map(str, range(600)))


@pytest.mark.parametrize(("before", "after"), [(100, 1), (1, 100)])
def test_a_scan_misses_no_record_that_moves_into_a_bucket_or_out_of_one(store, before, after):
    keys = list(map(str, range(2000)))

    def put(sizes):
        records = {key: Random(key).randbytes(size) for key, size in zip(keys, cycle(sizes))}
        store.commit(Commit(store.head(), {"postings": records}))

    put([before, after])
    for turn in range(len(list(store.records("postings")))):
        put([before, after])
        seen = set()
        for number, page in enumerate(store.records("postings")):
            seen |= page.keys()
            if number == turn:
                put([after])
        assert seen == set(keys)


def test_a_damaged_block_is_named_and_never_keeps_a_scan_going(store, redis_url):
    random, key = Random(1), Keys(store.forest).rows
    store.commit(Commit(store.head(), indexes={"a": {word(random): True for _ in range(40)}}))
    with redis.Redis.from_url(redis_url) as client:
        (block,) = client.zrange(key, 0, -1)
        refused = 0
        for place in range(block.index(b"\0") + 1, len(block)):
            client.delete(key)
            client.zadd(key, {block[:place] + bytes([block[place] ^ 128]) + block[place + 1 :]: 0})
            try:
                members = list(islice(chain.from_iterable(store.scan("a", 16)), 100))
                assert len(members) < 100 and members == sorted(members)
            except StoreDamaged:
                refused += 1
    assert refused
