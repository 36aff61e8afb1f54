"""The solver and the supervised form's layers, against their formulas."""

from dataclasses import replace
from math import exp, pi, sqrt

import numpy as np
import ot
import pytest
import torch

from storyforest_models.wmd.factorization import flat
from storyforest_models.wmd.network import ContextEncoder, MultiLevel, WordVectors, levels_of
from storyforest_models.wmd.recipe import distances
from storyforest_models.wmd.transport import ORDERED, Order, cosine_cost, moving_cost, shares, solve
from storyforest_models.wmd.vectors import Vocabulary

WIDTH = 12


@pytest.fixture
def vocabulary():
    torch.manual_seed(0)
    return Vocabulary({letter: row for row, letter in enumerate("abcdefghij")}, torch.randn(10, WIDTH))


def uniform(count):
    return torch.full((1, count), 1 / count, dtype=torch.float64)


def random_cost(m, n):
    return torch.rand(1, m, n, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def full_cost(cost, order):
    """With it, the objective is ⟨T, cost⟩ + λ2·Σ T log T, which is what POT minimises."""
    m, n = cost.shape
    full = np.empty((m, n))
    for i, j in np.ndindex(m, n):
        gap = (i + 1) / m - (j + 1) / n
        line = abs(gap) / sqrt(1 / m**2 + 1 / n**2)
        prior = exp(-(line**2) / (2 * order.width**2)) / (order.width * sqrt(2 * pi))
        full[i, j] = cost[i, j] - order.diagonal / (gap**2 + 1) - order.smoothing * np.log(prior)
    return full


@pytest.mark.parametrize("order", [replace(ORDERED, iterations=200), Order(2.0, 0.2, 1.0, 200)])
@pytest.mark.parametrize("shape", [(5, 9), (12, 7), (1, 4)])
def test_the_plan_agrees_with_pot(order, shape):
    cost = random_cost(*shape)
    first, second = shares(random_cost(1, shape[0])[0] + 0.2), uniform(shape[1])
    expected = ot.sinkhorn(
        first[0].numpy(),
        second[0].numpy(),
        full_cost(cost[0].numpy(), order),
        order.smoothing,
        "sinkhorn_log",
    )
    plan, objective = solve(cost, first, second, order)
    np.testing.assert_allclose(plan[0], expected, atol=1e-6)
    terms = expected * (full_cost(cost[0].numpy(), order) + order.smoothing * np.log(expected))
    assert objective.item() == pytest.approx(terms.sum(), abs=1e-6)
    assert moving_cost(cost, first, second, order) == pytest.approx((expected * cost[0].numpy()).sum())


def test_plain_wmd_agrees_with_pot(vocabulary):
    first, second = flat("abcde"), flat("fgha")
    cost = cosine_cost(vocabulary.gather([first]).vectors, vocabulary.gather([second]).vectors)[0]
    expected = ot.emd2([], [], cost.double().numpy())
    assert distances([(first, second), (flat("a"), flat("abcdefg"))], vocabulary, None)[0] == pytest.approx(
        expected
    )


def test_the_solver_is_stable_where_the_kernel_would_underflow():
    cost, mass = 500 + 10 * random_cost(6, 6).float(), uniform(6).float()
    order = Order(1.0, 2.0, 10.0, 40)
    assert not (-cost / order.smoothing).exp().any()
    plan = solve(cost, mass, mass, order).plan
    torch.testing.assert_close(plan.sum(1), mass, atol=1e-3, rtol=0)
    torch.testing.assert_close(plan.sum(2), mass, atol=1e-3, rtol=0)


def test_padding_changes_no_plan():
    cost = random_cost(6, 7)
    rows, columns = [0, 2, 3], [0, 1, 2, 3, 4]
    first, second = torch.zeros(1, 6).double(), torch.zeros(1, 7).double()
    first[0, rows], second[0, columns] = 1 / 3, 1 / 5
    plan, objective = solve(cost, first, second, ORDERED)
    alone = solve(cost[:, rows][:, :, columns], uniform(3), uniform(5), ORDERED)
    torch.testing.assert_close(plan[:, rows][:, :, columns], alone.plan)
    torch.testing.assert_close(objective, alone.objective)
    assert plan.sum() == pytest.approx(1)


def test_only_the_ordered_distance_sees_a_reversal(vocabulary):
    pairs = [(flat("abcdef"), flat("abcdef")), (flat("abcdef"), flat("fedcba"))]
    assert distances(pairs, vocabulary, None) == pytest.approx([0, 0], abs=1e-5)
    same, reversed_ = distances(pairs, vocabulary, ORDERED)
    assert same == pytest.approx(0, abs=1e-5) and reversed_ > 0.01
    assert distances(pairs, vocabulary, Order(5.0, 0.05, 10.0, 50))[1] > 0.3


def test_a_unit_is_the_sum_of_its_words(vocabulary):
    sentence = flat("abcdefghij")
    levels = levels_of(vocabulary.gather([sentence, flat("abcdefghijab")]))
    assert [vectors.shape[1] for vectors, _ in levels] == [1, 4, 16]
    for (vectors, mass), divisor in zip(levels, (16, 4, 1), strict=True):
        expected = torch.zeros_like(vectors[0])
        for word, unit in zip(sentence.words, sentence.units, strict=True):
            expected[unit // divisor] += vocabulary.table[vocabulary.rows[word]]
        torch.testing.assert_close(vectors[0], expected)
        assert (mass[0] > 0).tolist() == expected.any(1).tolist()
        assert mass[0].sum() == pytest.approx(1)


def test_the_context_encoder_follows_its_formula(vocabulary):
    encoder, units = ContextEncoder(WIDTH), vocabulary.table[:4].clone()
    units[2] = 0
    narrow = [encoder.narrow(unit / max(unit.norm(), 1e-9)) for unit in units]
    padded = [0 * narrow[0], *narrow, 0 * narrow[0]]
    states = [encoder.window(torch.cat(padded[place : place + 3])).relu() for place in (0, 1, 3)]
    torch.testing.assert_close(encoder(units[None], units.any(1)[None])[0], torch.stack(states).amax(0))


def test_untrained_word_vectors_keep_their_direction(vocabulary):
    cosines = torch.cosine_similarity(WordVectors(WIDTH)(vocabulary.table), vocabulary.table)
    torch.testing.assert_close(cosines, torch.ones(10))


def test_similarity_is_symmetric_and_padding_changes_nothing(vocabulary):
    network = MultiLevel(WIDTH).eval()
    a, b, long = flat("abc"), flat("cbade"), flat("abcdefghij" * 3)
    alone = network(vocabulary.gather([a]), vocabulary.gather([b]))
    batched = network(vocabulary.gather([a, long]), vocabulary.gather([b, long]))
    swapped = network(vocabulary.gather([b]), vocabulary.gather([a]))
    torch.testing.assert_close(batched.similarity[:1], alone.similarity)
    torch.testing.assert_close(batched.covered[:1], alone.covered)
    assert swapped.similarity.item() == pytest.approx(alone.similarity.item(), abs=0.01)
    assert alone.covered > 0.95 > swapped.covered
