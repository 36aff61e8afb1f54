"""Word vectors from the encoder's static input embeddings. They cost no pass of the encoder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import torch
from torch.nn.functional import embedding, embedding_bag

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.wmd.factorization import Factorization
from storyforest_models.wmd.words import spelling

_CACHED_WORDS = 100_000
_WORDS_AT_ONCE = 512  # Few enough to stay in a processor's cache.


@dataclass(frozen=True)
class Sentences:
    """Factorized sentences, padded to one length with vectors of zeros."""

    vectors: torch.Tensor  # (sentences, words, width)
    units: torch.Tensor  # (sentences, words): each word's place in the last level; -1 for padding.


@dataclass(frozen=True)
class Vocabulary:
    rows: dict[str, int]
    table: torch.Tensor

    def gather(self, sentences: Sequence[Factorization]) -> Sentences:
        words = np.zeros((len(sentences), max(len(sentence.words) for sentence in sentences)), np.int64)
        units = np.full_like(words, -1)
        for row, sentence in enumerate(sentences):
            words[row, : len(sentence.words)] = [self.rows[word] for word in sentence.words]
            units[row, : len(sentence.words)] = sentence.units
        rows, places = (torch.from_numpy(each).to(self.table.device) for each in (words, units))
        return Sentences(embedding(rows, self.table).mul_((places >= 0)[..., None]), places)

    def sums(self, sentences: Iterable[Iterable[str]]) -> torch.Tensor:
        """The root of each sentence's tree, whatever its factorization."""
        return _sum_rows(self.table, [[self.rows[word] for word in words] for words in sentences])


class StaticVectors:
    """A word's vector is the sum of the embeddings of its pieces."""

    def __init__(self, encoder: TransformerEncoder) -> None:
        self._table = encoder.piece_vectors
        self._pieces = lru_cache(_CACHED_WORDS)(lambda word: tuple(encoder.pieces(spelling(word))))
        self.width = self._table.shape[1]

    def vocabulary(
        self, sentences: Iterable[Iterable[str]], then: Callable[[torch.Tensor], torch.Tensor] = torch.clone
    ) -> Vocabulary:
        """A row for each distinct word, with `then` applied to its vector."""
        words = list(dict.fromkeys(chain.from_iterable(sentences)))
        parts = [
            then(
                _sum_rows(self._table, list(map(self._pieces, words[start : start + _WORDS_AT_ONCE]))).float()
            )
            for start in range(0, len(words), _WORDS_AT_ONCE)
        ]
        return Vocabulary({word: row for row, word in enumerate(words)}, torch.cat(parts))


def _sum_rows(table: torch.Tensor, bags: Sequence[Sequence[int]]) -> torch.Tensor:
    rows, sizes = (
        torch.from_numpy(np.fromiter(each, np.int64)).to(table.device)
        for each in (chain.from_iterable(bags), map(len, bags))
    )
    return embedding_bag(rows, table, sizes.cumsum(0) - sizes, mode="sum")
