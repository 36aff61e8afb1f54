"""The opening of an article, which is what the encoder reads and what shorter feeds carry."""

import re
from dataclasses import dataclass
from typing import Literal

Field = Literal["title", "text"]

# More than the encoder's 128 tokens in any script; the tokenizer makes the exact cut.
LEAD_CHARACTERS = 800
_SENTENCE_END = re.compile(r"[。！？।؟۔]|(?<=[a-z\dά-ώа-џ\u05d0-\u0dff가-힣]{2})[.!?][\"”]?(?=\s)|\n")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A stretch of an article's title or text. It starts at `start`, and has the same length as there."""

    field: Field
    start: int
    text: str


def body_of(title: str, text: str) -> str:
    """The text without the headline that scrapers often leave at its start."""
    return text.strip().removeprefix(title.strip()).lstrip()


def lead_excerpts(title: str, text: str) -> list[Excerpt]:
    """The headline and the start of the body, each with its place in the article."""
    headline, body = title.strip(), body_of(title, text)
    # The tokenizer breaks words in capitals into single letters.
    if headline.isupper() and len(headline.title()) == len(headline):
        headline = headline.title()
    excerpts = (
        Excerpt("title", len(title) - len(title.lstrip()), headline[:LEAD_CHARACTERS]),
        Excerpt("text", len(text.rstrip()) - len(body), body[:LEAD_CHARACTERS].rstrip()),
    )
    return [excerpt for excerpt in excerpts if excerpt.text]


def joined(excerpts: list[Excerpt]) -> str:
    return "\n".join(excerpt.text for excerpt in excerpts)


def cut(excerpts: list[Excerpt], start: int, end: int) -> list[Excerpt]:
    """The parts that lie between two positions of the joined text."""
    parts = []
    for excerpt in excerpts:
        if text := excerpt.text[max(start, 0) : max(end, 0)]:
            parts.append(Excerpt(excerpt.field, excerpt.start + max(start, 0), text))
        start, end = start - len(excerpt.text) - 1, end - len(excerpt.text) - 1
    return parts


def lead_of(title: str, text: str) -> str:
    """The headline and the start of the body, as one text for the encoder."""
    return joined(lead_excerpts(title, text))


def opening(text: str, characters: int) -> str:
    """The first sentences of a text: as many as it takes to pass that length."""
    end = _SENTENCE_END.search(text, characters, 4 * characters)
    return (text[: end.end()] if end else text[: 4 * characters]).strip()
