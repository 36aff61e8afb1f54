"""GCGCN (Zhou et al., "Global Context-enhanced Graph Convolutional Networks for Document-level Relation
Extraction", COLING 2020), on the states of a frozen encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from storyforest_models.gcgcn.batch import NODE_FEATURES, PAIR_FEATURES, WORD_FEATURES, Batch
from storyforest_models.gcgcn.graph import TYPES
from storyforest_models.gcgcn.layers import (
    Bilinear,
    DenseConvolution,
    EdgeVectors,
    Features,
    GlobalAttention,
    ListLinear,
    NeighbourAttention,
    pool_mentions,
    rows_of,
)
from storyforest_models.tagging.layers import BothWays, FeatureDropout

BLOCKS = ("caggc", "maggc")

# Adam moves every weight alike, so with inputs of unit size the wide first layer would learn far too fast.
_INPUT_SIZE = 0.25
_FEATURE_WIDTH = 32


@dataclass(frozen=True)
class Shape:
    blocks: Sequence[str] = BLOCKS
    width: int = 192
    edge_width: int = 64
    rank: int = 256
    layers: int = 2
    heads: int = 4
    dropout: float = 0.2


class WordReader(nn.Module):
    """From the encoder's states to a short vector a word, which knows the entities around it."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.dropout = FeatureDropout(shape.dropout)
        self.projection = nn.Linear(features, shape.width)
        self.features = Features(WORD_FEATURES, shape.width, 0.05)
        self.sequence = BothWays(nn.LSTM, shape.width, shape.width // 2)

    def standardise_for(self, states: Tensor) -> None:
        """A few of a transformer's features are far larger than the rest, and would drown them."""
        self.mean.copy_(states.float().mean(0))
        self.scale.copy_(_INPUT_SIZE / (states.float().std(0, correction=0) + 1e-2))

    def forward(self, batch: Batch) -> Tensor:
        centred = self.dropout(batch.states - self.mean.to(batch.states.dtype))
        words = nn.functional.linear(centred, self.projection.weight * self.scale, self.projection.bias)
        words = self.dropout(words + self.features(batch.word_features).to(words.dtype))
        read: Tensor = self.dropout(0.5 * words + torch.cat(self.sequence(words, batch.lengths), -1))
        return read


class Block(nn.Module):
    """CAGGC and MAGGC differ only in their adjacency."""

    def __init__(self, name: str, shape: Shape) -> None:
        super().__init__()
        self.edges = EdgeVectors(shape.width, shape.edge_width)
        self.attention = (
            NeighbourAttention(shape.width, shape.edge_width)
            if name == "caggc"
            else GlobalAttention(shape.width, shape.heads)
        )
        self.convolution = DenseConvolution(shape.width, shape.edge_width, shape.layers)

    def forward(self, words: Tensor, nodes: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        edges = self.edges(words, nodes, batch)
        return self.convolution(nodes, edges, self.attention(nodes, edges, batch), batch), edges


class Network(nn.Module):
    """Scores each of a batch's pairs for each relation. A score is the log-odds against having none."""

    possible: Tensor

    def __init__(self, features: int, relations: int, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("possible", torch.ones(len(TYPES), len(TYPES), dtype=torch.bool))
        self.words = WordReader(features, shape)
        self.node_features = Features(NODE_FEATURES, shape.width, 0.05)
        self.blocks = nn.ModuleList(Block(name, shape) for name in shape.blocks)
        self.dropout = FeatureDropout(shape.dropout)
        self.roles = nn.Linear((1 + len(shape.blocks)) * shape.width, 2 * shape.rank)
        self.pair_features = Features(PAIR_FEATURES, _FEATURE_WIDTH, 0.3)
        self.context = ListLinear(_FEATURE_WIDTH + len(shape.blocks) * shape.edge_width, 2 * shape.rank)
        self.classifier = Bilinear(shape.rank, relations)
        nn.init.constant_(self.classifier.product.bias, -7)  # Nearly every pair has no relation.

    def forward(self, batch: Batch) -> Tensor:
        words = self.words(batch)
        nodes = pool_mentions(words, batch) + self.node_features(batch.node_features)
        outputs, context = [nodes], [self.pair_features(batch.pair_features).to(words.dtype)]
        # A pair with no edge reads the row after the last, which is zeros.
        cells = batch.edge_cells.new_full((batch.is_node.numel() * nodes.shape[1],), len(batch.edges))
        cells[batch.edge_cells] = torch.arange(len(batch.edges), device=batch.device)
        for block in self.blocks:
            output, edges = block(words, nodes, batch)
            nodes = nodes + output
            outputs.append(output)
            context.append(rows_of(nn.functional.pad(edges, (0, 0, 0, 1)), cells[batch.pair_cells]))
        roles = self.roles(self.dropout(torch.cat(outputs, -1))).unflatten(-1, (2, -1))
        pairs = rows_of(roles, 2 * batch.pairs + torch.arange(2, device=batch.device))
        pairs = pairs + self.context(torch.cat(context, -1)).view_as(pairs)
        scores: Tensor = self.classifier(pairs.tanh()).float()
        return scores


def threshold_loss(scores: Tensor, is_true: Tensor) -> Tensor:
    """Summed over pairs: each true relation should beat "none", at 0, and that all the false ones."""
    against = nn.functional.pad(scores.masked_fill(is_true, -1e4), (0, 1)).logsumexp(1)
    return against.sum() + nn.functional.softplus(-scores[is_true]).sum()
