"""Training and scoring the supervised form, on the tiny encoder."""

import random

import pytest

from storyforest_models import ModelError
from storyforest_models.wmd.matcher import Matcher
from storyforest_models.wmd.recipe import evaluate_sentences, train_sentences


@pytest.fixture(autouse=True)
def _no_taggers(monkeypatch):
    """The tiny encoder has none."""
    monkeypatch.setattr("storyforest_models.wmd.corpus.find_triggers", lambda texts, *_: [()] * len(texts))


def pairs(count, seed):
    """Only the first word counts, which no unsupervised distance can know."""
    chance = random.Random(seed)
    records = []
    for _ in range(count):
        first, second = ([chance.choice("abc"), *chance.sample("mnopqrst", 3)] for _ in range(2))
        records.append({"s1": " ".join(first), "s2": " ".join(second), "score": 5 * (first[0] == second[0])})
    return records


def test_training_learns_what_matters(tiny_encoder, tmp_path):
    path = train_sentences(pairs(640, 0), tiny_encoder, tmp_path / "trained")
    assert path == tmp_path / "trained" / "wmd" / "weights.safetensors"
    dev = pairs(40, 1)
    figures = evaluate_sentences(dev, tiny_encoder, tmp_path / "trained")
    assert figures["pearson"] > 0.85 > figures["ordered_wmd"] > 0
    assert "ordered_wmd_amr" not in figures
    dev[0]["amr1"] = "(x / a :mod (y / m))"
    assert "ordered_wmd_amr" in evaluate_sentences(dev[:8], tiny_encoder, tmp_path / "trained")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"s1": "a", "s2": "b"}, 'Record 2 needs a "score"'),
        ({"s1": "a", "s2": "b", "score": 7}, "from 0 to 5"),
        ({"s1": "a", "s2": "b", "score": float("nan")}, "from 0 to 5"),
        ({"s1": "a", "score": 1}, 'Record 2 needs text in "s2"'),
        ({"s1": "a", "s2": "b", "score": 1, "amr2": "(a / b"}, 'Record 2, "amr2"'),
        ({"s1": "a", "s2": "b", "score": 3}, "two different scores"),
    ],
)
def test_bad_records_are_refused(tiny_encoder, tmp_path, record, cause):
    with pytest.raises(ModelError, match=cause):
        train_sentences([{"s1": "a", "s2": "b", "score": 3}, record], tiny_encoder, tmp_path)


def test_the_shipped_weights_refuse_another_encoder(tiny_encoder):
    with pytest.raises(ModelError, match="was trained on the encoder"):
        Matcher(None, tiny_encoder)
