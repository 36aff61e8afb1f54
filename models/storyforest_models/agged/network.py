"""Event detection on an adaptively generated graph (Xie and Tu, AAAI 2022)."""

import torch
from torch import Tensor, nn

from storyforest_models.tagging.layers import BothWays, FeatureDropout

_IMPOSSIBLE = -1e4


class HeadSelector(nn.Module):
    """Biaffine scores s_ij = head_j' U dependent_i + head_j' v, and one head for each word."""

    def __init__(self, features: int, width: int, temperature: float = 1.0) -> None:
        super().__init__()
        self.as_head = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.as_dependent = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.biaffine = nn.Linear(width, width)  # Its weight is U, and its bias v.
        self.temperature = temperature

    def scores(self, words: Tensor) -> Tensor:
        """[passage, dependent, head]"""
        scores: Tensor = self.biaffine(self.as_dependent(words)) @ self.as_head(words).mT
        return scores.float()

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """[passage, dependent, head], one-hot; a row of zeros for padding and for a word that is alone."""
        others = ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        allowed = mask[:, :, None] & mask[:, None, :] & others
        scores = self.scores(words).masked_fill(~allowed, _IMPOSSIBLE)
        if not self.training:
            heads = scores.max(-1, keepdim=True).indices
            return torch.zeros_like(scores).scatter_(-1, heads, allowed.gather(-1, heads).to(scores.dtype))
        # Straight-through Gumbel-softmax: a sample goes forward, and the soft choice's gradient comes back.
        gumbel = -(-torch.rand_like(scores).clamp(min=1e-9).log()).log()
        soft = ((scores + gumbel) / self.temperature).softmax(-1)
        hard = torch.zeros_like(soft).scatter_(-1, soft.max(-1, keepdim=True).indices, 1.0)
        return (hard + (soft - soft.detach())) * allowed


class GatedConvolution(nn.Module):
    """h_i' = relu(IC_0(h_i) + sum_j g_ij sum_c alpha_ijc IC_c(h_j)), along and against the arcs."""

    def __init__(self, width: int, channels: int, *, gated: bool) -> None:
        super().__init__()
        self.channels = channels
        self.self_loop = nn.Linear(width, width)
        self.information = nn.Linear(width, channels * width)
        # The outputs of these three are laid out by direction, then by channel.
        self.bilinear = nn.Linear(width, 2 * channels * width, bias=False)
        self.receiver = nn.Linear(width, 2 * channels)
        self.sender = nn.Linear(width, 2 * channels, bias=False)
        self.gate = nn.Linear(width, 2) if gated else None  # The receiver's term and the sender's.
        nn.init.normal_(self.bilinear.weight, std=1 / width)

    def forward(self, words: Tensor, arcs: Tensor) -> Tensor:
        count, length, width = words.shape
        queries = self.bilinear(words).view(count, length * 2 * self.channels, width)
        products = (queries @ words.mT).view(count, length, 2, self.channels, length)
        # The selector learns from the arcs that it did not choose, so training must weigh every pair.
        weigh = self._weigh_all_pairs if self.training else self._weigh_arcs
        information = self.information(words).view(count, length, self.channels, width).transpose(1, 2)
        messages = weigh(words, arcs, products).flatten(2) @ information.flatten(1, 2)
        return torch.relu(self.self_loop(words) + messages)

    def _weigh_all_pairs(self, words: Tensor, arcs: Tensor, products: Tensor) -> Tensor:
        """g_ij alpha_ijc as [passage, i, c, j], from the bilinear terms as [passage, i, direction, c, j]."""
        count, length = words.shape[:2]
        logits: Tensor = products.float() + self.receiver(words).view(count, length, 2, self.channels, 1)
        logits = logits + self.sender(words).mT.reshape(count, 1, 2, self.channels, length)
        edges = torch.stack([arcs, arcs.mT], 2)
        if self.gate is not None:
            receiving, sending = self.gate(words).float().unbind(-1)
            edges = edges * torch.sigmoid(receiving[:, :, None] + sending[:, None, :])[:, :, None]
        return torch.sum(logits.softmax(3) * edges[:, :, :, None], 2)

    def _weigh_arcs(self, words: Tensor, arcs: Tensor, products: Tensor) -> Tensor:
        """The same, worked out only where there is an arc."""
        count, length = words.shape[:2]
        places = torch.arange(length, device=words.device)
        passages, dependents = arcs.sum(-1).nonzero(as_tuple=True)
        heads = (arcs * places).sum(-1).long()[passages, dependents]
        receiving, sending = (layer(words).float().chunk(2, -1) for layer in (self.receiver, self.sender))
        gates = None if self.gate is None else self.gate(words).float()
        weights = products.new_zeros(count, length, self.channels, length)
        for direction, (i, j) in enumerate([(dependents, heads), (heads, dependents)]):
            linear = receiving[direction][passages, i] + sending[direction][passages, j]
            alpha = (products[passages, i, direction, :, j] + linear).T.softmax(0).T
            if gates is not None:
                alpha = alpha * torch.sigmoid(gates[passages, i, :1] + gates[passages, j, 1:])
            weights[passages, i, :, j] += alpha.to(weights.dtype)
        return weights


class Agged(nn.Module):
    """A BiLSTM, a head for each word, and a gated multi-channel convolution over the graph that they make."""

    def __init__(
        self, features: int, width: int, dropout: float, *, graph: bool = True, gate: bool = True
    ) -> None:
        super().__init__()
        self.recurrent = BothWays(nn.LSTM, features, width // 2)
        self.dropout = FeatureDropout(dropout)
        self.selector = HeadSelector(width, width // 4) if graph else None
        self.convolution = GatedConvolution(width, channels=3, gated=gate)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        words = self.dropout(torch.cat(self.recurrent(inputs, mask.sum(1)), -1))
        if self.selector is None:
            return torch.relu(self.convolution.self_loop(words))
        convolved: Tensor = self.convolution(words, self.selector(words, mask))
        return convolved
