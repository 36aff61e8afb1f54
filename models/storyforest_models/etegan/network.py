"""Emergency trigger extraction with graph attention (Chen and Liao), up to the CRF."""

import torch
from torch import Tensor, nn

from storyforest_models.tagging.layers import BothWays, FeatureDropout, neighbours


class GraphAttention(nn.Module):
    """z = Wh, e_ij = LeakyReLU(a'[z_i; z_j]), h_i' = elu(sum_j softmax_j(e_ij) z_j), the heads joined.

    A unit's neighbours are itself and the units within `radius` of it.
    """

    def __init__(self, width: int, heads: int, radius: int) -> None:
        super().__init__()
        self.radius = radius
        self.transform = nn.Linear(width, width, bias=False)
        self.attention = nn.Parameter(0.1 * torch.randn(2, heads, width // heads))  # The two halves of a.

    def forward(self, units: Tensor, mask: Tensor) -> Tensor:
        heads = self.attention.shape[1]
        nodes = self.transform(units)
        halves = torch.cat([torch.block_diag(*half) for half in self.attention])
        own, other = nn.functional.linear(nodes, halves).float().split(heads, -1)
        energies = nn.functional.leaky_relu(own + torch.stack(neighbours(other, self.radius)), 0.2)
        present = torch.stack(neighbours(mask, self.radius))[..., None]
        weights = energies.masked_fill(~present, -1e4).softmax(0).to(nodes.dtype)[..., None]
        nodes = nodes.unflatten(-1, (heads, -1))
        total = torch.zeros_like(nodes)
        for weight, shifted in zip(weights, neighbours(nodes, self.radius), strict=True):
            total = total.addcmul_(weight, shifted)
        return nn.functional.elu(total.flatten(2))


class Etegan(nn.Module):
    """A BiGRU whose directions are joined by a weighted sum, and graph attention added to it."""

    def __init__(self, features: int, width: int, dropout: float, *, attention: bool = True) -> None:
        super().__init__()
        self.recurrent = BothWays(nn.GRU, features, width)
        self.directions = nn.Parameter(torch.ones(2, width))
        self.dropout = FeatureDropout(dropout)
        self.attention = GraphAttention(width, heads=4, radius=2) if attention else None

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        forwards, backwards = self.recurrent(inputs, mask.sum(1))
        units: Tensor = self.directions[0] * forwards + self.directions[1] * backwards
        if self.attention is not None:
            # Added, not substituted: a mean over neighbours alone would blur a trigger's edges.
            units = units + self.attention(self.dropout(units), mask)
        return units
