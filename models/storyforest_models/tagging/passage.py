"""A text cut into the units that are tagged: English words, or Chinese characters."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
import Stemmer
import torch
from numpy.typing import NDArray

from storyforest_models.encoder.transformer import Encoded
from storyforest_models.lazy import lazy_imports
from storyforest_models.tagging.sentences import sentence_ends
from storyforest_models.word2vec import hash_word

with lazy_imports():
    import opencc
    import rjieba

# A unit's shape is its letter case (English) or place in its word (Chinese), and whether it opens a sentence.
_FORMS = 5
SHAPES = 2 * _FORMS
# rjieba's tags; any other counts as its first letter.
_CHINESE_TAGS = (*"xabcdefghijklmnopqrstuvwyz", "nr", "ns", "nt", "nz", "vn", "ul", "uj", "eng")
PARTS_OF_SPEECH = len(_CHINESE_TAGS)
CONTEXTS = {"en": 5, "zh": 7}

_UNIT = {"en": re.compile(r"\w+|\S"), "zh": re.compile(r"[A-Za-z]+|\d+|\S")}


@dataclass
class Passage:
    """One text, ready for the heads. The arrays have a row a unit."""

    text: str  # As far as the encoder read it; Chinese in simplified characters.
    states: torch.Tensor
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    tokens: NDArray[np.int64]  # The first of the encoder's tokens that it overlaps, and one past the last.
    sentences: NDArray[np.int64]
    words: NDArray[np.uint32]
    shapes: NDArray[np.int64]
    pos: NDArray[np.int64]  # For English, zero until the part-of-speech head fills it in.
    contexts: NDArray[np.uint32]  # Hashes of the unit with its neighbours, by which the lexicon knows it.
    segments: list[tuple[str, str]]  # rjieba's words and tags.

    def __len__(self) -> int:
        return len(self.starts)

    def units_of(self, start: int, end: int) -> tuple[int, int]:
        """The first unit that those characters overlap, and one past the last."""
        return int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end))


def read_passage(text: str, lang: str, encoded: Encoded) -> Passage | None:
    """Cut an encoded text into units, and describe each. None if there is nothing to tag."""
    text = text[: encoded.characters]
    if lang == "zh":
        text = _simplify(text)
    units = list(_UNIT[lang].finditer(text))
    if not units or not len(encoded.offsets):
        return None
    starts = np.array([unit.start() for unit in units])
    ends = np.array([unit.end() for unit in units])
    if lang == "zh":
        segments = rjieba.tag(text)
        words, forms, pos, contexts = _describe_characters(text, segments, starts, ends)
    else:
        segments = []
        words, forms, pos, contexts = _describe_words([unit[0] for unit in units])
    sentences = np.searchsorted(sentence_ends(text), starts, "right")
    forms[0] += _FORMS
    forms[1:] += _FORMS * (sentences[1:] != sentences[:-1])
    first = encoded.offsets[:, 1].searchsorted(starts, "right")
    tokens = np.stack([first, encoded.offsets[:, 0].searchsorted(ends)], axis=1)
    return Passage(
        text, encoded.states, starts, ends, tokens, sentences, words, forms, pos, contexts, segments
    )


_Description = tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int64], NDArray[np.uint32]]


def _describe_words(written: list[str]) -> _Description:
    words, stems, prefixes, cases = np.array([_read_word(word) for word in written], np.uint32).T
    before, after = _neighbours(stems, 1)
    contexts = _hash_contexts([words], [stems], [prefixes], [stems, after], [before, stems])
    return words, cases.astype(np.int64), np.zeros(len(words), np.int64), contexts


def _describe_characters(
    text: str, segments: list[tuple[str, str]], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> _Description:
    lengths = np.array([len(word) for word, _ in segments])
    word_ends = lengths.cumsum()
    owners = word_ends.searchsorted(starts, "right")
    words = np.array([hash_word(word) for word, _ in segments], np.uint32)[owners]
    pos = np.array([_number_of_tag(tag) for _, tag in segments])[owners]
    depths = starts - (word_ends - lengths)[owners]
    places = (depths == 0) + 2 * (ends >= word_ends[owners])
    own = np.frombuffer(text.encode("utf-32-le"), np.uint32)[starts]
    (before, after), (second_before, second_after) = _neighbours(own, 1), _neighbours(own, 2)
    contexts = _hash_contexts(
        [own],
        [words, depths.astype(np.uint32)],
        [own, after],
        [before, own],
        [before, own, after],
        [own, after, second_after],
        [second_before, before, own],
    )
    return words, places, pos, contexts


def _neighbours(values: NDArray[np.uint32], distance: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    padded = np.zeros(len(values) + 2 * distance, np.uint32)
    padded[distance:-distance] = values
    return padded[: len(values)], padded[2 * distance :]


def _hash_contexts(*contexts: list[NDArray[np.uint32]]) -> NDArray[np.uint32]:
    hashes = np.empty((len(contexts[0][0]), len(contexts)), np.uint32)
    for column, parts in enumerate(contexts):
        mixed: Any = np.uint32((column + 1) * 0x85EBCA6B % 2**32)
        for part in parts:
            mixed = (mixed ^ part) * np.uint32(0x9E3779B1)
        hashes[:, column] = mixed
    return hashes


@lru_cache(maxsize=50_000)
def _read_word(written: str) -> tuple[int, int, int, int]:
    case = next((case for case, test in enumerate(_CASES, 1) if test(written)), 0)
    return hash_word(written), hash_word(_stemmer().stemWord(written.lower())), hash_word(written[:5]), case


_CASES = (str.islower, str.istitle, str.isupper, str.isdigit)


@cache
def _number_of_tag(tag: str) -> int:
    return next(
        (_CHINESE_TAGS.index(known) for known in (tag, tag[:2], tag[:1]) if known in _CHINESE_TAGS), 0
    )


def _simplify(text: str) -> str:
    simplified = str(_simplifier().convert(text.replace("\0", " ")))
    return simplified if len(simplified) == len(text) else text  # Offsets must hold.


@cache
def _stemmer() -> Any:
    return Stemmer.Stemmer("english")


@cache
def _simplifier() -> Any:
    return opencc.OpenCC("t2s")
