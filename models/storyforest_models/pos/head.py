"""Filling in the parts of speech of English passages."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.pos import MODEL
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.labeller import Labeller


class PosHead:
    def __init__(self, folder: Path | None, encoder: TransformerEncoder) -> None:
        self._labeller, self.path = Labeller.load(MODEL, folder, encoder)

    def fill_in(self, batch: Batch) -> list[NDArray[np.int64]]:
        """Set each passage's `pos`, and return them."""
        for passage, tags in zip(batch.passages, self._labeller(batch).argmax(-1).cpu().numpy(), strict=True):
            passage.pos = tags[: len(passage)]
        return [passage.pos for passage in batch.passages]
