"""One spelling of a name, and the search for listed names in a headline. Places and entities share both."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from functools import cache, lru_cache

from storyforest.analysis.terms import ascii_runs, normalise, stem
from storyforest_models.background import Background, hash_terms
from storyforest_models.lazy import lazy_pattern
from storyforest_models.weights import find_weights

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_TOKEN = lazy_pattern(rf"[{_HAN}]|[^\W_{_HAN}]+")
_HAN_CHARACTER = lazy_pattern(f"[{_HAN}]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """Without accents or traditional characters, and with its capitals."""
    text = normalise(text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


@lru_cache(maxsize=2_000)
def tokens_of(text: str) -> tuple[str, ...]:
    """Its words, and its Chinese characters one by one."""
    return tuple(_tokens(text))


def _tokens(text: str) -> list[str]:
    text = plain(text)
    return ascii_runs(text) if text.isascii() else _TOKEN.findall(text)


def spelling(name: str) -> str:
    """The form in which names are looked up: its tokens in lower case, with a space between each two."""
    if name.isascii() and name.replace(" ", "").isalnum():  # Most are, and the gazetteer has 70,000.
        return " ".join(name.lower().split())
    return " ".join(_tokens(name)).casefold()


def is_chinese(text: str) -> bool:
    return not text.isascii() and bool(_HAN_CHARACTER.search(text))


def beginnings(spellings: Iterable[str]) -> set[str]:
    """Every run of tokens that a longer name starts with, which is what `find_listed` reads on from."""
    found = set()
    for name in spellings:
        while name := name.rpartition(" ")[0]:
            found.add(name)
    return found


def find_listed(
    tokens: tuple[str, ...], listed: Container[str], begun: Container[str]
) -> Iterator[tuple[int, int, str]]:
    """The start, end and spelling of each listed name: from the left, the longest, and none overlapping."""
    words = list(map(str.casefold, tokens))
    free = 0
    for start, run in enumerate(words):
        if start < free or not (run in listed or run in begun):
            continue
        end, longest = start + 1, None
        while True:
            if run in listed:
                longest = start, end, run
            if end == len(words) or run not in begun:
                break
            run, end = f"{run} {words[end]}", end + 1
        if longest:
            free = longest[1]
            yield longest


@lru_cache(maxsize=20_000)
def ordinary_share(name: str) -> float:
    """How many of a spelling's words English news usually writes in lower case."""
    words = [stem(word) for word in name.split()]
    return _background().is_ordinary(hash_terms(words)).tolist().count(True) / len(words) if words else 1.0


@lru_cache(maxsize=20_000)
def commonness(name: str) -> float:
    """From 0, for a spelling that the training news never had as a term, to nearly 1."""
    lang, term = ("zh", name.replace(" ", "")) if is_chinese(name) else ("en", stem(name))
    return 1 - float(_background().rarity(hash_terms([term]), lang)[0])


@cache
def _background() -> Background:
    return Background.load(find_weights("background", None))
