"""Running the network over documents, and keeping it on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.gcgcn import MODEL, Document, Place, Relation, Support
from storyforest_models.gcgcn.batch import Batch, Example
from storyforest_models.gcgcn.graph import CHAINED, Graph, Words, build_graph, encode_words
from storyforest_models.gcgcn.network import Network, Shape
from storyforest_models.tagging.storage import load_head, save_head

BATCH_DOCUMENTS = {"cpu": 8, "cuda": 64}
_HELD_AT_ONCE = 128  # Documents, whose states are large.


@dataclass(frozen=True)
class NeuralExtractor:
    """The `Extractor` that runs GCGCN."""

    network: Network
    shape: Shape
    names: dict[str, str]  # In the order of the network's scores.
    encoder: TransformerEncoder

    @classmethod
    def load(cls, folder: Path | None, encoder: TransformerEncoder) -> Self:
        stored = load_head(MODEL, folder, encoder.fingerprint)
        shape, names = Shape(**stored.settings["shape"]), stored.settings["names"]
        network = Network(stored.settings["features"], len(names), shape)
        stored.restore(network, encoder.device)
        return cls(network, shape, names, encoder)

    def save(self, folder: Path) -> Path:
        settings = {
            "features": len(self.network.words.mean),
            "shape": asdict(self.shape),
            "names": self.names,
        }
        return save_head(MODEL, folder, self.encoder.fingerprint, self.network, settings)

    def extract(self, documents: Sequence[Document], least: float) -> list[list[Relation]]:
        found: dict[int, list[Relation]] = {}
        size = BATCH_DOCUMENTS[self.encoder.device]
        for held in range(0, len(documents), _HELD_AT_ONCE):
            examples = self.prepare(documents[held : held + _HELD_AT_ONCE])
            rows = sorted(examples, key=lambda row: len(examples[row].states))
            for start in range(0, len(rows), size):
                some = rows[start : start + size]
                relations = self._relations(Batch([examples[row] for row in some]), least)
                found.update(zip((held + row for row in some), relations, strict=True))
        return [found.get(row, []) for row in range(len(documents))]

    def prepare(self, documents: Sequence[Document]) -> dict[int, Example]:
        """By index, for the documents that have two entities or more."""
        graphs = {row: graph for row, graph in enumerate(map(build_graph, documents)) if len(graph.types) > 1}
        states = encode_words([documents[row] for row in graphs], list(graphs.values()), self.encoder)
        possible = self.network.possible.cpu().numpy()
        return {row: Example(graphs[row], words, possible) for row, words in zip(graphs, states, strict=True)}

    def _relations(self, batch: Batch, least: float) -> Iterator[list[Relation]]:
        with torch.inference_mode(), batch.precision():
            all_confidences = self.network(batch).sigmoid().cpu()
        labels = list(self.names)
        sizes = [len(example.pairs) for example in batch.examples]
        for example, confidences in zip(batch.examples, all_confidences.split(sizes), strict=True):
            graph, relations = example.graph, []
            for pair, label in np.argwhere(confidences.numpy() >= least):
                u, v = example.pairs[pair]
                confidence, supports = float(confidences[pair, label]), _supports(graph, u, v)
                relations.append(
                    Relation(graph.entities[u], labels[label], graph.entities[v], confidence, supports)
                )
            yield relations


def _supports(graph: Graph, u: int, v: int) -> tuple[Support, ...]:
    def place_of(words: Words) -> Place:
        return graph.places[words[0]][0], graph.places[words[1] - 1][1]

    supports = []
    links = [link for link in graph.links if set(link.entities) == {u, v} and link.kind != CHAINED]
    for link in sorted(links, key=lambda link: link.kind):
        anchors = dict(zip(link.entities, map(place_of, link.anchors), strict=True))
        supports.append(Support(place_of(link.words), (anchors[u], anchors[v])))
    return tuple(supports)
