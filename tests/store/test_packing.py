"""Whatever is packed comes back byte for byte, and real records come out smaller."""

from collections import Counter
from random import Random

import pytest
from msgspec import msgpack

from storyforest.engine.engine import Engine
from storyforest.store import packing, zstd
from storyforest.store.packing import CHANGE, MARK, pack, unpack
from tests.news import feed
from tests.stores import contents, opened

KINDS = [*packing._FORMS, "another"]


@pytest.fixture(scope="module")
def values(fast, fast_sample):
    """Each value of a small forest, with its kind and its key."""
    with opened(":memory:") as store:
        feed(Engine(store, fast.models), fast_sample)
        records, _, log, *_ = contents(store)
    changes = [(CHANGE, b"", change.body) for change in log]
    return [(kind, key.encode(), value) for (kind, key), value in records.items()] + changes


def assert_come_back(kind, keys, values):
    assert unpack(keys, pack(kind, keys, values)) == values


def test_a_forests_values_come_back_and_take_less_room(values):
    before, after = Counter(), Counter()
    for kind, key, value in values:
        (packed,) = pack(kind, [key], [value])
        assert unpack([key], [packed]) == [value]
        before[kind] += len(value)
        after[kind] += len(packed)
    for kind in ("original", "entry", "event", "story", "signature", "links", CHANGE):
        assert after[kind] < 0.85 * before[kind], kind


def test_every_article_takes_the_form_that_is_made_for_it(values):
    """A record whose fields have changed would still be stored, but in a form that saves less."""
    for kind, key, value in values:
        if kind in ("entry", "links"):
            assert packing.cut(kind, key, value)[0] is packing._FORMS[kind][0]


@pytest.mark.parametrize("kind", KINDS)
def test_any_bytes_come_back_under_any_key(kind, values):
    random = Random(kind)
    odd = [MARK, b"\xc1\xf8", b"\xc1\xf9", b"\xc1\x05", b"\0", b" ", b"key", b"key one", "新闻".encode() * 9]
    given = [b"".join(random.choices(odd, k=random.randrange(20))) for _ in range(200)]
    for _, _, value in random.sample(values, 100):  # Of other kinds too, and with a byte changed.
        place = random.randrange(len(value))
        given += [value, value[:place] + random.randbytes(1) + value[place + 1 :]]
    assert_come_back(kind, random.choices([b"", b"key", b"key one", b"\0\0\0 key"], k=len(given)), given)


@pytest.mark.parametrize("score", [0.0, 1.0, 0.12345, -0.5, 1.024, 7, float("inf"), float("nan")])
@pytest.mark.parametrize("id", ["event-7", "event-07", f"event-{2**60}", "event--1", "story-7", ""])
def test_unusual_links_come_back(id, score):
    assert_come_back("links", [b"a"], [msgpack.encode({"event-1": 0.5, "event-2": 0.001, id: score})])


def test_a_damaged_value_stays_unreadable_and_spoils_no_other(values):
    keys, sound = zip(*[(key, value) for kind, key, value in values if kind == "entry"][:3], strict=True)
    packed = pack("entry", keys, sound)
    packed[1] = packed[1][:6] + bytes(20) + packed[1][26:]
    assert unpack([*keys, b"none"], [*packed, None]) == [sound[0], packed[1], sound[2], None]


def test_no_damage_makes_unpacking_fail(values):
    random = Random(1)
    for kind, key, value in random.sample(values, 300):
        (packed,) = pack(kind, [key], [value])
        places = [*range(min(len(packed), 8)), *random.choices(range(len(packed)), k=8)]
        damaged = [packed[:at] + random.randbytes(1) + packed[at + 1 :] for at in places]
        damaged += [packed[:at] for at in places]
        damaged.append(packed[:2] + msgpack.encode([None] * 6))
        assert all(isinstance(it, bytes) for it in unpack([key] * len(damaged), damaged))


def test_a_zstandard_without_calls_for_many_values_reads_and_writes_the_same(values, monkeypatch):
    keys, entries = zip(*[(key, value) for kind, key, value in values if kind == "entry"], strict=True)
    packed = pack("entry", keys, entries)
    monkeypatch.setattr(zstd, "_TAKES_LISTS", False)
    assert unpack(keys, packed) == list(entries)
    packed = pack("entry", keys, entries)
    monkeypatch.undo()
    assert unpack(keys, packed) == list(entries)
