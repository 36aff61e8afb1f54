"""Functions that cut a run of letters into words, for the scripts that are written without spaces."""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import regex

Segment = Callable[[str], list[str]]

_CHARACTER = regex.compile(r"\X")  # A letter with its marks.
_LONE_KANJI_PAIR = regex.compile(r"(?<!\S)(\p{Han}) (\p{Han})(?!\S)")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")


def japanese(run: str) -> list[str]:
    """A word that is all hiragana is nearly always grammar, and is left out."""
    # BudouX sometimes cuts a word of two kanji in half.
    words = _LONE_KANJI_PAIR.sub(r"\1\2", " ".join(_budoux("ja_word").parse(run))).split()
    return [word for word in words if not _HIRAGANA.fullmatch(word)]


def thai(run: str) -> list[str]:
    return list(_budoux("th").parse(run))


def character_pairs(run: str) -> list[str]:
    """Any part of a run has pairs that the run has too, wherever its words really end."""
    return list(map("".join, pairwise(_CHARACTER.findall(run))))


@cache
def _budoux(model: str) -> Any:
    import budoux  # Most forests never need it.

    return budoux.Parser(json.loads((files(budoux) / "models" / f"{model}.json").read_text("utf-8")))
