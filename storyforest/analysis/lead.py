"""The opening of an article, which is what the encoder reads and what shorter feeds carry."""

import re

# More than the encoder's 128 tokens in any script; the tokenizer makes the exact cut.
LEAD_CHARACTERS = 800
_SENTENCE_END = re.compile(r"[。！？]|(?<=[a-z\d]{2})[.!?][\"”]?(?=\s)|\n")


def body_of(title: str, text: str) -> str:
    """The text without the headline that scrapers often leave at its start."""
    return text.removeprefix(title).lstrip()


def lead_of(title: str, text: str) -> str:
    # The tokenizer breaks words in capitals into single letters.
    headline = title.title() if title.isupper() else title
    return f"{headline}\n{body_of(title, text)[:LEAD_CHARACTERS]}".strip()


def opening(text: str, characters: int) -> str:
    """The first sentences of a text: as many as it takes to pass that length."""
    end = _SENTENCE_END.search(text, characters, 4 * characters)
    return (text[: end.end()] if end else text[: 4 * characters]).strip()
