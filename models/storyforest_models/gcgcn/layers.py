"""GCGCN's layers. Nodes are [document, node, feature]; edges and pairs have a row each."""

import torch
from torch import Tensor, nn

from storyforest_models.gcgcn.batch import LINK_FEATURES, OUTSIDE, VALUES, Batch

_NEVER = -1e4  # Not infinite, so that a row of padding still has a softmax.
_ROWS = 128


class Features(nn.Module):
    """The sum of an embedding for each of several whole-number features."""

    def __init__(self, count: int, width: int, size: float) -> None:
        super().__init__()
        self.table = nn.Parameter(size * torch.randn(count * VALUES, width))

    def forward(self, features: Tensor) -> Tensor:
        rows = features + VALUES * torch.arange(features.shape[-1], device=features.device)
        sums = nn.functional.embedding_bag(rows.flatten(0, -2), self.table, mode="sum")
        return torch.unflatten(sums, 0, features.shape[:-1])


class ListLinear(nn.Linear):
    """For lists of any length. oneDNN compiles a kernel for every shape, so the rows are rounded up."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2)
        padded = nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS))
        return torch.unflatten(super().forward(padded)[: len(rows)], 0, input.shape[:-1])


def rows_of(values: Tensor, rows: Tensor) -> Tensor:
    """`values[rows]` over all but the last axis, with a faster backward pass."""
    return torch.unflatten(values.flatten(0, -2).index_select(0, rows.flatten()), 0, rows.shape)


def pool_mentions(words: Tensor, batch: Batch) -> Tensor:
    """A mention is the mean of its words, and a node is the log-sum-exp of its mentions."""
    mentions: Tensor = (batch.words_of_mentions @ words).float()
    peak = mentions.detach().amax(1, keepdim=True)
    sums: Tensor = (batch.mentions_of_nodes @ (mentions - peak).exp()).float()
    return (sums.clamp(min=1e-30).log() + peak) * batch.is_node[..., None]


class EdgeVectors(nn.Module):
    """e_uv, from the words of the sentences that link u and v."""

    def __init__(self, width: int, edge_width: int) -> None:
        super().__init__()
        self.keys = nn.Linear(width, edge_width // 2)
        self.positions = nn.Linear(edge_width // 2, OUTSIDE)  # Its weight's rows are the embeddings.
        self.sentence = ListLinear(2 * width, edge_width)
        self.features = Features(LINK_FEATURES, edge_width, 0.1)
        self.gate_sentence = ListLinear(edge_width, edge_width // 2)
        self.gate_node = nn.Linear(width, edge_width // 2, bias=False)
        self.gate = ListLinear(edge_width // 2, 1)
        self.edge = ListLinear(2 * edge_width, edge_width)

    def forward(self, words: Tensor, nodes: Tensor, batch: Batch) -> Tensor:
        scores = self.positions(self.keys(words).tanh()).mT
        scores = nn.functional.pad(scores, (0, 0, 0, 1), value=_NEVER)
        attended = scores.gather(1, batch.positions).softmax(-1) @ words
        views = rows_of(attended.unflatten(1, (-1, 2)).flatten(2), batch.link_rows).unflatten(1, (2, -1))
        # From here on, the second axis is the link's direction, and the third the entity that gates it.
        sentences = self.sentence(torch.cat([views, views.flip(1)], -1)) + self.features(batch.link_features)
        sentences = sentences.tanh()
        ends = rows_of(self.gate_node(nodes), torch.stack([batch.links, batch.links.flip(1)], 1))
        gates = self.gate((self.gate_sentence(sentences)[:, :, None] + ends).tanh()).sigmoid()
        gated, edges = (
            (gates * sentences[:, :, None]).flatten(2).flatten(0, 1),
            batch.edges_of_links.flatten(),
        )
        sums = gated.new_zeros(len(batch.edges), gated.shape[1]).index_add(0, edges, gated)
        vectors: Tensor = self.edge(sums / edges.bincount()[:, None])
        return vectors


class DenseConvolution(nn.Module):
    """Each layer reads the input and all the layers before it; the output joins the layers."""

    def __init__(self, width: int, edge_width: int, layers: int) -> None:
        super().__init__()
        part = width // layers
        self.from_nodes = nn.ModuleList(nn.Linear(width + layer * part, part) for layer in range(layers))
        self.from_edges = nn.ModuleList(nn.Linear(edge_width, part, bias=False) for _ in range(layers))

    def forward(self, nodes: Tensor, edges: Tensor, adjacency: Tensor, batch: Batch) -> Tensor:
        """Row v of a document's `adjacency` weighs the nodes that v hears from."""
        weighted = adjacency.flatten()[batch.edge_cells, None].float() * edges
        heard = weighted.new_zeros(batch.is_node.numel(), edges.shape[1])
        heard = heard.index_add(0, batch.edges[:, 0], weighted).unflatten(0, nodes.shape[:2])
        outputs = [nodes]
        for from_nodes, from_edges in zip(self.from_nodes, self.from_edges, strict=True):
            outputs.append((adjacency @ from_nodes(torch.cat(outputs, -1)) + from_edges(heard)).relu())
        return torch.cat(outputs[1:], -1)


class NeighbourAttention(nn.Module):
    """CAGGC's adjacency. A node is its own neighbour, by an edge vector of zeros."""

    def __init__(self, width: int, edge_width: int) -> None:
        super().__init__()
        # Nothing lies between the paper's w and its W1, W2 and W3, so each product is one row here.
        self.from_nodes = nn.Linear(width, 2, bias=False)
        self.from_edges = ListLinear(edge_width, 1, bias=False)

    def forward(self, nodes: Tensor, edges: Tensor, batch: Batch) -> Tensor:
        own, other = self.from_nodes(nodes).float().split(1, -1)
        scores: Tensor = own + other.mT
        scores = scores.flatten().index_add(0, batch.edge_cells, self.from_edges(edges)[:, 0].float())
        count, size = batch.is_node.shape
        loops = torch.eye(size, dtype=torch.bool, device=nodes.device).repeat(count, 1, 1)
        is_joined = loops.flatten().index_fill(0, batch.edge_cells, True)
        return scores.tanh().masked_fill(~is_joined, _NEVER).view(count, size, size).softmax(-1)


class GlobalAttention(nn.Module):
    """MAGGC's adjacency: self-attention among all the entities, its heads averaged."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.queries, self.keys = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, nodes: Tensor, edges: Tensor, batch: Batch) -> Tensor:
        queries, keys = (
            layer(nodes).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.queries, self.keys)
        )
        scores: Tensor = (queries @ keys.mT).float() / keys.shape[-1] ** 0.5
        return scores.masked_fill(~batch.is_node[:, None, None], _NEVER).softmax(-1).mean(1)


class Bilinear(nn.Module):
    """A bilinear plus a linear score for each relation. Its matrices share the axes of their inputs."""

    def __init__(self, width: int, relations: int) -> None:
        super().__init__()
        self.product = ListLinear(width, relations)
        self.linear = ListLinear(2 * width, relations, bias=False)

    def forward(self, pairs: Tensor) -> Tensor:
        subjects, objects = pairs.unbind(1)
        scores: Tensor = self.product(subjects * objects) + self.linear(pairs.flatten(1))
        return scores
