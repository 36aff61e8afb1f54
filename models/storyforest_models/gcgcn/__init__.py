"""Relations between the entities of an English document. Importing this module does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from storyforest_models import ModelError
from storyforest_models.reader import TextReader

MODEL = "gcgcn/en"

Place = tuple[int, int]  # A start and an end, in characters.


@dataclass(frozen=True, slots=True)
class Entity:
    type: str
    mentions: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    sentence_ends: Sequence[int]  # Of each sentence but the last.
    entities: Sequence[Entity]


@dataclass(frozen=True, slots=True)
class Support:
    """A sentence that names both entities; or one with a pronoun for either, and the sentence before it."""

    place: Place
    mentions: tuple[Place, Place]  # Of the subject and of the object.


@dataclass(frozen=True, slots=True)
class Relation:
    """`subject` and `object` are indices into the document's entities."""

    subject: int
    label: str
    object: int
    confidence: float
    supports: tuple[Support, ...]  # Those with no pronoun come first.


class Extractor(Protocol):
    @property
    def names(self) -> dict[str, str]:
        """Each label that it knows, with its name for a reader."""

    def extract(self, documents: Sequence[Document], least: float) -> list[list[Relation]]:
        """For each document, the relations that have at least that confidence."""


def load_extractor(reader: TextReader, models_folder: Path | None = None) -> Extractor:
    """It shares the reader's encoder and device."""
    from storyforest_models.gcgcn.extractor import NeuralExtractor
    from storyforest_models.reader.neural import NeuralReader

    if not isinstance(reader, NeuralReader):
        raise ModelError("Relations need a reader from `load_reader`.")
    return NeuralExtractor.load(models_folder, reader._encoder)
