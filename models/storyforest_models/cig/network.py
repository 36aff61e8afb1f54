"""The Siamese encoder, the graph convolutions, and the combiner that adds their verdict to the SVM's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from storyforest_models.cig.graph import VERTEX_FEATURES, VIEWS, WORD_FEATURES, Graph

EMBEDDING, ENCODING, HIDDEN = 7, 16, 32
LAYERS = 2
DROPOUT = 0.1


@dataclass(frozen=True)
class Batch:
    """Words are in one run. Sentences and vertices are padded, graph by graph."""

    words: Tensor  # Rows of the embedding table; 0 for a word without one.
    word_features: Tensor
    sentences: Tensor  # Of each word, counted through the padded batch.
    holds: Tensor  # [graph, text, vertex, sentence]
    features: Tensor
    edges: Tensor

    @classmethod
    def of(cls, graphs: Sequence[Graph], vocabulary: NDArray[np.uint32], like: Tensor) -> "Batch":
        """`vocabulary` is sorted. The numbers get the device and the precision of `like`."""
        vertices, length = np.max([graph.holds.shape[1:] for graph in graphs], 0)
        holds = np.zeros((len(graphs), 2, vertices, length), np.float32)
        features = np.zeros((len(graphs), vertices, VERTEX_FEATURES), np.float32)
        edges = np.zeros((len(graphs), vertices - len(VIEWS), vertices - len(VIEWS)), np.float32)
        for row, graph in enumerate(graphs):
            holds[row, :, : graph.holds.shape[1], : graph.holds.shape[2]] = graph.holds
            features[row, : len(graph.features)] = graph.features
            edges[row, : len(graph.edges), : len(graph.edges)] = graph.edges
        words = np.concatenate([graph.words for graph in graphs])
        rows = np.searchsorted(vocabulary, words)
        known = np.append(vocabulary, 0)[rows] == words
        sentences = np.concatenate([graph.sentences + row * length for row, graph in enumerate(graphs)])
        return cls(
            torch.from_numpy(np.where(known & (rows < len(vocabulary)), rows + 1, 0)).to(like.device),
            torch.from_numpy(np.concatenate([graph.word_features for graph in graphs])).to(like),
            torch.from_numpy(sentences).to(like.device, torch.int64),
            *(torch.from_numpy(array).to(like) for array in (holds, features, edges)),
        )


class SiameseEncoder(nn.Module):
    """One convolution reads both texts, and c_A and c_B are its means over their words at a vertex."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words + 1, EMBEDDING)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.window = nn.Linear(3 * (EMBEDDING + WORD_FEATURES), ENCODING)

    def forward(self, batch: Batch) -> Tensor:
        """(|c_A - c_B|, c_A * c_B) for each vertex."""
        words = torch.cat([self.embedding.weight.index_select(0, batch.words), batch.word_features], 1)
        joined = (batch.sentences[1:] == batch.sentences[:-1])[:, None]
        before = nn.functional.pad(words[:-1] * joined, (0, 0, 1, 0))
        after = nn.functional.pad(words[1:] * joined, (0, 0, 0, 1))
        states = self.window(torch.cat([before, words, after], 1)).relu()
        graphs, _, _, length = batch.holds.shape
        sums = states.new_zeros(graphs * length, ENCODING).index_add(0, batch.sentences, states)
        sizes = torch.bincount(batch.sentences, minlength=graphs * length).to(sums)
        means = batch.holds @ sums.view(graphs, 1, length, -1)
        one, other = (means / (batch.holds @ sizes.view(graphs, 1, length, 1)).clamp(min=1)).unbind(1)
        return torch.cat([(one - other).abs(), one * other], 2)


class GraphConvolution(nn.Module):
    """H + relu(D^-1/2 A D^-1/2 H W + b). A vertex's similarity to itself is its self-loop."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(HIDDEN, HIDDEN)

    def forward(self, vertices: Tensor, edges: Tensor) -> Tensor:
        scale = edges.sum(2, keepdim=True).clamp(min=1e-6).rsqrt()
        mixed: Tensor = self.linear(scale * (edges @ (scale * vertices)))
        return vertices + mixed.relu()


class Cig(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.encoder = SiameseEncoder(words)
        self.standardise = Standardise(VERTEX_FEATURES)
        self.vertex = nn.Linear(2 * ENCODING + VERTEX_FEATURES, HIDDEN)
        self.layers = nn.ModuleList(GraphConvolution() for _ in range(LAYERS))
        self.summary = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear((len(VIEWS) + 1) * HIDDEN, HIDDEN), nn.ReLU()
        )
        self.verdict = nn.Linear(HIDDEN, 1)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The graph's own logit, and the vector that it is read from."""
        vertices = self.vertex(torch.cat([self.encoder(batch), self.standardise(batch.features)], 2)).relu()
        views, concepts = vertices[:, : len(VIEWS)], vertices[:, len(VIEWS) :]
        for layer in self.layers:
            concepts = layer(concepts, batch.edges)
        is_real = batch.edges.diagonal(dim1=1, dim2=2)[..., None] > 0
        pooled = (concepts * is_real).sum(1) / is_real.sum(1).clamp(min=1)
        summary = self.summary(torch.cat([views.flatten(1), pooled], 1))
        return self.verdict(summary)[:, 0], summary


class Standardise(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, rows: NDArray[np.float32]) -> None:
        self.mean.copy_(torch.from_numpy(rows.mean(0)))
        self.scale.copy_(torch.from_numpy(rows.std(0) + 0.05))

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.mean) / self.scale).clamp(-6, 6)


class Combined(nn.Module):
    """Corrects the SVM's margin, which is the first column of the context, by what the graph shows."""

    def __init__(self, words: int, context: int) -> None:
        super().__init__()
        self.cig = Cig(words)
        self.standardise = Standardise(context)
        self.combiner = nn.Sequential(
            nn.Linear(1 + HIDDEN + context, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, batch: Batch, context: Tensor) -> Tensor:
        """Two logits a pair: the combined one, and the graph's own."""
        own, summary = self.cig(batch)
        correction = self.combiner(torch.cat([own[:, None], summary, self.standardise(context)], 1))[:, 0]
        return torch.stack([context[:, 0] + correction, own], 1)
