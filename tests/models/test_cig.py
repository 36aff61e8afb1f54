from itertools import product
from math import sqrt
from random import Random

import numpy as np
import pytest
import torch

from storyforest_models import ModelError
from storyforest_models.background import hash_terms
from storyforest_models.cig import recipe
from storyforest_models.cig.graph import BM25_B, BM25_K, VIEWS, Text, build_graph, communities, similarities
from storyforest_models.cig.judge import CigJudge
from storyforest_models.cig.network import HIDDEN, Batch, Combined, GraphConvolution, SiameseEncoder
from storyforest_models.tagging.training_loop import seeded

VOCABULARY = np.sort(hash_terms(["dam", "flood", "vote"]))
DOUBLE = torch.zeros(1, dtype=torch.float64)


def text(written):
    """Sentences end in full stops, and the word "a" is common."""
    places, words = zip(
        *((row, word) for row, part in enumerate(written.split(".")) for word in part.split()), strict=True
    )
    hashes, none = hash_terms(words), np.zeros(len(words), bool)
    rarity = np.array([0.1 if word == "a" else 1 for word in words], np.float32)
    return Text(hashes, np.array(places), rarity, none, none, none, hashes, np.arange(len(words)))


ONE = text("dam flood valley. mayor vote town. dam flood shelter a")
OTHER = text("dam valley flood a. goal match a")
GRAPHS = [build_graph(ONE, OTHER), build_graph(text("vote"), text("dam")), build_graph(ONE, ONE)]


def test_a_keyword_between_two_cliques_is_in_both():
    together = np.zeros((8, 8))
    together[:4, :4] = together[3:7, 3:7] = 2
    assert {tuple(np.flatnonzero(row)) for row in communities(together)} == {(0, 1, 2, 3), (3, 4, 5, 6), (7,)}


def test_each_sentence_is_at_one_vertex_and_a_vertex_holds_both_texts():
    graph = GRAPHS[0]
    concepts = graph.holds[:, len(VIEWS) :]
    assert concepts.sum((0, 1)).tolist() == [1] * 5
    assert {tuple(np.flatnonzero(row)) for row in concepts.any(0)} == {(0, 2, 3), (1,), (4,)}
    assert graph.edges.diagonal() == pytest.approx(1) and np.allclose(graph.edges, graph.edges.T)
    dam, mayor, goal = (concepts.any(0)[:, sentence].argmax() for sentence in (0, 1, 4))
    assert graph.edges[dam, mayor] == 0 < graph.edges[dam, goal]


def test_a_sentence_without_a_keyword_goes_to_the_spare_vertex():
    graph = build_graph(text(" ".join(f"w{number}" for number in range(12)) + ". a"), text("w1 w2"))
    assert graph.holds[0, -1].tolist() == [False, True, False] and not len(graph.keywords[-1])


def test_the_similarities_follow_their_formulas():
    a, b, idf = [2, 1, 0, 3], [1, 0, 4, 3], [0.5, 1, 0.8, 0.2]

    def cosine(weights):
        x, y = ([count * weight for count, weight in zip(each, weights, strict=True)] for each in (a, b))
        return np.dot(x, y) / sqrt(np.dot(x, x) * np.dot(y, y))

    def bm25(query, document):
        norm = BM25_K * (1 - BM25_B + BM25_B * sum(document) / 7)
        terms = [term for term in range(4) if query[term]]
        score = sum(idf[term] * document[term] * (BM25_K + 1) / (document[term] + norm) for term in terms)
        return score / sum(idf[term] * (BM25_K + 1) for term in terms)

    found = similarities(np.float32([a, [0] * 4]), np.float32([b, b]), np.float32(idf))
    expected = [cosine(idf), cosine([1] * 4), (bm25(a, b) + bm25(b, a)) / 2, 2 / 4, 2 / 3]
    assert pytest.approx(np.array([expected, [0] * 5]), abs=1e-6) == np.array(found).T


def test_the_siamese_encoder_follows_its_formula():
    graph = GRAPHS[0]
    with seeded():
        encoder = SiameseEncoder(len(VOCABULARY)).double()
    batch = Batch.of([graph], VOCABULARY, DOUBLE)
    assert (batch.words > 0).tolist() == np.isin(graph.words, VOCABULARY).tolist()
    words = torch.cat([encoder.embedding(batch.words), batch.word_features], 1)

    def state(row):
        near = [
            words[other]
            if 0 <= other < len(words) and graph.sentences[other] == graph.sentences[row]
            else 0 * words[0]
            for other in (row - 1, row, row + 1)
        ]
        return encoder.window(torch.cat(near)).relu()

    for vertex, found in enumerate(encoder(batch)[0]):
        rows = (np.flatnonzero(side[vertex][graph.sentences]) for side in graph.holds)
        one, other = (sum(map(state, own), 0 * state(0)) / max(len(own), 1) for own in rows)
        assert torch.allclose(found, torch.cat([(one - other).abs(), one * other]))


def test_the_convolution_follows_its_formula():
    with seeded():
        layer, vertices, edges = GraphConvolution(), torch.randn(4, HIDDEN), torch.rand(4, 4)
    edges = edges + edges.T
    mixed = torch.zeros_like(vertices)
    for i, j in product(range(4), repeat=2):
        mixed[i] += edges[i, j] / (edges[i].sum() * edges[j].sum()).sqrt() * vertices[j]
    expected = vertices + layer.linear(mixed).relu()
    assert torch.allclose(layer(vertices[None], edges[None])[0], expected, atol=1e-5)


def test_neither_padding_nor_the_order_of_a_pair_changes_a_score():
    with seeded():
        judge = CigJudge(Combined(len(VOCABULARY), 1), VOCABULARY, ["margin"])
    alone = np.concatenate([judge([graph], np.zeros((1, 1))) for graph in GRAPHS])
    assert judge(GRAPHS, np.zeros((3, 1))) == pytest.approx(alone, abs=1e-12)
    assert judge([build_graph(OTHER, ONE)], np.zeros((1, 1)))[0] == pytest.approx(alone[0], abs=1e-6)
    assert len(set(alone[:, 0])) == 3


def examples(seed, count):
    """The margin says nothing, and texts of one event share a sentence."""
    random = Random(seed)
    for number in range(count):
        a, b, c, d = (" ".join(f"w{random.randrange(500)}" for _ in range(4)) for _ in range(4))
        same = number % 2 == 0
        graph = build_graph(text(f"{a}. {b}"), text(f"{c}. {b if same else d}"))
        yield recipe.Example(graph, np.array([random.uniform(-1, 1)]), same, str(number))


def test_training_learns_and_survives_saving(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "MIN_STEPS", 40)
    judge = recipe.fit_cig(list(examples(0, 60)), ["margin"], "cpu")
    unseen = list(examples(1, 20))
    asked = [each.graph for each in unseen], np.array([each.context for each in unseen])
    assert (judge(*asked) > 0.5).T.tolist() == [[each.same for each in unseen]] * 2
    path = judge.save(tmp_path)
    assert (CigJudge.load(tmp_path, ["margin"])(*asked) == judge(*asked)).all()
    with pytest.raises(ModelError, match="other features"):
        CigJudge.load(tmp_path, ["gap"])
    path.write_bytes(b"damaged")
    with pytest.raises(ModelError, match="cannot be read"):
        CigJudge.load(tmp_path, ["margin"])


def test_too_few_pairs_are_refused():
    with pytest.raises(ModelError, match="at least 10 of each"):
        recipe.fit_cig(list(examples(0, 8)), ["margin"], "cpu")
