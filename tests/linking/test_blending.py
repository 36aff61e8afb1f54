import numpy as np
import pytest

from storyforest.domain.gist import CHANNELS, FULL_WEIGHT, Gist, make_gists, vectors_of
from storyforest.linking.blending import blend

LIMIT = 40


def random_gist(random):
    size = random.integers(0, 30)
    terms, facts = random.integers(1, 90, size), np.unique(random.integers(1, 20, 4))
    return make_gists(terms, random.random((size, len(CHANNELS))), random.normal(size=(1, 384)), facts, 128)[
        0
    ]


def weights_of(gist):
    return np.frombuffer(gist.weights, np.uint8).reshape(-1, len(CHANNELS)).astype(int)


@pytest.mark.parametrize("seed", range(20))
def test_a_blend_is_the_gist_of_the_mean_with_the_usual_facts(seed):
    random = np.random.default_rng(seed)
    gists = [random_gist(random) for _ in range(random.integers(2, 12))]
    facts, counts = np.unique(np.frombuffer(b"".join(it.facts for it in gists), "<u4"), return_counts=True)
    (expected,) = make_gists(
        np.concatenate([it.hashes for it in gists]).astype(np.int64),
        np.concatenate([weights_of(it) for it in gists]) / (FULL_WEIGHT * len(gists)),
        vectors_of(gists).sum(0, keepdims=True),
        facts[4 * counts >= len(gists)].astype(np.int64),
        LIMIT,
    )
    found = blend(gists, LIMIT)
    assert (found.terms, found.vector, found.facts) == (expected.terms, expected.vector, expected.facts)
    assert np.abs(weights_of(found) - weights_of(expected)).max() <= 1  # A half may round either way.


def test_gists_without_terms_or_facts_blend():
    empty = Gist(b"", b"", bytes(4), b"")
    assert blend([empty, empty], LIMIT) == empty
