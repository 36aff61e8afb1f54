import numpy as np
import pytest

from storyforest.domain.gist import (
    CHANNELS,
    FULL_WEIGHT,
    VECTOR_LENGTH,
    compare,
    make_gists,
    spread,
)
from storyforest.domain.ragged import best_of
from tests.synthetic import profile_of


def random_profile(random):
    size = random.integers(0, 30)
    return profile_of(
        random.integers(1, 60, size), random.random((size, len(CHANNELS))), random.normal(size=384)
    )


def weights_of(gist):
    rows = np.frombuffer(gist.weights, np.uint8).reshape(-1, len(CHANNELS)) / FULL_WEIGHT
    return dict(zip(gist.hashes, rows, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_of_comparisons_agrees_with_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    mine, others = ([random_profile(random) for _ in range(count)] for count in (4, 12))
    owners = random.integers(0, len(mine), len(others))
    likeness = compare(mine, others, owners)
    zero = np.zeros(len(CHANNELS))
    for row, (owner, other) in enumerate(zip(owners, others, strict=True)):
        own = weights_of(mine[owner])
        shared = [(own[term], theirs) for term, theirs in weights_of(other).items() if term in own]
        assert likeness.cosine[row] == pytest.approx(sum((a * b for a, b in shared), zero))
        assert likeness.mine_found[row] == pytest.approx(sum((a * a for a, _ in shared), zero))
        assert likeness.theirs_found[row] == pytest.approx(sum((b * b for _, b in shared), zero))
        vectors = [np.frombuffer(it.vector, np.int8).astype(int) for it in (mine[owner], other)]
        assert likeness.vector[row] == np.dot(*vectors) / VECTOR_LENGTH**2


def test_a_profile_keeps_its_heaviest_terms():
    weights = np.outer([1, 5, 2, 4, 3], np.ones(len(CHANNELS)))
    (gist,) = make_gists(np.array([1, 2, 3, 4, 3]), weights, np.ones((1, 4)), np.zeros(0, int), 2)
    assert gist.hashes.tolist() == [2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_best_of_agrees_with_sorting(seed):
    random = np.random.default_rng(seed)
    owners, scores = random.integers(0, 6, 40), random.integers(-5, 5, 40)
    ranked = sorted(range(40), key=lambda row: -scores[row])
    expected = [row for owner in range(6) for row in [it for it in ranked if owners[it] == owner][:3]]
    assert best_of(owners, scores, 3).tolist() == expected


def test_spread_keeps_both_ends():
    assert spread(range(101), 5) == [0, 25, 50, 75, 100]
    assert spread([1, 2], 5) == [1, 2]
