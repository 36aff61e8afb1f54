"""The index proposes what a plain ranking of every event would, however it has been changed."""

import numpy as np
import pytest

from storyforest.domain.gist import FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.records import DAY, age, event_id
from storyforest.linking import candidates
from storyforest.linking.candidates import EventIndex
from storyforest.linking.event_search import CANDIDATES, SHORTLIST
from storyforest.linking.sketch import INDEXED_TERMS, Sketch
from storyforest.topics.tracker import Topics

AXES = 128


def random_sketch(random):
    vector = random.integers(-60, 60, AXES).astype(np.int8)
    terms = random.choice(np.arange(1, 400, dtype=np.uint32), INDEXED_TERMS, replace=False)
    weights = random.integers(0, 90, INDEXED_TERMS).astype(np.uint32)
    start = int(random.integers(0, 9 * DAY))
    signs = np.packbits(vector > 0).view(np.uint64)
    return Sketch(vector, signs, terms, terms << 8 | weights, start, start + DAY, int(random.integers(0, 2)))


def by_signs(own, other):
    return np.pi / 2 - np.pi / AXES * int(((own.vector > 0) != (other.vector > 0)).sum())


def by_vectors(own, other):
    return int(own.vector.astype(int) @ other.vector) / VECTOR_LENGTH**2


def scores_of(own, other, likeness):
    ours, theirs = (dict(divmod(slot, 256) for slot in it.weighted_slots.tolist()) for it in (own, other))
    terms = sum(weight * theirs.get(slot, 0) for slot, weight in ours.items()) * (1 / FULL_WEIGHT**2)
    vector, gap = likeness(own, other), max(other.start - own.end, own.start - other.end, 0)
    return vector, terms or None, (vector + terms) * DAY / (DAY + gap)


def plain_search(own, events):
    ids = list(events)
    for likeness, count in ((by_signs, SHORTLIST), (by_vectors, CANDIDATES)):
        rankings = zip(*(scores_of(own, events[id], likeness) for id in ids), strict=True)
        ranked = [
            sorted((score, age(id)) for score, id in zip(scores, ids, strict=True) if score is not None)
            for scores in rankings
        ]
        ids = list({event_id(number) for ranking in ranked for _, number in ranking[-count:]})
    return set(ids)


@pytest.mark.parametrize("within_language", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_proposals_are_those_of_a_plain_ranking(monkeypatch, seed, within_language):
    monkeypatch.setattr(candidates, "_MOST_UNLISTED", 25)
    random, index, events = np.random.default_rng(seed), EventIndex(within_language), {}
    for turn in range(900):
        id = event_id(random.integers(1, 600))
        if random.random() < 0.25:
            events.pop(id, None)
            index.remove(id)
        else:
            events[id] = random_sketch(random)
            index.put(id, events[id])
        if turn % 29 == 0:
            own = random_sketch(random)
            others = {
                key: it
                for key, it in events.items()
                if key != id and (it.language == own.language or not within_language)
            }
            assert set(index.propose(own, [id])) == plain_search(own, others)


def test_past_the_cap_the_nearest_events_stay_then_the_last_reported_then_the_newest(monkeypatch):
    monkeypatch.setattr(candidates, "SEARCHED_EVENTS", 3)
    random, index = np.random.default_rng(0), EventIndex(within_language=False)
    for number, days in enumerate([5, 4.5, 4, 4, 9], 1):
        index.put(
            event_id(number), random_sketch(random)._replace(start=int(days * DAY), end=int(days * DAY))
        )
    index.focus(5, Topics([]))
    assert list(index.propose(random_sketch(random))) == ["event-1", "event-2", "event-4"]
    index.shrink(5)
    assert [number for number in range(1, 6) if event_id(number) in index] == [1, 2, 4]
