"""Graphs as arrays, and several of them as one batch of tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models.gcgcn.graph import MAX_ENTITIES, TYPES, Graph

_STEPS = (1, 2, 3, 5, 9, 17, 33, 65, 129)
DISTANCES = 2 * len(_STEPS) + 1
# A word's position: its distance from one entity, and its side of the other. OUTSIDE is in another sentence.
OUTSIDE = 3 * DISTANCES
# Every whole-number feature is below this.
VALUES = MAX_ENTITIES + 1
WORD_FEATURES, NODE_FEATURES, LINK_FEATURES, PAIR_FEATURES = 3, 3, 2, 5


def bucket(distances: NDArray[Any]) -> NDArray[np.int64]:
    """Signed distances on a roughly logarithmic scale, from 0 to DISTANCES - 1."""
    steps: NDArray[np.int64] = np.sign(distances) * np.searchsorted(_STEPS, abs(distances), "right")
    return steps + len(_STEPS)


class Example:
    """One graph's arrays. `possible[a, b]` says whether a subject of type a can have an object of type b."""

    def __init__(self, graph: Graph, states: torch.Tensor, possible: NDArray[np.bool_]) -> None:
        self.graph, self.states = graph, states
        count = len(graph.types)
        types = np.array([TYPES.index(kind) for kind in graph.types])
        self.mentions = np.array([(node, *at) for node, spans in enumerate(graph.mentions) for at in spans])
        self.node_features = np.stack([types, np.arange(count), bucket(np.bincount(self.mentions[:, 0]))], 1)
        self.word_features = np.zeros((len(graph.words), WORD_FEATURES), np.int64)
        self.word_features[:, 2] = np.diff(graph.sentences, prepend=-1) > 0
        for node, first, end in self.mentions:
            self.word_features[first:end, :2] = types[node] + 1, node + 1
        self._describe_links()
        self.pairs = np.argwhere(possible[types][:, types] & ~np.eye(count, dtype=bool))
        self.pair_features = self._describe_pairs(types)[*self.pairs.T]

    def _describe_links(self) -> None:
        """Links and edges run both ways: the second axis is the entity that comes first."""
        links, words = self.graph.links, np.arange(len(self.graph.words))
        self.links = np.array([link.entities for link in links], np.int64).reshape(-1, 2)
        anchors = np.array([link.anchors for link in links], np.int64).reshape(-1, 2, 2)
        first, end = np.array([link.words for link in links], np.int64).reshape(-1, 2).T[..., None, None]
        away = words - words.clip(anchors[..., :1], anchors[..., 1:] - 1)
        positions = 3 * bucket(away) + np.sign(away[:, ::-1]) + 1
        self.positions = np.where((first <= words) & (words < end), positions, OUTSIDE).astype(np.uint8)
        kinds = np.array([(2 * link.kind, 2 * link.kind + 1) for link in links], np.int64).reshape(-1, 2)
        # Only a pronoun makes the two ends of a link differ.
        self.link_features = np.stack(
            [kinds * (kinds > 1), bucket(anchors[:, ::-1, 0] - anchors[..., 0])], -1
        )

    def _describe_pairs(self, types: NDArray[np.int64]) -> NDArray[np.int64]:
        graph, (owners, starts, _) = self.graph, self.mentions.T
        firsts = np.searchsorted(owners, np.arange(len(types)))

        def nearest(places: NDArray[np.int64]) -> NDArray[np.int64]:
            gaps = places - places[:, None]
            keys = 2 * abs(gaps) + (gaps < 0)
            least = np.minimum.reduceat(np.minimum.reduceat(keys, firsts, 0), firsts, 1)
            return bucket(np.where(least % 2, -(least // 2), least // 2))

        names = [
            {word for first, end in spans for word in graph.words[first:end] if len(word) > 2}
            - {"the", "and"}
            for spans in graph.mentions
        ]
        overlaps = [[bool(a & b) * (1 + (a <= b) + 2 * (b <= a)) for b in names] for a in names]
        apart = bucket(starts[firsts] - starts[firsts, None])
        both_types = len(TYPES) * types[:, None] + types
        return np.stack([apart, nearest(starts), nearest(graph.sentences[starts]), overlaps, both_types], -1)


class Batch:
    """Words, links and nodes are padded to [document, item, ...]. Edges and pairs are plain lists.

    A node's number counts through the padded [document, node].
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        like = examples[0].states
        self.device = like.device
        width = _round_up(max(len(each.states) for each in examples), 16)
        size = _round_up(max(len(each.node_features) for each in examples), 8)
        most_links = _round_up(max(len(each.links) for each in examples), 32)
        most_mentions = _round_up(max(len(each.mentions) for each in examples), 16)
        self.states = like.new_empty(len(examples), width, like.shape[1])
        for states, each in zip(self.states, examples, strict=True):
            states[: len(each.states)] = each.states
            states[len(each.states) :] = 0
        self.lengths = self._tensor([len(each.states) for each in examples])
        self.word_features = self._pad([each.word_features for each in examples], (width, WORD_FEATURES))
        self.node_features = self._pad([each.node_features for each in examples], (size, NODE_FEATURES))
        self.is_node = self._pad([np.ones(len(each.node_features), bool) for each in examples], (size,))

        owner, first, end = self._pad([each.mentions for each in examples], (most_mentions, 3), -1).split(
            1, -1
        )
        words = torch.arange(width, device=self.device)
        self.words_of_mentions = ((first <= words) & (words < end)) / (end - first).clamp(min=1)
        self.mentions_of_nodes = (owner == torch.arange(size, device=self.device)).mT.float()

        positions = self._pad([each.positions for each in examples], (most_links, 2, width), OUTSIDE)
        self.positions = positions.flatten(1, 2).long()
        rows = list(enumerate(examples))
        self.link_rows = self._join([row * most_links + np.arange(len(each.links)) for row, each in rows])
        self.link_features = self._join([each.link_features for each in examples])
        self.links = self._join([row * size + each.links for row, each in rows])
        self.pairs = self._join([row * size + each.pairs for row, each in rows])
        self.pair_features = self._join([each.pair_features for each in examples])

        # A cell is a place in the flattened [document, node, node].
        self.edge_cells, self.edges_of_links = torch.unique(
            self.links * size + self.links.flip(1) % size, return_inverse=True
        )
        sources = self.edge_cells // size
        self.edges = torch.stack([sources, sources // size * size + self.edge_cells % size], 1)
        self.pair_cells = self.pairs[:, 0] * size + self.pairs[:, 1] % size

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.states.dtype == torch.bfloat16)

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    def _join(self, arrays: Sequence[NDArray[Any]]) -> torch.Tensor:
        return self._tensor(np.concatenate(arrays))

    def _pad(self, arrays: Sequence[NDArray[Any]], shape: tuple[int, ...], value: int = 0) -> torch.Tensor:
        padded = np.full((len(arrays), *shape), value, arrays[0].dtype)
        for target, array in zip(padded, arrays, strict=True):
            target[tuple(map(slice, array.shape))] = array
        return self._tensor(padded)


def _round_up(length: int, step: int) -> int:
    """oneDNN compiles and keeps a kernel for every shape that it meets, so keep the shapes few."""
    return max(1, -(-length // step)) * step
