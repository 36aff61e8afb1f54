import numpy as np
import pytest

from storyforest.profile import CHANNELS, VECTOR_LENGTH, Profile, spread


def random_profile(random):
    size = random.integers(0, 30)
    terms = random.integers(1, 60, size).astype(np.uint32)
    return Profile.of(terms, random.random((size, len(CHANNELS))), random.normal(size=384), [], 20)


@pytest.mark.parametrize("seed", range(5))
def test_compare_agrees_with_a_plain_loop_and_survives_storage(seed):
    random = np.random.default_rng(seed)
    mine, *others = (random_profile(random) for _ in range(12))
    likeness = Profile.unpack(mine.pack()).compare([Profile.unpack(other.pack()) for other in others])
    weights = dict(zip(mine.terms, mine.weights.astype(float), strict=True))
    zero = np.zeros(len(CHANNELS))
    for row, other in enumerate(others):
        pairs = zip(other.terms, other.weights.astype(float), strict=True)
        shared = [(weights[term], theirs) for term, theirs in pairs if term in weights]
        assert likeness.cosine[row] == pytest.approx(sum((a * b for a, b in shared), zero))
        assert likeness.mine_found[row] == pytest.approx(sum((a * a for a, _ in shared), zero))
        assert likeness.theirs_found[row] == pytest.approx(sum((b * b for _, b in shared), zero))
        assert likeness.vector[row] == mine.vector.astype(int) @ other.vector.astype(int) / VECTOR_LENGTH**2


def test_spread_keeps_both_ends():
    assert spread(range(101), 5) == [0, 25, 50, 75, 100]
    assert spread([1, 2], 5) == [1, 2]
