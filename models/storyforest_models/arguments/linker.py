"""Choosing each trigger's arguments among the candidates of its sentence."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from storyforest_models.arguments.candidates import (
    FACT_VALUES,
    FACTS,
    KINDS,
    UNITS,
    Pairs,
    noun_phrases,
    pair_up,
    whole_words,
)
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.spans import PARTICIPANT, ROLES, TIME, Span, Trigger, merge_spans
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.labeller import Labeller
from storyforest_models.tagging.layers import Projection
from storyforest_models.tagging.passage import PARTS_OF_SPEECH
from storyforest_models.tagging.storage import load_head

_WIDTH, _HIDDEN = 16, 96
# Lower than a half: the likeliest choice misses more arguments than is best for F1.
MIN_PROBABILITY = 0.4
# Most events have a participant, though the data often marks none, so the first one needs less.
MIN_FIRST_PARTICIPANT = 0.2


class PairScorer(nn.Module):
    """Scores "no role" and each of ROLES, from the units around the two spans and what lies between them."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.projection = Projection(features, _WIDTH, dropout=0.3)
        self.pos = nn.Embedding(PARTS_OF_SPEECH, _WIDTH)
        self.from_units = nn.Linear(UNITS * _WIDTH, _HIDDEN)
        self.from_facts = nn.EmbeddingBag(FACTS * FACT_VALUES, _HIDDEN, mode="mean")
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(_HIDDEN, 1 + len(ROLES))

    def forward(self, batch: Batch, pairs: Pairs) -> Tensor:
        units = (self.projection(batch) + self.pos(batch.pos)).flatten(0, 1)
        chosen = torch.embedding(units, torch.from_numpy(pairs.units).to(batch.device)).flatten(1)
        facts = torch.from_numpy(pairs.facts + FACT_VALUES * np.arange(FACTS)).to(batch.device)
        # The number of pairs is new in every batch, and in bfloat16 oneDNN would compile a kernel for each.
        with torch.autocast(batch.device.type, enabled=False):
            hidden = torch.relu(self.from_units(self.dropout(chosen)) + 2 * self.from_facts(facts))
            scores: Tensor = self.output(self.dropout(hidden))
        return scores


def propose(
    batch: Batch, triggers: list[list[Span]], entities: list[list[Span]], mentions: list[list[Span]] | None
) -> list[list[Span]]:
    """Each passage's candidates: in Chinese, `mentions` and entities; in English, entities and nouns."""
    if mentions is not None:
        return [merge_spans(*found) for found in zip(mentions, entities, strict=True)]
    return [
        sorted(names + noun_phrases(passage, names + actions), key=lambda span: span.start)
        for passage, actions, names in zip(batch.passages, triggers, entities, strict=True)
    ]


class Linker:
    """Links triggers to their arguments, in one language. The reader runs it after the other heads."""

    def __init__(self, lang: str, folder: Path | None, encoder: TransformerEncoder) -> None:
        stored = load_head(f"arguments/{lang}", folder, encoder.fingerprint)
        self._scorer = PairScorer(stored.settings["features"])
        stored.restore(self._scorer, encoder.device)
        self._knows_times = TIME in stored.settings["roles"]
        self._mentions = None
        self.paths = [stored.path]
        if lang == "zh":
            self._mentions, path = Labeller.load(f"arguments/{lang}/mentions", folder, encoder)
            self.paths.append(path)

    def link(
        self, batch: Batch, triggers: list[list[Span]], entities: list[list[Span]]
    ) -> list[list[Trigger]]:
        """A trigger gets any number of participants, and at most one place and one time."""
        mentions = None
        if self._mentions is not None:
            mentions = list(map(whole_words, batch.passages, self._mentions.find(batch)))
        candidates = propose(batch, triggers, entities, mentions)
        pairs = pair_up(batch, triggers, candidates)
        probabilities = self._scorer(batch, pairs).softmax(-1)[:, 1:].cpu().numpy()
        roles, scores = probabilities.argmax(1), probabilities.max(1)
        if not self._knows_times:
            # With no labels to learn from, the nearest time in the sentence is taken.
            is_time = pairs.facts[:, 0] // 2 == KINDS.index(TIME)
            roles[is_time] = ROLES.index(TIME)
            scores[is_time] = 1 - 0.05 * (pairs.facts[is_time, 1] // 2)
        best_first = np.argsort(-scores, kind="stable")[: (scores >= MIN_FIRST_PARTICIPANT).sum()]
        columns = (pairs.passages, pairs.triggers, pairs.candidates, roles, scores)
        chosen: defaultdict[tuple[int, int], list[Span]] = defaultdict(list)
        for row, trigger, candidate, role, score in zip(
            *(column[best_first].tolist() for column in columns), strict=True
        ):
            span, others = candidates[row][candidate], chosen[row, trigger]
            is_first, is_likely = all(other.type != ROLES[role] for other in others), score >= MIN_PROBABILITY
            if (is_first or is_likely) if ROLES[role] == PARTICIPANT else (is_first and is_likely):
                others.append(Span(span.start, span.end, ROLES[role], round(score, 3)))
        return [
            [_with_arguments(span, chosen.get((row, index), ())) for index, span in enumerate(spans)]
            for row, spans in enumerate(triggers)
        ]


def _with_arguments(span: Span, arguments: Sequence[Span]) -> Trigger:
    in_order = tuple(sorted(arguments, key=lambda argument: argument.start))
    return Trigger(span.start, span.end, span.type, span.score, in_order)
