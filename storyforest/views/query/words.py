"""How a text is cut into the words of the index. Articles, queries and snippets are all cut here.

A word has a form, which is its spelling without case or accents, and a stem in its article's language. In
the scripts that do not put spaces around their words, each character counts as a word. A query in those is
then a phrase, and is found wherever the text has it, however a segmenter would cut either.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex

from storyforest.analysis.lang.languages import LANGUAGES, language
from storyforest.analysis.lang.words import OPTIONAL_SIGNS, plain_digits
from storyforest.analysis.terms import normalise
from storyforest.analysis.wordlists import NUMBER_WORDS, STOP_WORDS
from storyforest.intake.markup import unescape_as_browsers

BREAK = "|"  # Stands for what parts two runs of unspaced characters, so that no phrase reads across it.
_MAX_LETTERS = 60
_CAPITALS_THAT_MATTER = ("US", "WHO")

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]--\p{P}--\d]"
_INITIALS_OR_NUMBER = r"(?:[A-Z]\.){2,}|[A-Z](?:\.[A-Z])+\b|\d+(?:[.,]\d+)*"
_POSSESSIVE = r"(?:['’][sS]\b)?"
_WORD = regex.compile(
    rf"({_UNSPACED}[\p{{M}}ﾞﾟ]*|{_INITIALS_OR_NUMBER}"
    rf"|\p{{L}}[[\p{{L}}\p{{M}}\d\u200c\u200d\xad]--{_UNSPACED}]*"
    rf"|(?<={_UNSPACED})[^\p{{L}}\p{{M}}\d]+(?={_UNSPACED})){_POSSESSIVE}",
    regex.V1,
)
# The same for plain ASCII, where it is several times as quick.
_ASCII_WORD = re.compile(rf"({_INITIALS_OR_NUMBER}|[A-Za-z][A-Za-z0-9]*){_POSSESSIVE}")
_IS_UNSPACED = regex.compile(_UNSPACED, regex.V1)
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}е])\p{M}+")
# Letters whose stroke or ligature Unicode does not take apart, and the soft hyphen.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\xad": ""})


def readable(text: str) -> str:
    """A text as it is searched and quoted."""
    return unicodedata.normalize("NFC", unescape_as_browsers(text))


def written_words(text: str) -> list[str]:
    return list(_pattern(text).findall(text))


def located_words(text: str) -> Iterator[tuple[str, int, int]]:
    return ((found[1], *found.span(1)) for found in _pattern(text).finditer(text))


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def is_stop_word(written: str) -> bool:
    return form_of(written) in STOP_WORDS


@lru_cache(maxsize=200_000)
def form_of(written: str) -> str:
    """A word's spelling without case or accents."""
    if not (written[0].isalnum() or is_unspaced(written)):
        return BREAK
    if written[0].isdecimal():
        return plain_digits(written).replace(",", "")[:_MAX_LETTERS]
    word = (written if written.isascii() else normalise(written)).replace(".", "")
    if word in _CAPITALS_THAT_MATTER:
        return word
    word = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())).translate(_PLAIN_LETTERS)
    word = OPTIONAL_SIGNS.sub("", unicodedata.normalize("NFC", word))
    return "".join(word.split())[:_MAX_LETTERS] or BREAK


@lru_cache(maxsize=200_000)
def stem_of(written: str, lang: str) -> str:
    """A word's stem in a language. It is made from the form, so a query without accents has the same stem."""
    form, entry = form_of(written), language(lang)
    if form in _CAPITALS_THAT_MATTER or not form[0].isalpha() or is_unspaced(form):
        return form
    is_borrowed = form.isascii() and entry.script != "Latin" and not entry.also_in_latin
    if lang == "en" or lang not in LANGUAGES or is_borrowed:
        return NUMBER_WORDS.get(form) or language("en").stem(form) or form
    return entry.stem(form) or form


def _pattern(text: str) -> Any:
    return _ASCII_WORD if text.isascii() else _WORD
