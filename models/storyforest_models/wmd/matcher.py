"""The trained model, ready to compare sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.tagging.storage import load_head
from storyforest_models.wmd import MODEL
from storyforest_models.wmd.factorization import Factorization
from storyforest_models.wmd.network import MultiLevel
from storyforest_models.wmd.vectors import StaticVectors, Vocabulary

Pair = tuple[Factorization, Factorization]

BATCH_PAIRS = {"cpu": 24, "cuda": 1024}


@dataclass(frozen=True, slots=True)
class Match:
    similarity: float  # From 0, unrelated, to 1, the same meaning.
    covered: float  # The share of the first sentence that the second says in like words.


class Matcher:
    """Scores pairs of sentences. The summariser asks it whether one repeats another."""

    def __init__(self, folder: Path | None, encoder: TransformerEncoder) -> None:
        stored = load_head(MODEL, folder, encoder.fingerprint)
        self.path = stored.path
        self._static = StaticVectors(encoder)
        self._network = MultiLevel(self._static.width)
        self._batch_pairs = BATCH_PAIRS[encoder.device]
        stored.restore(self._network, encoder.device)

    @torch.inference_mode()
    def vocabulary(self, sentences: Iterable[Iterable[str]]) -> Vocabulary:
        """The learned vectors of these sentences' words."""
        return self._static.vocabulary(sentences, self._network.words)

    @torch.inference_mode()
    def match(self, pairs: Sequence[Pair], vocabulary: Vocabulary | None = None) -> list[Match]:
        if not pairs:
            return []
        vocabulary = vocabulary or self.vocabulary(side.words for pair in pairs for side in pair)
        found: dict[int, Match] = {}
        for rows in batches_of(pairs, self._batch_pairs):
            first, second = (vocabulary.gather([pairs[row][side] for row in rows]) for side in (0, 1))
            similarity, covered = self._network(first, second)
            found.update(zip(rows, map(Match, similarity.tolist(), covered.tolist()), strict=True))
        return [found[row] for row in range(len(pairs))]


def batches_of(pairs: Sequence[Pair], size: int) -> Iterator[list[int]]:
    """Rows of like lengths, to pad little."""
    order = sorted(range(len(pairs)), key=lambda row: max(len(side.words) for side in pairs[row]))
    return (order[start : start + size] for start in range(0, len(order), size))
