"""One pass of the encoder, and every head on it. Importing this module does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from storyforest_models.encoder import DEFAULT_ENCODER, Device, Encoder
from storyforest_models.spans import Span, Trigger
from storyforest_models.tagging import LANGUAGES, Architecture


@dataclass(frozen=True, slots=True)
class Reading:
    """What the models find in one text. Spans are in order, and overlap no other of their own kind."""

    vector: NDArray[np.float16]  # What `Encoder.encode` gives.
    triggers: tuple[Trigger, ...]
    entities: tuple[Span, ...]
    category: str
    category_score: float
    characters: int  # How much of the text was read.


class TextReader(Encoder, Protocol):
    """Turns texts into readings: `neural.NeuralReader`, or `LexiconReader` in the fast profile."""

    @property
    def version(self) -> str:
        """Identifies the weights of the heads."""

    @property
    def device(self) -> str:
        """ "cpu" or "cuda"."""

    def read(self, texts: Sequence[str], langs: Sequence[str]) -> list[Reading]:
        """A reading a text, in the order given. A language without heads, such as "und", gets no spans."""

    def share_cores(self, ways: int) -> None:
        """Let the calling thread use only its share of the cores, because others read beside it."""

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Starts and ends of runs of whole sentences that cover the text, each short enough to `read`."""


def load_reader(
    encoder_name: str = DEFAULT_ENCODER,
    device: Device = "auto",
    models_folder: Path | None = None,
    tagger: Architecture | None = None,
    languages: Sequence[str] = LANGUAGES,
) -> TextReader:
    """Load the encoder and its heads.

    Heads come from `models_folder` where it has them. `tagger` forces one architecture everywhere.
    """
    from storyforest_models.encoder.transformer import TransformerEncoder
    from storyforest_models.reader.neural import NeuralReader

    return NeuralReader(TransformerEncoder(encoder_name, device), models_folder, tagger, languages)
