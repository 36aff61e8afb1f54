"""Scored sentence pairs, and the ways to factorize them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.reader.neural import NeuralReader
from storyforest_models.spans import Trigger
from storyforest_models.tagging.corpus import Record
from storyforest_models.wmd.amr import from_amr
from storyforest_models.wmd.factorization import Factorization, flat, from_triggers
from storyforest_models.wmd.words import HAN, MAX_CHARACTERS, split_words

TOP_SCORE = 5


@dataclass(frozen=True)
class Forms:
    """One sentence, factorized in each way."""

    flat: Factorization
    triggers: Factorization
    amr: Factorization | None

    @property
    def best(self) -> Factorization:
        return self.amr or self.triggers


@dataclass(frozen=True)
class Example:
    first: Forms
    second: Forms
    similarity: float


def read_examples(
    records: Sequence[Record], encoder: TransformerEncoder, folder: Path | None
) -> list[Example]:
    """Records have `s1`, `s2` and `score`, and may have `amr1` and `amr2`. `folder` may hold taggers."""
    graphs = [_check(number, record) for number, record in enumerate(records, 1)]
    if len({record["score"] for record in records}) < 2:
        raise ModelError("The records need at least two different scores.")
    texts = list(dict.fromkeys(record[key] for record in records for key in ("s1", "s2")))
    triggers = dict(zip(texts, find_triggers(texts, encoder, folder), strict=True))

    def forms(text: str, amr: Factorization | None) -> Forms:
        words = split_words(text)
        return Forms(flat(words), from_triggers(text, words, triggers[text]), amr)

    return [
        Example(forms(record["s1"], first), forms(record["s2"], second), record["score"] / TOP_SCORE)
        for record, (first, second) in zip(records, graphs, strict=True)
    ]


def find_triggers(
    texts: list[str], encoder: TransformerEncoder, folder: Path | None
) -> list[tuple[Trigger, ...]]:
    texts = [text[:MAX_CHARACTERS] for text in texts]
    langs = ["zh" if HAN.search(text) else "en" for text in texts]
    reader = NeuralReader(encoder, folder, languages=langs)
    return [reading.triggers for reading in reader.read(texts, langs)]


def _check(number: int, record: Record) -> list[Factorization | None]:
    """Before the slow part. Gives the factorizations by the record's graphs."""
    score = record.get("score")
    if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= TOP_SCORE:
        raise ModelError(f'Record {number} needs a "score" from 0 to {TOP_SCORE}.')
    graphs = []
    for side in "12":
        text, penman = record.get(f"s{side}"), record.get(f"amr{side}") or ""
        if not isinstance(text, str) or not isinstance(penman, str):
            raise ModelError(f'Record {number} needs text in "s{side}", and in "amr{side}" if it has one.')
        try:
            graphs.append(from_amr(split_words(text), penman) if penman else None)
        except ModelError as error:
            raise ModelError(f'Record {number}, "amr{side}": {error}') from error
    return graphs
