"""ETEGAN's layers against plain loops over their formulas, and its CRF against enumeration."""

from itertools import pairwise, product

import pytest
import torch
from torch.nn.functional import elu, leaky_relu

from storyforest_models.etegan.crf import Crf
from storyforest_models.etegan.network import Etegan, GraphAttention

LENGTHS = [5, 3, 1]
MASK = torch.arange(5) < torch.tensor(LENGTHS)[:, None]
TAGS = 3


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def crf():
    crf = Crf(TAGS)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf


def score_of(crf, emissions, path):
    moves = sum(crf.transitions[before, after] for before, after in pairwise(path))
    return (
        crf.first[path[0]]
        + sum(emissions[unit, tag] for unit, tag in enumerate(path))
        + moves
        + crf.last[path[-1]]
    )


def test_graph_attention_follows_the_formula():
    units = torch.randn(3, 5, 8)
    layer = GraphAttention(8, heads=2, radius=2)
    torch.nn.init.normal_(layer.attention)
    output = layer(units, MASK)
    for passage, i in MASK.nonzero().tolist():
        near = [j for j in range(LENGTHS[passage]) if abs(i - j) <= 2]
        heads = []
        for head, w in enumerate(layer.transform.weight.chunk(2)):
            z, a = units[passage] @ w.T, layer.attention[:, head].flatten()
            alpha = torch.stack([leaky_relu(a @ torch.cat([z[i], z[j]]), 0.2) for j in near]).softmax(0)
            heads.append(elu(alpha @ z[near]))
        torch.testing.assert_close(output[passage, i], torch.cat(heads))


def test_the_directions_are_joined_by_a_weighted_sum():
    inputs = torch.randn(3, 5, 6)
    network = Etegan(6, 8, dropout=0, attention=False)
    torch.nn.init.normal_(network.directions)
    forwards, backwards = network.recurrent(inputs, MASK.sum(1))
    output = network(inputs, MASK)
    for passage, i in MASK.nonzero().tolist():
        expected = (
            network.directions[0] * forwards[passage, i] + network.directions[1] * backwards[passage, i]
        )
        torch.testing.assert_close(output[passage, i], expected)


@pytest.mark.parametrize("scale", [1, 50])
def test_likelihood_is_a_paths_share_of_all_paths(crf, scale):
    emissions, tags = scale * torch.randn(3, 5, TAGS), torch.randint(TAGS, (3, 5))
    likelihoods = crf.log_likelihood(emissions, tags, MASK)
    for row, length in enumerate(LENGTHS):
        every = torch.stack(
            [score_of(crf, emissions[row], path) for path in product(range(TAGS), repeat=length)]
        )
        expected = score_of(crf, emissions[row], tags[row, :length].tolist()) - every.logsumexp(0)
        torch.testing.assert_close(likelihoods[row], expected, atol=1e-4, rtol=1e-5)


def test_viterbi_finds_the_best_path(crf):
    for emissions in torch.randn(5, 3, 5, TAGS):
        decoded = crf.decode(emissions, MASK)
        for row, length in enumerate(LENGTHS):
            scores = {
                path: score_of(crf, emissions[row], path) for path in product(range(TAGS), repeat=length)
            }
            assert decoded[row].tolist() == [*max(scores, key=scores.get), *[0] * (5 - length)]


def test_a_span_cannot_go_on_without_beginning():
    crf = Crf(TAGS)
    crf.forbid_broken_spans()
    emissions = torch.tensor([[[5.0, 0, 0], [0, 1, 3], [0, 0, 3]]])
    assert crf.decode(emissions, torch.ones(1, 3).bool()).tolist() == [[0, 1, 2]]
