"""Learning English entities from records in DocRED's format."""

from collections.abc import Sequence
from pathlib import Path

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities import MODEL
from storyforest_models.entities.finder import NUMBER, EntityFinder
from storyforest_models.spans import ENTITY_TYPES, ORGANISATION, OTHER, PERSON, PLACE, TIME, Span
from storyforest_models.tagging.corpus import Document, Record, read_windows
from storyforest_models.tagging.labeller import fit_span_labeller
from storyforest_models.tagging.scoring import run_over, score_spans
from storyforest_models.tagging.training_loop import Schedule

SCHEDULE = Schedule(epochs=4)

_TYPES = {"PER": PERSON, "LOC": PLACE, "ORG": ORGANISATION, "TIME": TIME, "NUM": NUMBER}
_NO_SPACE_BEFORE = frozenset((*",.;:!?)]%-/", "'s", "’s", "n't", "'"))
_NO_SPACE_AFTER = frozenset("([$£-/")


def train_entities(records: Sequence[Record], encoder: TransformerEncoder, out_folder: Path) -> Path:
    windows = read_windows([_document_of(record) for record in records], "en", encoder, variant=0)
    labeller = fit_span_labeller(
        windows, (*ENTITY_TYPES, NUMBER), SCHEDULE, width=64, layers=2, reads_pos=False
    )
    return labeller.save(MODEL, out_folder, encoder)


def evaluate_entities(
    records: Sequence[Record], encoder: TransformerEncoder, models_folder: Path | None = None
) -> dict[str, float]:
    """Exact spans of the five types, the rules for times included."""
    finder = EntityFinder("en", models_folder, encoder)
    documents = [
        Document(document.text, [span for span in document.spans if span.type != NUMBER])
        for document in map(_document_of, records)
    ]
    windows = read_windows(documents, "en", encoder)
    return score_spans(documents, windows, run_over(windows, finder.find))


def _document_of(record: Record) -> Document:
    try:
        text, places = _join_words(record["sents"])
        spans = []
        for mention in (mention for entity in record["vertexSet"] for mention in entity):
            words = places[mention["sent_id"]][slice(*mention["pos"])]
            spans.append(Span(words[0][0], words[-1][1], _TYPES.get(mention["type"], OTHER)))
    except (IndexError, KeyError, TypeError) as error:
        raise ModelError(f'Each record needs "sents" and "vertexSet", as in DocRED: {error!r}.') from error
    return Document(text, spans)


def _join_words(sentences: list[list[str]]) -> tuple[str, list[list[tuple[int, int]]]]:
    """The text as it would be written, and the place of each word in it."""
    text = ""
    places: list[list[tuple[int, int]]] = []
    is_glued, is_quoting = True, False
    for sentence in sentences:
        places.append([])
        for word in sentence:
            is_quoting ^= word == '"'
            if not (is_glued or word in _NO_SPACE_BEFORE or (word == '"' and not is_quoting)):
                text += " "
            places[-1].append((len(text), len(text) + len(word)))
            text += word
            is_glued = word in _NO_SPACE_AFTER or (word == '"' and is_quoting)
    return text, places
