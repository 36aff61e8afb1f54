"""Labelled records, joined into documents and cut into the windows that the heads meet in use."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.spans import Span, Trigger
from storyforest_models.tagging import LANGUAGES
from storyforest_models.tagging.passage import Passage, read_passage
from storyforest_models.tagging.sentences import cut_windows, sentence_ends

Record = Mapping[str, Any]

# Leads open with a headline, which the training sets lack: this share of windows is made to.
HEADLINE_SHARE = 0.3
_HEADLINE_CHARACTERS = 110


@dataclass(frozen=True)
class Document:
    text: str
    spans: list[Span]


@dataclass(frozen=True)
class Window:
    """A stretch of a document that the encoder reads in one pass, with its labelled spans."""

    document: int
    start: int  # In the document's text; the spans count from here.
    passage: Passage
    spans: list[Span]


def language_of(records: Sequence[Record]) -> str:
    found = {str(record.get("lang")) for record in records}
    if len(found) != 1 or not found <= set(LANGUAGES):
        raise ModelError(
            f'The records must all have the same "lang", {" or ".join(LANGUAGES)}; '
            f"they have {', '.join(sorted(found)) or 'none'}."
        )
    return found.pop()


def trigger_documents(records: Sequence[Record]) -> list[Document]:
    """Records have `text` and `triggers`, and may have `doc_id` and `arguments`."""
    sentences = []
    for number, record in enumerate(records, 1):
        try:
            triggers: list[Span] = [_trigger_of(trigger, record) for trigger in record["triggers"]]
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"Record {number} needs text, and triggers with a start, end and type within it: {error!r}."
            ) from error
        sentences.append(Document(record.get("text") or "", triggers))
    return join_documents(records, sentences)


def join_documents(records: Sequence[Record], parts: Sequence[Document]) -> list[Document]:
    """Join the parts of neighbouring records that have the same `doc_id`."""
    documents = []
    for _, rows in groupby(range(len(parts)), key=lambda row: records[row].get("doc_id", (row,))):
        text = ""
        spans: list[Span] = []
        for row in rows:
            if text:
                text += " " if text.endswith((".", '"', "”")) else "\n"
            spans += [shift(span, len(text)) for span in parts[row].spans]
            text += parts[row].text
        documents.append(Document(text, spans))
    return documents


def shift(span: Span, by: int) -> Span:
    moved = replace(span, start=span.start + by, end=span.end + by)
    if isinstance(moved, Trigger):
        return replace(moved, arguments=tuple(shift(argument, by) for argument in moved.arguments))
    return moved


def read_windows(
    documents: Sequence[Document], lang: str, encoder: TransformerEncoder, variant: int | None = None
) -> list[Window]:
    """Cut the documents into windows, and encode them.

    Each `variant` cuts and varies the documents in another way, for training; None varies nothing.
    """
    chance = random.Random(variant)
    cuts, texts = [], []
    for number, document in enumerate(documents):
        for start, end in _cuts(document.text, encoder, chance if variant else None):
            text = document.text[start:end]
            is_varied = variant is not None and chance.random() < HEADLINE_SHARE
            cuts.append((number, start))
            texts.append(_with_headline(text, lang, chance) if is_varied else text)
    windows = {}
    for row, encoded in encoder.encode_tokens(texts):
        if passage := read_passage(texts[row], lang, encoded):
            number, start = cuts[row]
            inside = _within(documents[number].spans, start, start + len(passage.text))
            windows[row] = Window(number, start, passage, [shift(span, -start) for span in inside])
    if not windows:
        raise ModelError("The records hold no text.")
    return [windows[row] for row in sorted(windows)]


def _trigger_of(trigger: Record, record: Record) -> Trigger:
    def place_of(span: Record) -> tuple[int, int]:
        if not 0 <= span["start"] < span["end"] <= len(record["text"]):
            raise ValueError(f"{span['start']}-{span['end']}")
        return int(span["start"]), int(span["end"])

    arguments = tuple(
        Span(*place_of(argument), str(argument["role"]))
        for argument in record.get("arguments") or ()
        if "event_id" in trigger and argument["event_id"] == trigger["event_id"]
    )
    return Trigger(*place_of(trigger), str(trigger["type"]), arguments=arguments)


def _cuts(text: str, encoder: TransformerEncoder, chance: random.Random | None) -> list[tuple[int, int]]:
    middle = chance.choice([0, *sentence_ends(text)]) if chance else 0
    return cut_windows(text[:middle], encoder.reach) + cut_windows(text, encoder.reach, middle)


def _within(spans: Iterable[Span], start: int, end: int) -> Iterator[Span]:
    return (span for span in spans if start <= span.start and span.end <= end)


def _with_headline(text: str, lang: str, chance: random.Random) -> str:
    """The first sentence loses its full stop and, half the time, gains capitals. No offset moves."""
    end = len(text[: next(iter(sentence_ends(text)), len(text))].rstrip())
    headline = text[:end]
    if headline.endswith((".", "。")):
        headline = headline[:-1] + "\n"
    if lang == "en" and chance.random() < 0.5:
        words = headline[:_HEADLINE_CHARACTERS].split(" ")
        shortest = chance.choice([1, 4])
        raised = (
            word[0].upper() + word[1:] if len(word) >= shortest and word[0].isascii() else word
            for word in words
        )
        headline = " ".join(raised) + headline[_HEADLINE_CHARACTERS:]
    return headline + text[end:]
