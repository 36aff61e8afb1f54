"""Functions that give the forms of a word one key."""

import re
from collections.abc import Callable

import Stemmer

Stem = Callable[[str], str]

_KOREAN_ENDINGS = """
은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 부터 까지 보다 처럼 이나 라고 들 이다 였다 이었다
한 할 해 했다 한다 하고 하는 하며 했고 했으며 했다고 한다고 된 될 돼 됐다 된다 되는 되고 됐고 됐다고 되었다
"""
_KOREAN_STEM = re.compile(rf"(..+?)(?:{'|'.join(_KOREAN_ENDINGS.split())}){{0,3}}")


def snowball(algorithm: str) -> Stem:
    # A stemmer has state, and analysis runs in more than one thread.
    return lambda word: str(Stemmer.Stemmer(algorithm, 0).stemWord(word))


def unchanged(word: str) -> str:
    return word


def first_letters(word: str) -> str:
    """For a language that inflects by endings and has no Snowball stemmer."""
    return word[:6]


def korean(word: str) -> str:
    """Korean has spaces, but writes particles and endings as part of the word before them."""
    found = _KOREAN_STEM.fullmatch(word)
    return found[1] if found else word
