"""Each of GCGCN's layers against a plain loop over its formula."""

import re

import numpy as np
import pytest
import torch

from storyforest_models.gcgcn import Document, Entity
from storyforest_models.gcgcn.batch import VALUES, Batch, Example, bucket
from storyforest_models.gcgcn.graph import (
    CHAINED,
    MAX_ENTITIES,
    MAX_LINKS,
    MAX_WORDS,
    PRONOUN,
    SHARED,
    TYPES,
    build_graph,
)
from storyforest_models.gcgcn.layers import (
    Bilinear,
    DenseConvolution,
    EdgeVectors,
    GlobalAttention,
    NeighbourAttention,
    pool_mentions,
)
from storyforest_models.gcgcn.network import BLOCKS, Network, Shape, threshold_loss
from storyforest_models.tagging.sentences import sentence_ends

WIDTH, EDGE_WIDTH = 8, 6
NAMES = {"Ines Maro": "person", "Tor": "person", "Acme": "organisation", "Oslo": "place", "Rome": "place"}
TEXT = "Ines Maro runs Acme with Tor. Acme pays Ines Maro. She lives in Oslo. Rome is far."


def graph_of(text):
    entities = [
        Entity(kind, tuple(found.span() for found in re.finditer(name, text))) for name, kind in NAMES.items()
    ]
    return build_graph(Document(text, sentence_ends(text), entities))


def example_of(text):
    graph = graph_of(text)
    return Example(graph, torch.randn(len(graph.words), WIDTH), np.ones((len(TYPES), len(TYPES)), bool))


def links_of(text):
    graph, names = graph_of(text), list(NAMES)
    return [(*(names[graph.entities[node]] for node in link.entities), link.kind) for link in graph.links]


def close(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def batch():
    return Batch([example_of(TEXT)])


@pytest.fixture
def words(batch):
    return torch.randn(1, batch.states.shape[1], WIDTH)


@pytest.fixture
def nodes(batch):
    return torch.randn(*batch.is_node.shape, WIDTH)


@pytest.fixture
def edges(batch):
    return {tuple(edge): torch.randn(EDGE_WIDTH) for edge in batch.edges.tolist()}


def test_shared_sentences_and_pronouns_make_links():
    assert links_of(TEXT) == [
        ("Ines Maro", "Acme", SHARED),
        ("Ines Maro", "Tor", SHARED),
        ("Acme", "Tor", SHARED),
        ("Ines Maro", "Acme", SHARED),
        ("Ines Maro", "Oslo", PRONOUN),
    ]
    assert links_of("Tor left. He saw Oslo. Then he saw Rome.") == [
        ("Tor", "Oslo", PRONOUN),
        ("Tor", "Rome", CHAINED),
    ]


def test_a_pronoun_after_a_fitting_name_does_not_point_back():
    assert links_of("Tor left. Ines Maro said she saw Oslo.") == [("Ines Maro", "Oslo", SHARED)]
    assert links_of("Tor left. It rained in Oslo.") == []


def test_the_graph_of_a_huge_sentence_is_capped():
    entities = [Entity("ship", ((start, start + 1),)) for start in range(0, 9000, 2)]
    graph = build_graph(Document("a " * 450_000, [], entities))
    assert (len(graph.words), len(graph.types), len(graph.links)) == (MAX_WORDS, MAX_ENTITIES, MAX_LINKS)


def test_a_node_is_the_log_sum_exp_of_its_mentions(batch, words):
    pooled = pool_mentions(words, batch)[0]
    for node, spans in enumerate(batch.examples[0].graph.mentions):
        close(pooled[node], torch.stack([words[0, a:b].mean(0) for a, b in spans]).logsumexp(0))


def test_edge_vectors(batch, words, nodes):
    layer = EdgeVectors(WIDTH, EDGE_WIDTH)

    def attend(link, own, other):
        scores = []
        for word in range(*link.words):
            away, beside = (word - min(max(word, first), end - 1) for first, end in (own, other))
            position = 3 * bucket(np.array(away)) + np.sign(beside) + 1
            key = layer.keys(words[0, word]).tanh()
            scores.append(key @ layer.positions.weight[position] + layer.positions.bias[position])
        return torch.stack(scores).softmax(0) @ words[0, slice(*link.words)]

    def sentence_vector(link, u, v):
        of_u, of_v = (link.anchors[link.entities.index(node)] for node in (u, v))
        kind = 0 if link.kind == SHARED else 2 * link.kind + link.entities.index(u)
        features = layer.features.table[kind] + layer.features.table[VALUES + bucket(of_v[0] - of_u[0])]
        views = torch.cat([attend(link, of_u, of_v), attend(link, of_v, of_u)])
        return (layer.sentence.weight @ views + layer.sentence.bias + features).tanh()

    def gate(sentence, node):
        hidden = layer.gate_sentence(sentence[None]) + layer.gate_node(nodes[0, node])
        return layer.gate(hidden.tanh()).sigmoid()[0]

    assert len(batch.edges) == 8
    for (u, v), vector in zip(batch.edges.tolist(), layer(words, nodes, batch), strict=True):
        links = [link for link in batch.examples[0].graph.links if set(link.entities) == {u, v}]
        sentences = [sentence_vector(link, u, v) for link in links]
        means = [sum(gate(each, node) * each for each in sentences) / len(sentences) for node in (u, v)]
        close(vector, layer.edge.weight @ torch.cat(means) + layer.edge.bias)


def test_dense_convolution(batch, nodes, edges):
    layer = DenseConvolution(WIDTH, EDGE_WIDTH, layers=2)
    size = nodes.shape[1]
    adjacency = torch.randn(size, size).softmax(1)
    inputs = nodes[0]
    for from_nodes, from_edges in zip(layer.from_nodes, layer.from_edges, strict=True):
        rows = [
            sum(
                adjacency[v, u]
                * (from_nodes(inputs[u]) + from_edges(edges.get((v, u), torch.zeros(EDGE_WIDTH))))
                for u in range(size)
            ).relu()
            for v in range(size)
        ]
        inputs = torch.cat([inputs, torch.stack(rows)], 1)
    close(layer(nodes, torch.stack(list(edges.values())), adjacency[None], batch)[0], inputs[:, WIDTH:])


def test_caggc_attends_to_neighbours_alone(batch, nodes, edges):
    layer = NeighbourAttention(WIDTH, EDGE_WIDTH)
    adjacency = layer(nodes, torch.stack(list(edges.values())), batch)[0]
    (own, other), [along] = layer.from_nodes.weight, layer.from_edges.weight
    for v in range(len(NAMES)):
        heard = {u: edge for (to, u), edge in edges.items() if to == v} | {v: torch.zeros(EDGE_WIDTH)}
        scores = [
            (own @ nodes[0, v] + other @ nodes[0, u] + along @ edge).tanh() for u, edge in heard.items()
        ]
        expected = torch.zeros(nodes.shape[1])
        expected[list(heard)] = torch.stack(scores).softmax(0)
        close(adjacency[v], expected)


def test_maggc_averages_heads_over_all_entities(batch, nodes):
    layer, count = GlobalAttention(WIDTH, heads=2), len(NAMES)
    queries, keys = layer.queries(nodes[0, :count]), layer.keys(nodes[0, :count])
    heads = [(queries[:, part] @ keys[:, part].T / 2).softmax(1) for part in (slice(4), slice(4, 8))]
    close(layer(nodes, None, batch)[0, :count, :count], sum(heads) / 2)


def test_the_classifier_is_bilinear_plus_linear():
    layer, pairs = Bilinear(WIDTH, relations=3), torch.randn(4, 2, WIDTH)
    for (u, v), scores in zip(pairs, layer(pairs), strict=True):
        for relation, score in enumerate(scores):
            bilinear = u @ layer.product.weight[relation].diag() @ v
            close(
                score,
                bilinear + layer.linear.weight[relation] @ torch.cat([u, v]) + layer.product.bias[relation],
            )


def test_the_loss_sets_each_relation_against_none():
    scores = torch.randn(2, 3)
    is_true = torch.tensor([[True, False, True], [False, False, False]])
    odds = scores.exp()
    chances = [*(odds[0, [0, 2]] / (1 + odds[0, [0, 2]])), 1 / (1 + odds[0, 1]), 1 / (1 + odds[1].sum())]
    close(threshold_loss(scores, is_true), -torch.stack(chances).log().sum())


@pytest.mark.parametrize("blocks", [BLOCKS, BLOCKS[:1], BLOCKS[1:], ()])
def test_padding_changes_no_score(blocks):
    network = Network(WIDTH, 3, Shape(blocks, WIDTH, EDGE_WIDTH, rank=4, heads=2)).eval()
    examples = [example_of(text) for text in ("Tor left. Oslo is far.", f"{TEXT} " * 9, TEXT)]
    close(network(Batch(examples)), torch.cat([network(Batch([each])) for each in examples]))
