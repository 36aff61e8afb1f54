"""Summaries that quote what is new in each event. Importing this module does not import torch.

Start with `summariser`. `quotable` and `candidates` find the sentences, and `selection` picks among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from storyforest_models import ModelError
from storyforest_models.reader import TextReader
from storyforest_models.spans import Trigger

MAX_SENTENCES = 3
MAX_REPORTS = 3
# A summary is compared with those of this many ancestors, the nearest.
MAX_ANCESTORS = 12
# Nothing past this much of a text is quoted, so a caller may cut it here.
READ_CHARACTERS = 3000


@dataclass(frozen=True, slots=True)
class Report:
    """One article. A run of three or more spaces is text that was blanked, and no quote crosses it."""

    id: str
    title: str
    text: str
    triggers: tuple[Trigger, ...] = ()  # With offsets into `text`.


@dataclass(frozen=True, slots=True)
class Event:
    """An event to summarise from its `reports`, the most central first, or one that keeps its `summary`."""

    id: str
    parent: str | None = None
    reports: tuple[Report, ...] = ()
    summary: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Quote:
    article: str
    field: Literal["title", "text"]
    start: int
    end: int
    text: str  # Those characters of the field, with line breaks and other white space as single spaces.


class Summarising(Protocol):
    def summarise(self, events: Sequence[Event]) -> dict[str, list[Quote]]:
        """A summary for each event that has reports. Parents come before their children."""


def load_summariser(reader: TextReader, models_folder: Path | None = None) -> Summarising:
    """It shares the reader's encoder and device."""
    from storyforest_models.reader.neural import NeuralReader
    from storyforest_models.summary.summariser import Summariser

    if not isinstance(reader, NeuralReader):
        raise ModelError("Summaries need the encoder, which the fast profile lacks.")
    return Summariser(models_folder, reader._encoder)
