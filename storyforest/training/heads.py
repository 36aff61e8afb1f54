"""Training and scoring the heads on the encoder, from files in their data sets' formats. It imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.intake.files import read_lines
from storyforest.intake.validation import decode
from storyforest_models.arguments.recipe import evaluate_arguments, train_arguments
from storyforest_models.category.recipe import evaluate_category, train_category
from storyforest_models.encoder import Device
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities.recipe import evaluate_entities, train_entities
from storyforest_models.gcgcn.recipe import evaluate_relations, train_relations
from storyforest_models.pos.recipe import evaluate_pos, train_pos
from storyforest_models.tagging import Architecture
from storyforest_models.tagging.corpus import language_of
from storyforest_models.triggers.recipe import evaluate_triggers, train_triggers
from storyforest_models.wmd.recipe import evaluate_sentences, train_sentences
from storyforest_models.word2vec.recipe import train_word2vec

_TRAINERS = {
    "pos": train_pos,
    "entities": train_entities,
    "arguments": train_arguments,
    "category": train_category,
    "wmd": train_sentences,
}
_SCORERS = {
    "pos": evaluate_pos,
    "entities": evaluate_entities,
    "arguments": evaluate_arguments,
    "category": evaluate_category,
    "sentences": evaluate_sentences,
    "relations": evaluate_relations,
}


def train_head(
    model: str, files: Sequence[Path], encoder: str, device: Device, folder: Path, tagger: Architecture | None
) -> Path:
    """Train one model on the encoder into the folder, and return its file."""
    with _records(files) as records:
        if model == "word2vec":
            return train_word2vec(records, language_of(records), folder)
        loaded = TransformerEncoder(encoder, device)
        if model in _TRAINERS:
            return _TRAINERS[model](records, loaded, folder)
        named: dict[str, Architecture] = {"agged": "agged", "etegan": "etegan"}
        return train_triggers(records, loaded, folder, named.get(model, tagger))


def train_gcgcn(
    files: Sequence[Path], encoder: str, device: Device, folder: Path, resume: bool, names: Path | None
) -> Path:
    try:
        named = TypeAdapter(dict[str, str]).validate_json(names.read_bytes()) if names else None
    except ValidationError as error:
        raise StoryForestError(f"{names} is not a JSON object from labels to their names.") from error
    with _records(files) as records:
        loaded = TransformerEncoder(encoder, device)
        return train_relations(records, loaded, folder, folder if resume else None, named)


def evaluate_head(
    model: str,
    files: Sequence[Path],
    encoder: str,
    device: Device,
    folder: Path | None,
    tagger: Architecture | None,
) -> dict[str, Any]:
    """The scores of one model on labelled files."""
    with _records(files) as records:
        loaded = TransformerEncoder(encoder, device)
        if model in _SCORERS:
            return _SCORERS[model](records, loaded, folder)
        return evaluate_triggers(records, loaded, folder, tagger)


@contextmanager
def _records(files: Sequence[Path]) -> Iterator[list[dict[str, Any]]]:
    records = []
    for place, line in read_lines(files):
        try:
            record = decode(line) if isinstance(line, bytes) else line
        except BadArticle as error:
            record = error
        if not isinstance(record, dict):
            raise StoryForestError(
                f"{place}: {record if isinstance(record, BadArticle) else 'not a JSON object'}"
            )
        records.append(record)
    if not records:
        raise StoryForestError("The files hold no records.")
    try:
        yield records
    except KeyError as error:
        raise StoryForestError(
            f"A record lacks the field {error}. docs/training.md gives the formats."
        ) from error
