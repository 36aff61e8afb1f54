"""The words, names and numbers of a text in any language but English and Chinese."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from storyforest.analysis.lang.languages import Language, language
from storyforest.analysis.lang.segmenters import character_pairs

_MAX_LETTERS = 40
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Marks are part of a word, and so are the joiners of Persian and of India's scripts.
_WORD = regex.compile(
    rf"(?P<unspaced>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+)"
    r"|\p{Latin}[\p{Latin}\p{M}0-9]*"
    rf"|[\p{{L}}--[{_UNSPACED}]][[\p{{L}}\p{{M}}\u200c\u200d]--[{_UNSPACED}\p{{Latin}}]]*",
    regex.V1,
)
# Joiners, the stretching stroke, and the vowel signs that Arabic and Hebrew may write or leave out.
OPTIONAL_SIGNS = re.compile("[\u200c\u200d\u0640\u064b-\u065f\u0670\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]")
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9])(?:(?P<grouped>[1-9]\d{0,2}(?:(?:[.,'’ ]\d{3})+|(?:,\d\d)+,\d{3}))(?!\d)|\d+)"
    r"(?P<rest>(?:[.,:]\d+)*)"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_ARABIC_SEPARATORS = str.maketrans("\u066b\u066c", ".,")
# Scripts whose words are not found between spaces, or hold marks that `\w` does not match.
_IN_PAIRS = r"\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SEARCHED_APART = regex.compile(
    rf"(?P<in_pairs>[[{_IN_PAIRS}]&&[\p{{L}}\p{{M}}]]+)|[[\u0900-\u0dff]&&[\p{{L}}\p{{M}}]]+", regex.V1
)


@dataclass(frozen=True, slots=True)
class Word:
    key: str
    written: str
    is_name: bool = False
    follows_name: bool = False  # With only a space between them.


def words_of(text: str, lang: str) -> Iterator[Word]:
    """In order, without stop words. A name is a word with a capital that its place does not explain."""
    entry = language(lang)
    text = text.replace("\u0e4d\u0e32", "\u0e33")  # NFKC takes this Thai vowel apart.
    found = list(_WORD.finditer(text))
    long_words = [word[0] for word in found if len(word[0]) > 3]
    # In a headline that capitalises every word, capitals say nothing.
    capitals_count = sum(not word[0].isupper() for word in long_words) > len(long_words) / 10
    name_end = -2
    for at, match in enumerate(found):
        written, start = match[0], match.start()
        if match["unspaced"]:
            for part in (entry.segment or character_pairs)(written):
                if key := _key(part, lang):
                    yield Word(key, part)
            continue
        is_ending = at and found[at - 1].end() == start - 1 and text[start - 1] in "'’"
        if (is_ending and entry.has_endings_after_apostrophe) or not (key := _key(written, lang)):
            continue
        is_name = capitals_count and written[0].isupper() and _is_name(found, at, entry)
        yield Word(key, written, is_name, is_name and start == name_end + 1 and text[name_end] == " ")
        if is_name:
            name_end = match.end()


def numbers_of(text: str) -> Iterator[Word]:
    """Keyed as English writes them: "4.000" and "4 000" are 4000, and "5,6" and "٥٫٦" are 5.6."""
    for found in _NUMBER.finditer(plain_digits(text)):
        whole = re.sub(r"\D", "", found[0].removesuffix(found["rest"]))
        yield Word(whole + found["rest"].replace(",", "."), found[0])


def plain_digits(text: str) -> str:
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text).translate(_ARABIC_SEPARATORS)


def split_for_search(text: str) -> tuple[set[str], str]:
    """The search words of the scripts that need their own, and the rest of the text.

    A query is too short to show its language, so this goes by script alone.
    """
    text = OPTIONAL_SIGNS.sub("", plain_digits(text)).replace("İ", "I")
    words: set[str] = set()
    for found in _SEARCHED_APART.finditer(text):
        words.update(character_pairs(found[0]) if found["in_pairs"] else [found[0]])
    return words, _SEARCHED_APART.sub(" ", text)


def _is_name(found: list[regex.Match[str]], at: int, entry: Language) -> bool:
    match = found[at]
    text, written = match.string, match[0]
    if written.isupper() or _is_borrowed(written, entry):
        return True
    before = (
        found[at - 1][0] if at and text[found[at - 1].end() : match.start()] in (" ", ", ", "'", "’") else ""
    )
    after = (
        found[at + 1][0] if at + 1 < len(found) and text[match.end() : found[at + 1].start()] == " " else ""
    )
    if not entry.capitalises_nouns:
        return bool(before) or after.istitle()
    # Two nouns seldom meet, but the first word of a sentence has a capital whatever it is.
    ends_pair = before.istitle() and text[match.start() - 2] != "," and _is_inside_sentence(found[at - 1])
    return before.lower() in entry.before_names or ends_pair or (after.istitle() and bool(before))


def _is_borrowed(written: str, entry: Language) -> bool:
    return entry.script != "Latin" and not entry.also_in_latin and written.isascii()


def _is_inside_sentence(word: regex.Match[str]) -> bool:
    before: str = word.string[max(word.start() - 2, 0) : word.start()].rstrip(" ")
    return before.isalpha() or before == ","


@lru_cache(maxsize=100_000)
def _key(written: str, lang: str) -> str | None:
    entry = language(lang)
    if _is_borrowed(written, entry):
        entry = language("en")  # So that a brand has the key that it has in English news.
    word = _folded(written, entry)
    is_one_letter = len(word) == 1 and unicodedata.east_asian_width(word) != "W"
    if is_one_letter or not 0 < len(word) <= _MAX_LETTERS or word in stop_words(lang):
        return None
    return entry.stem(word) or word


def _folded(written: str, entry: Language) -> str:
    written = written.replace("I", "ı") if entry.has_dotless_i else written
    return OPTIONAL_SIGNS.sub("", written.replace("İ", "i").casefold())


@cache
def stop_words(lang: str) -> frozenset[str]:
    import stopwordsiso  # It reads all its lists when it is imported.

    return frozenset(_folded(word, language(lang)) for word in stopwordsiso.stopwords(lang))
