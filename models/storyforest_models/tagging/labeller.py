"""The light head: a tag for each unit from a few convolutions. It finds parts of speech and mentions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.spans import Span
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.bio import count_tags, spans_of, tags_of
from storyforest_models.tagging.corpus import Window
from storyforest_models.tagging.layers import FeatureDropout, Projection, neighbours
from storyforest_models.tagging.passage import PARTS_OF_SPEECH, SHAPES, Passage
from storyforest_models.tagging.storage import load_head, save_head
from storyforest_models.tagging.training_loop import Schedule, fit, seeded


class Labeller(nn.Module):
    def __init__(
        self,
        features: int,
        names: Sequence[str],
        width: int,
        layers: int,
        *,
        finds_spans: bool,
        reads_pos: bool,
    ) -> None:
        super().__init__()
        self.names = list(names)
        self.settings: dict[str, Any] = {
            "features": features,
            "names": self.names,
            "width": width,
            "layers": layers,
            "finds_spans": finds_spans,
            "reads_pos": reads_pos,
        }
        self.projection = Projection(features, width, dropout=0.2)
        self.shapes = nn.Embedding(SHAPES, width)
        self.pos = nn.Embedding(PARTS_OF_SPEECH, width) if reads_pos else None
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(layers))
        self.dropout = FeatureDropout(0.1)
        self.output = nn.Linear(width, count_tags(names) if finds_spans else len(names))

    @classmethod
    def load(cls, model: str, folder: Path | None, encoder: TransformerEncoder) -> tuple["Labeller", Path]:
        stored = load_head(model, folder, encoder.fingerprint)
        labeller = cls(**stored.settings)
        stored.restore(labeller, encoder.device)
        return labeller, stored.path

    def save(self, model: str, folder: Path, encoder: TransformerEncoder) -> Path:
        return save_head(model, folder, encoder.fingerprint, self, self.settings)

    def forward(self, batch: Batch) -> Tensor:
        hidden = self.projection(batch)
        hidden = hidden + self.shapes(batch.shapes).to(hidden.dtype)
        if self.pos is not None:
            hidden = hidden + self.pos(batch.pos).to(hidden.dtype)
        mask = batch.mask[..., None].to(hidden.dtype)
        for convolution in self.convolutions:
            hidden = hidden + convolution(torch.cat(neighbours(self.dropout(hidden) * mask, 1), -1)).relu()
        logits: Tensor = self.output(self.dropout(hidden))
        return logits.float()

    def learn(
        self, passages: Sequence[Passage], tags: Sequence[NDArray[np.int64]], schedule: Schedule
    ) -> None:
        def loss_of(batch: Batch, rows: list[int]) -> Tensor:
            gold = batch.pad([tags[row] for row in rows])
            return nn.functional.cross_entropy(self(batch)[batch.mask], gold[batch.mask])

        fit(self, passages, loss_of, schedule)

    def find(self, batch: Batch) -> list[list[Span]]:
        scores, tags = self(batch).softmax(-1).max(-1)
        return spans_of(batch, tags, scores, self.names)


def fit_span_labeller(
    windows: Sequence[Window],
    types: Sequence[str],
    schedule: Schedule,
    *,
    width: int,
    layers: int,
    reads_pos: bool,
) -> Labeller:
    passages = [window.passage for window in windows]
    with seeded():
        labeller = Labeller(
            passages[0].states.shape[1], types, width, layers, finds_spans=True, reads_pos=reads_pos
        )
        labeller.learn(
            passages, [tags_of(window.passage, window.spans, types) for window in windows], schedule
        )
    return labeller
