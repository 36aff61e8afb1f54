"""AGGED's layers against plain loops over the paper's formulas."""

import pytest
import torch

from storyforest_models.agged.network import Agged, GatedConvolution, HeadSelector
from storyforest_models.tagging.layers import BothWays

WIDTH, CHANNELS = 8, 3
MASK = torch.arange(5) < torch.tensor([5, 3, 1])[:, None]


@pytest.fixture
def words():
    torch.manual_seed(0)
    return torch.randn(3, 5, WIDTH)


def test_biaffine_scores_follow_the_formula(words):
    selector = HeadSelector(WIDTH, 4)
    u, v = selector.biaffine.weight, selector.biaffine.bias
    scores = selector.scores(words)
    for i in range(5):
        for j in range(5):
            head, dependent = selector.as_head(words[0, j]), selector.as_dependent(words[0, i])
            torch.testing.assert_close(scores[0, i, j], head @ u @ dependent + head @ v)


@pytest.mark.parametrize("training", [True, False])
def test_each_word_takes_one_other_word_of_its_passage_for_its_head(words, training):
    arcs = HeadSelector(WIDTH, 4).train(training)(words, MASK)
    assert set(arcs.flatten().tolist()) == {0, 1}
    assert arcs.sum(2).tolist() == [[1, 1, 1, 1, 1], [1, 1, 1, 0, 0], [0, 0, 0, 0, 0]]
    assert not arcs.diagonal(dim1=1, dim2=2).any()
    assert not arcs[1, :, 3:].any()


def test_training_samples_heads_by_their_softmax_and_inference_takes_the_best(words):
    selector = HeadSelector(WIDTH, 4)
    many, mask = 3 * words[:1].expand(4000, -1, -1), MASK[:1].expand(4000, -1)
    expected = selector.scores(many[:1])[0].masked_fill(torch.eye(5).bool(), -torch.inf).softmax(1)
    torch.testing.assert_close(selector(many, mask).mean(0), expected, atol=0.03, rtol=0)
    assert selector.eval()(many, mask)[0].argmax(1).tolist() == expected.argmax(1).tolist()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("gated", [True, False])
def test_convolution_follows_the_formula(words, gated, training):
    layer = GatedConvolution(WIDTH, CHANNELS, gated=gated).train(training)
    arcs = HeadSelector(WIDTH, 4).eval()(words, MASK)
    u = layer.bilinear.weight.view(2, CHANNELS, WIDTH, WIDTH)
    m = torch.cat([layer.receiver.weight, layer.sender.weight], 1).view(2, CHANNELS, 2 * WIDTH)
    b = layer.receiver.bias.view(2, CHANNELS)
    output = layer(words, arcs)
    for passage, i in MASK.nonzero().tolist():
        h = words[passage]
        total = layer.self_loop(h[i])
        for j in range(5):
            for direction, is_edge in enumerate([arcs[passage, i, j], arcs[passage, j, i]]):
                pair = torch.cat([h[i], h[j]])
                alpha = (h[j] @ u[direction] @ h[i] + m[direction] @ pair + b[direction]).softmax(0)
                gate = (
                    torch.sigmoid(layer.gate.weight.flatten() @ pair + layer.gate.bias.sum()) if gated else 1
                )
                total = total + is_edge * gate * alpha @ layer.information(h[j]).view(CHANNELS, WIDTH)
        torch.testing.assert_close(output[passage, i], total.relu())


def test_gradients_reach_the_head_selector(words):
    network = Agged(WIDTH, 32, dropout=0)
    network(words, MASK)[MASK].square().sum().backward()
    for name, parameter in network.selector.named_parameters():
        assert parameter.grad.abs().sum() > 0, name


@pytest.mark.parametrize("cell", [torch.nn.LSTM, torch.nn.GRU])
def test_the_backward_direction_starts_at_the_last_word_and_not_in_the_padding(words, cell):
    layer = BothWays(cell, WIDTH, 4)
    forwards, backwards = layer(words, MASK.sum(1))
    torch.testing.assert_close(forwards[1, :3], layer.forwards(words[1, :3])[0])
    torch.testing.assert_close(backwards[1, :3], layer.backwards(words[1, :3].flip(0))[0].flip(0))
