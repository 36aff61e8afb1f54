"""A trigger tagger's network: the input of a unit, AGGED or ETEGAN over the inputs, and the tags."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from storyforest_models.agged.network import Agged
from storyforest_models.etegan.crf import Crf
from storyforest_models.etegan.network import Etegan
from storyforest_models.tagging import Architecture
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.layers import FeatureDropout, Projection
from storyforest_models.tagging.lexicon import TAGS_KEPT
from storyforest_models.tagging.passage import PARTS_OF_SPEECH, SHAPES
from storyforest_models.word2vec import Word2vec

_SMALL = 16
_LEXICON_WIDTH = 48
_OWN_CONTEXTS = 2  # A unit's first contexts are the unit and its word, without their neighbours.


@dataclass(frozen=True)
class Design:
    """A tagger's architecture and sizes. It is saved with the weights."""

    architecture: Architecture
    projection: int
    width: int
    dropout: float
    # The likeliest tags miss more triggers than is best for F1. AGGED takes a tag whose log-probability is
    # above minus this; ETEGAN takes this from the score of "outside".
    eagerness: float
    lexicon_share: float = 0  # AGGED's probabilities are averaged with the lexicon's, which get this weight.
    # The rest are for ablations.
    graph: bool = True
    gate: bool = True
    attention: bool = True
    lexicon: bool = True


class LexiconEvidence(nn.Module):
    """Turns what the lexicon recalls into an input vector, and into a direct vote for each tag."""

    def __init__(self, contexts: int, tags: int) -> None:
        super().__init__()
        self.tags = tags
        self.weights = nn.Parameter(torch.full((contexts, 1), 2 / contexts))
        self.from_votes = nn.Linear(tags, _LEXICON_WIDTH, bias=False)
        self.from_strengths = nn.Linear(4 * contexts, _LEXICON_WIDTH)

    def forward(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        tags, shares, counts = evidence.split(TAGS_KEPT, -1)
        tags = tags.long()
        weighted = torch.log1p(10 * shares) * self.weights
        votes = evidence.new_zeros(*evidence.shape[:2], self.tags).scatter_add_(
            2, tags.flatten(2), weighted.flatten(2)
        )
        total, counts = shares.sum(-1), counts[..., 0] / 3
        begins = shares[..., 0] * (tags[..., 0] & 1)
        strengths = torch.cat([total, begins, counts, total * counts], -1)
        return self.from_votes(votes) + self.from_strengths(strengths), votes


class TriggerNetwork(nn.Module):
    word_vectors: Tensor

    def __init__(
        self, design: Design, features: int, contexts: int, tags: int, word2vec: Word2vec | None
    ) -> None:
        super().__init__()
        self.design = design
        self.word2vec = word2vec
        self.projection = Projection(features, design.projection, design.dropout)
        self.shapes = nn.Embedding(SHAPES, _SMALL)
        self.pos = nn.Embedding(PARTS_OF_SPEECH, _SMALL)
        self.evidence = LexiconEvidence(contexts, tags)
        self.dropout = FeatureDropout(design.dropout)
        inputs = design.projection + 2 * _SMALL + _LEXICON_WIDTH
        if word2vec is not None:
            # Scaled to the size of the other inputs. Unknown words take the last row, of zeros.
            vectors = np.pad(word2vec.vectors.astype(np.float32), ((0, 1), (0, 0)))
            self.register_buffer(
                "word_vectors", torch.from_numpy(vectors) * vectors.shape[1] ** 0.5, persistent=False
            )
            inputs += vectors.shape[1]
        self.body: nn.Module
        if design.architecture == "agged":
            self.body = Agged(inputs, design.width, design.dropout, graph=design.graph, gate=design.gate)
            self.crf = None
        else:
            self.body = Etegan(inputs, design.width, design.dropout, attention=design.attention)
            self.crf = Crf(tags)
            self.crf.forbid_broken_spans()
        self.output = nn.Linear(design.width + design.projection, tags)
        with torch.no_grad():
            self.output.bias[0] = 2 + np.log(tags)  # Most units are outside.

    def forward(self, batch: Batch, evidence: Tensor) -> Tensor:
        """A score for each tag of each unit. `evidence` is what the lexicon recalls of the units."""
        contextual = self.projection(batch)
        recalled, votes = self.evidence(evidence if self.design.lexicon else torch.zeros_like(evidence))
        inputs = [contextual, self.shapes(batch.shapes), self.pos(batch.pos), recalled]
        if self.word2vec is not None:
            rows = batch.pad([self.word2vec.rows_of(passage.words) for passage in batch.passages])
            inputs.append(torch.embedding(self.word_vectors, rows))
        joined = torch.cat([part.to(contextual.dtype) for part in inputs], -1)
        hidden = self.body(self.dropout(joined), batch.mask).to(contextual.dtype)
        scores: Tensor = votes + self.output(self.dropout(torch.cat([hidden, contextual], -1)))
        return scores

    def loss(self, batch: Batch, evidence: Tensor, tags: Tensor) -> Tensor:
        scores = self(batch, evidence)
        if self.crf is None:
            return nn.functional.cross_entropy(
                scores.flatten(0, 1), tags.masked_fill(~batch.mask, -100).flatten()
            )
        return -self.crf.log_likelihood(scores, tags, batch.mask).sum() / batch.mask.sum()

    def decode(self, batch: Batch, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """Each unit's tag, and the probability that it is not outside, judged from its own scores."""
        scores = self(batch, evidence)
        probabilities = scores.softmax(-1)
        inside = 1 - probabilities[..., 0]
        if self.crf is None:
            if share := self.design.lexicon and self.design.lexicon_share:
                tags, shares, _ = evidence[:, :, :_OWN_CONTEXTS].split(TAGS_KEPT, -1)
                votes = shares.flatten(2) * (share / _OWN_CONTEXTS)
                probabilities.mul_(1 - share).scatter_add_(2, tags.long().flatten(2), votes)
            probabilities[..., 0] = math.exp(-self.design.eagerness)
            return probabilities.max(-1).indices, inside
        scores[..., 0] -= self.design.eagerness
        return self.crf.decode(scores, batch.mask), inside
