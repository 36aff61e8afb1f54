"""Learning parts of speech from the records that `teacher.py` writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.pos import MODEL, TAGS
from storyforest_models.pos.head import PosHead
from storyforest_models.spans import Span
from storyforest_models.tagging.corpus import Document, Record, Window, join_documents, read_windows
from storyforest_models.tagging.labeller import Labeller
from storyforest_models.tagging.scoring import run_over
from storyforest_models.tagging.training_loop import Schedule, seeded

SCHEDULE = Schedule(epochs=5)


def train_pos(records: Sequence[Record], encoder: TransformerEncoder, out_folder: Path) -> Path:
    windows = read_windows(_documents(records), "en", encoder, variant=0)
    passages = [window.passage for window in windows]
    with seeded():
        labeller = Labeller(passages[0].states.shape[1], TAGS, 32, 1, finds_spans=False, reads_pos=False)
        labeller.learn(passages, [_tags_of(window) for window in windows], SCHEDULE)
    return labeller.save(MODEL, out_folder, encoder)


def evaluate_pos(
    records: Sequence[Record], encoder: TransformerEncoder, models_folder: Path | None = None
) -> dict[str, float]:
    head = PosHead(models_folder, encoder)
    windows = read_windows(_documents(records), "en", encoder)
    found = np.concatenate(run_over(windows, head.fill_in))
    return {"accuracy": float((found == np.concatenate([_tags_of(window) for window in windows])).mean())}


def _documents(records: Sequence[Record]) -> list[Document]:
    try:
        parts = [Document(record["text"], [Span(*token) for token in record["pos"]]) for record in records]
    except (KeyError, TypeError) as error:
        raise ModelError('Each record needs "text", and "pos": a list of [start, end, tag].') from error
    return join_documents(records, parts)


def _tags_of(window: Window) -> NDArray[np.int64]:
    tags = np.zeros(len(window.passage), np.int64)
    # Backwards, so that a unit that spaCy cuts in two takes the tag of its first part.
    for span in reversed(window.spans):
        if span.type in TAGS:
            tags[slice(*window.passage.units_of(span.start, span.end))] = TAGS.index(span.type)
    return tags
