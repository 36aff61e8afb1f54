"""The compiled loops against the plain arithmetic that they stand for."""

from collections import Counter

import numpy as np
import pytest

from storyforest.domain.records import STORY_BITS
from storyforest.forest.postings import _vote
from storyforest.linking.directions import Whitening
from storyforest_models.background import THEMES
from storyforest_models.jit import compiled


@pytest.mark.parametrize("seed", range(20))
def test_the_votes_are_those_of_a_plain_count(seed):
    random = np.random.default_rng(seed)
    postings = [
        {
            story: int(random.integers(1, 4))
            for story in random.choice(range(1, 60), size, replace=False).tolist()
        }
        for size in random.integers(0, 33, 12)
    ]
    weights, excluded = random.integers(1, 256, len(postings)).tolist(), [3, 4]
    kept = [{story: it for story, it in some.items() if story not in excluded} for some in postings]
    votes = Counter()
    for weight, some in zip(weights, kept, strict=True):
        votes.update({story: int(weight / len(some) ** 0.5 * it) for story, it in some.items()})

    items = np.array([it << STORY_BITS | story for some in postings for story, it in some.items()])
    best, holders = _vote(items, np.array([list(map(len, postings)), weights]), np.array(excluded), 24)
    assert best.tolist() == sorted(votes, key=lambda story: (-votes[story], story))[:24]
    assert holders.tolist() == [len(some) + 1 for some in kept]


def test_a_vectors_coordinates_are_those_of_its_direction_and_a_zero_vector_has_none():
    random = np.random.default_rng(0)
    basis = np.linalg.qr(random.normal(size=(32, THEMES + 6)))[0]
    vectors = random.integers(-127, 128, (5, 32)).astype(np.int8)
    vectors[-1] = 0
    found = Whitening(basis[:, THEMES:], basis[:, :THEMES], np.int8).directions(list(map(bytes, vectors)))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)
    np.testing.assert_allclose(found.coordinates / 2**24, units @ basis, atol=1e-6)


@compiled
def _twice(number):
    return 2 * number


@compiled
def _twice_and_one(number):
    return _twice(number) + 1


def test_a_compiled_function_is_called_from_another_and_from_python():
    assert (_twice_and_one(3), _twice(3)) == (7, 6)
