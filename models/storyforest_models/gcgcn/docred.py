"""Records in DocRED's format."""

from collections.abc import Sequence

from storyforest_models import ModelError
from storyforest_models.entities.recipe import _TYPES, _join_words
from storyforest_models.gcgcn import Document, Entity
from storyforest_models.tagging.corpus import Record

Triple = tuple[int, str, int]  # The subject, the label and the object.


def read_records(records: Sequence[Record]) -> tuple[list[Document], list[set[Triple]]]:
    """Each record as a document, and its true relations."""
    documents, triples = [], []
    for number, record in enumerate(records, 1):
        try:
            documents.append(_document_of(record))
            triples.append({_triple_of(label, len(record["vertexSet"])) for label in record["labels"]})
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f'Record {number} needs "sents", "vertexSet" and "labels", as in DocRED: {error!r}.'
            ) from error
    return documents, triples


def _document_of(record: Record) -> Document:
    if not all(isinstance(sentence, list) for sentence in record["sents"]):
        raise ValueError("a sentence is not a list of words")
    text, places = _join_words(record["sents"])
    entities = []
    for mentions in record["vertexSet"]:
        spans = []
        for mention in mentions:
            sentence, (first, end) = mention["sent_id"], mention["pos"]
            if not (0 <= sentence < len(places) and 0 <= first < end <= len(places[sentence])):
                raise ValueError(f"sentence {sentence} has no words {first}-{end}")
            spans.append((places[sentence][first][0], places[sentence][end - 1][1]))
        kind = str(mentions[0]["type"])
        entities.append(Entity(_TYPES.get(kind, kind), tuple(spans)))
    return Document(text, [words[-1][1] for words in places[:-1] if words], entities)


def _triple_of(label: Record, entities: int) -> Triple:
    if label["h"] == label["t"] or not {label["h"], label["t"]} <= set(range(entities)):
        raise ValueError(f"h and t are {label['h']!r} and {label['t']!r}, not two of the {entities} entities")
    return int(label["h"]), str(label["r"]), int(label["t"])
