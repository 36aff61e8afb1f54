"""Ordered Word Mover's Distance (Liu et al., WWW 2018), for a batch of pairs at once."""

from dataclasses import dataclass
from math import inf, log, pi, sqrt
from typing import NamedTuple

import torch


@dataclass(frozen=True)
class Order:
    """How much the order of words counts, and how long the solver works."""

    diagonal: float  # λ1, the reward for moving mass near the diagonal.
    smoothing: float  # λ2, the weight of the divergence from the prior.
    width: float  # σ of the Gaussian prior; infinite for no prior.
    # Fixed, so that a pair's result does not depend on the rest of its batch.
    iterations: int


ORDERED = Order(diagonal=0.05, smoothing=0.15, width=10.0, iterations=30)


class Solution(NamedTuple):
    plan: torch.Tensor
    objective: torch.Tensor


def cosine_cost(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """(pairs, M, width) and (pairs, N, width) give (pairs, M, N)."""
    lengths = first.norm(dim=2)[:, :, None] * second.norm(dim=2)[:, None, :]
    cost: torch.Tensor = 1 - first @ second.mT / lengths.clamp(min=1e-9)
    return cost


def shares(weights: torch.Tensor) -> torch.Tensor:
    return weights / weights.sum(1, keepdim=True)


def ordered_wmd(
    first: torch.Tensor,
    second: torch.Tensor,
    mass_a: torch.Tensor,
    mass_b: torch.Tensor,
    order: Order = ORDERED,
) -> torch.Tensor:
    """The distances of pairs of sentences, given as their words' vectors and masses.

    The least objective holds a term that grows with a sentence's length, even between it and itself. Taking
    away half of each sentence's own, as in a Sinkhorn divergence, makes equal sentences 0 apart.
    """
    own = sum(
        solve(cosine_cost(vectors, vectors), mass, mass, order).objective
        for vectors, mass in ((first, mass_a), (second, mass_b))
    )
    return solve(cosine_cost(first, second), mass_a, mass_b, order).objective - own / 2


def moving_cost(cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order) -> torch.Tensor:
    """⟨T, cost⟩ of the best plan. Gradients reach the cost, and take the plan as given."""
    return (solve(cost, first, second, order).plan * cost).sum((1, 2))


@torch.no_grad()
def solve(cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order) -> Solution:
    """Minimise ⟨T, cost⟩ − λ1·I(T) + λ2·KL(T‖P) over plans T by Sinkhorn's iterations, on logarithms.

    `cost` is (pairs, M, N). `first` (pairs, M) and `second` (pairs, N) are the words' masses, which sum to 1.
    A word without mass is padding, wherever it stands.
    """
    kernel = _log_kernel(cost, first > 0, second > 0, order)
    rows, columns = first.log()[:, :, None], second.log()[:, None, :]
    left, right = rows, columns
    for _ in range(order.iterations):
        left = rows - (kernel + right).logsumexp(2, keepdim=True)
        right = columns - (kernel + left).logsumexp(1, keepdim=True)
    # By duality. Padding gives 0 × −∞.
    potentials = (first * left[:, :, 0]).nansum(1) + (second * right[:, 0]).nansum(1)
    return Solution((left + kernel + right).exp(), order.smoothing * potentials)


def _log_kernel(cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order) -> torch.Tensor:
    i, j = first.cumsum(1).to(cost.dtype)[:, :, None], second.cumsum(1).to(cost.dtype)[:, None, :]
    m, n = i[:, -1:], j[:, :, -1:]
    gap = (i / m - j / n).square()
    kernel = (order.diagonal / (gap + 1) - cost) / order.smoothing
    if order.width == inf:
        return kernel
    return kernel - gap / (m**-2 + n**-2) / (2 * order.width**2) - log(order.width * sqrt(2 * pi))
