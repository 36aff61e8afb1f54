from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from storyforest.domain.gist import TEXT
from storyforest.linking import signatures
from storyforest.linking.features import FEATURES, features_of
from storyforest.training.labelled import read_labelled
from storyforest.training.replay import Replay
from tests.news import SAMPLE


@pytest.fixture(scope="module")
def indexed_articles(fast):
    rows = read_labelled(SAMPLE)
    episode = list(zip(rows, fast.analyser.analyse([row.received for row in rows]), strict=True))
    return [indexed for _, some, _ in Replay.of(episode, fast.models).steps for indexed in some]


@pytest.mark.parametrize("seed", range(20))
def test_sums_depend_on_no_order_and_can_be_taken_apart(indexed_articles, seed):
    one, other, *rest = Random(seed).sample(indexed_articles, 5)
    whole = signatures.of_articles([one, other, *rest])
    assert signatures.add(signatures.of_articles(rest[::-1]), signatures.of_articles([other, one])) == whole
    left, expected = (
        signatures.add(whole, signatures.of_article(one), -1),
        signatures.of_articles([other, *rest]),
    )
    assert replace(left, start=expected.start, end=expected.end) == expected


def test_a_signature_is_capped_and_keeps_its_heaviest_terms(indexed_articles):
    often = indexed_articles[0]
    signature = signatures.of_articles([often] * 20 + indexed_articles * 3)
    assert len(signature.terms) // 4 <= signatures.MAX_SUMMED_TERMS
    assert len(signature.traits) // 8 <= signatures.MAX_TRAITS
    (gist,) = signatures.gists_of([signature])
    assert gist.heaviest(1).keys() <= often.gist.heaviest(3).keys()


@pytest.mark.parametrize("seed", range(5))
def test_features_of_sums_are_those_of_the_articles(indexed_articles, fast, seed):
    some = Random(seed).sample(indexed_articles, 5)
    small, large = some[:2], some[2:]
    (row,) = features_of(signatures.of_articles(small), [signatures.of_articles(large)], [False], fast.models)
    found = dict(zip(FEATURES, row, strict=True))
    across = [a.gist.compare([b.gist for b in large]).cosine[:, TEXT] for a in small]
    assert found["mean text"] ** 2 == pytest.approx(np.mean(across), abs=1e-6)
    within = small[0].gist.compare([small[1].gist]).cosine[0, TEXT]
    assert found["smaller_cohesion text"] ** 2 == pytest.approx(within, abs=0.02)
    assert np.isfinite(row).all()
