"""Training GCGCN on a user's own labels, with a tiny encoder."""

import random

import numpy as np
import pytest
import torch

from storyforest_models import ModelError
from storyforest_models.gcgcn import Document, Entity
from storyforest_models.gcgcn.docred import read_records
from storyforest_models.gcgcn.extractor import NeuralExtractor
from storyforest_models.gcgcn.recipe import evaluate_relations, train_relations
from storyforest_models.tagging.training_loop import Schedule

SHORT = Schedule(epochs=8, batch_size=6)
LABELS = {"buys": "buyer of", "fights": "R2"}


def records(count, seed=0):
    chance = random.Random(seed)
    made = []
    for _ in range(count):
        verb, names = chance.choice(list(LABELS)), chance.sample(["acme", "bolt", "corv", "dune", "elm"], 3)
        places = [(0, 0), (0, 2), (1, 0)]
        made.append(
            {
                "sents": [[names[0], verb, names[1], "."], [names[2], "waits", "."]],
                "vertexSet": [[{"sent_id": s, "pos": [w, w + 1], "type": "FIRM"}] for s, w in places],
                "labels": [{"h": 0, "r": LABELS[verb], "t": 1}],
            }
        )
    return made


def test_training_learns_and_can_be_resumed(tiny_encoder, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    path = train_relations(records(36), tiny_encoder, first, names={"R2": "rival of"}, schedule=SHORT)
    assert path == first / "gcgcn" / "en" / "weights.safetensors"
    assert evaluate_relations(records(20, seed=1), tiny_encoder, first)["f1"] > 0.9

    # One step, in which a new label takes the classifier's first row.
    more = [*records(5), records(1)[0] | {"labels": [{"h": 2, "r": "A", "t": 0}]}]
    train_relations(more, tiny_encoder, second, resume=first, schedule=Schedule(1, learning_rate=1e-5))
    assert evaluate_relations(records(20, seed=1), tiny_encoder, second)["f1"] > 0.9
    extractor = NeuralExtractor.load(second, tiny_encoder)
    assert extractor.names == {"A": "A", "R2": "rival of", "buyer of": "buyer of"}

    [document], _ = read_records(records(1))
    lost = [Entity("person", ((0, 1),)), Entity("place", ((50, 60),))]
    found = extractor.extract([Document("", [], []), document, Document("a", [], lost)], 0.5)
    assert [[each.supports[0].place for each in some] for some in found] == [
        [],
        [(0, document.sentence_ends[0])],
        [],
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": []}, "No record has a relation"),
        ({"labels": None}, "Record 1 needs"),
        ({"labels": [{"h": 0, "r": "x", "t": 7}]}, "not two of the 3 entities"),
        ({"labels": [{"h": 0, "t": 1}]}, "KeyError"),
        ({"sents": ["one sentence"]}, "not a list of words"),
        ({"sents": [["short"], ["too"]]}, "sentence 0 has no words 2-3"),
        ({"vertexSet": [[]]}, "Record 1 needs"),
    ],
)
def test_a_bad_record_is_explained(tiny_encoder, tmp_path, change, cause):
    with pytest.raises(ModelError, match=cause):
        train_relations([records(1)[0] | change], tiny_encoder, tmp_path)


def test_the_shipped_weights_refuse_another_encoder(tiny_encoder):
    with pytest.raises(ModelError, match="was trained on the encoder"):
        evaluate_relations(records(1), tiny_encoder)


def test_a_long_text_is_encoded_whole(tiny_encoder):
    texts = ["ab " * 100, "", "c " * 1200, "a fire"]
    encoded = {row: (states, offsets) for row, states, offsets in tiny_encoder.encode_whole(texts)}
    assert [len(encoded[row][0]) for row in range(4)] == [200, 0, 1200, 5]
    assert np.array_equal(encoded[2][1][:, 0], np.arange(0, 2400, 2))
    [(_, short)] = tiny_encoder.encode_tokens(texts[3:])
    torch.testing.assert_close(encoded[3][0], short.states, atol=1e-4, rtol=1e-4)
