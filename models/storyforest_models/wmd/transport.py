"""Ordered Word Mover's Distance (Liu et al., WWW 2018), for a batch of pairs at once."""

from dataclasses import dataclass
from math import inf, log, pi, sqrt

import torch


@dataclass(frozen=True)
class Order:
    """How much the order of words counts, and how long the solver works."""

    diagonal: float  # λ1, the reward for moving mass near the diagonal.
    smoothing: float  # λ2, the weight of the divergence from the prior.
    width: float  # σ of the Gaussian prior; infinite for no prior.
    # Fixed, so that a pair's result does not depend on the rest of its batch.
    iterations: int


ORDERED = Order(diagonal=0.1, smoothing=0.05, width=10.0, iterations=50)


def cosine_cost(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """(pairs, M, width) and (pairs, N, width) give (pairs, M, N)."""
    lengths = first.norm(dim=2)[:, :, None] * second.norm(dim=2)[:, None, :]
    cost: torch.Tensor = 1 - first @ second.mT / lengths.clamp(min=1e-9)
    return cost


def shares(weights: torch.Tensor) -> torch.Tensor:
    return weights / weights.sum(1, keepdim=True)


def movers_distance(
    cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order = ORDERED
) -> torch.Tensor:
    """The cost of the best plan, for each pair. Gradients reach the cost, and take the plan as given."""
    return (best_plan(cost, first, second, order) * cost).sum((1, 2))


@torch.no_grad()
def best_plan(cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order) -> torch.Tensor:
    """Minimise ⟨T, cost⟩ − λ1·I(T) + λ2·KL(T‖P) by Sinkhorn's iterations, on logarithms.

    `cost` is (pairs, M, N). `first` (pairs, M) and `second` (pairs, N) are the words' masses, which sum to 1.
    A word without mass is padding, wherever it stands.
    """
    kernel = _log_kernel(cost, first > 0, second > 0, order)
    rows, columns = first.log()[:, :, None], second.log()[:, None, :]
    left, right = rows, columns
    for _ in range(order.iterations):
        left = rows - (kernel + right).logsumexp(2, keepdim=True)
        right = columns - (kernel + left).logsumexp(1, keepdim=True)
    return (left + kernel + right).exp()


def _log_kernel(cost: torch.Tensor, first: torch.Tensor, second: torch.Tensor, order: Order) -> torch.Tensor:
    i, j = first.cumsum(1).to(cost.dtype)[:, :, None], second.cumsum(1).to(cost.dtype)[:, None, :]
    m, n = i[:, -1:], j[:, :, -1:]
    gap = (i / m - j / n).square()
    kernel = (order.diagonal / (gap + 1) - cost) / order.smoothing
    if order.width == inf:
        return kernel
    return kernel - gap / (m**-2 + n**-2) / (2 * order.width**2) - log(order.width * sqrt(2 * pi))
