import random
from datetime import timedelta
from itertools import accumulate

from storyforest.domain.records import DAY
from storyforest.engine import rejections
from storyforest.engine.rejections import Kept, forget_rejections, keep_rejections, kept_in, original_of
from tests.news import NOW


def rejection(store, second, text):
    return Kept(store.forest, NOW + timedelta(seconds=second), "body", "it has no title"), text.encode()


def test_the_latest_are_kept_once_each_within_both_caps_and_leave_no_note_behind(connect, monkeypatch):
    monkeypatch.setattr(rejections, "MAX_KEPT", 6)
    monkeypatch.setattr(rejections, "MAX_KEPT_BYTES", 100)
    store, chance, expected = connect(), random.Random(1), []
    neighbour = store.of(f"{store.forest}/next")
    keep_rejections(neighbour, [rejection(neighbour, 0, "its own")], days=2)
    for turn in range(30):
        texts = [chance.choice("abcdef") * chance.choice([1, 2, 40]) for _ in range(chance.randint(1, 9))]
        keep_rejections(store, [rejection(store, 10 * turn + row, it) for row, it in enumerate(texts)])
        expected = list(dict.fromkeys([*reversed(texts), *expected]))[:6]
        expected = expected[: sum(total <= 100 for total in accumulate(map(len, expected)))]
        assert [original_of(store, kept) for kept in kept_in(store)] == expected

    def days_left():
        name = store.forest.replace(" ", "%20")
        lives = store.note_lives().items()
        return sorted(round(life / DAY) for key, life in lives if f"/{name}/" in key.replace("%2F", "/"))

    assert days_left() == [2, 2] + [7, 7] * len(expected)
    assert forget_rejections(store) == len(expected) and days_left() == [2, 2]
