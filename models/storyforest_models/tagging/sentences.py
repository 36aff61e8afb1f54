"""Sentences, and windows of whole sentences that fit one pass of the encoder."""

import re
from collections.abc import Callable

_ABBREVIATIONS = ("Mr", "Ms", "Dr", "St", "Jr", "Lt", "Mrs", "Sen", "Rep", "Gov", "Gen", "Sgt", "Inc", "Ave")
_MONTHS = ("Jan", "Feb", "Aug", "Sept", "Oct", "Nov", "Dec")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in (*_ABBREVIATIONS, *_MONTHS, "[A-Za-z]"))
_END = re.compile(rf"[。！？]+[”」]?\s*|\n\s*|[.!?]{_NOT_ABBREVIATED}[\"”’]?\s+")


def sentence_ends(text: str) -> list[int]:
    """Where each sentence but the last ends, its trailing space included."""
    return [match.end() for match in _END.finditer(text) if match.end() < len(text)]


def cut_windows(text: str, reach: Callable[[str], int], start: int = 0) -> list[tuple[int, int]]:
    """Cover the text from `start` on. `reach` says how much of a text the encoder reads."""
    windows = []
    while start < len(text):
        end = start + reach(text[start:])
        if end < len(text):
            # A little more, to see the space after a sentence that ends just at the limit.
            ends = [start + length for length in sentence_ends(text[start : end + 2])]
            end = ends[-1] if ends else end
        windows.append((start, end))
        start = end
    return windows
