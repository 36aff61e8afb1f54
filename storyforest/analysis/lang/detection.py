"""Which language a text is in. Its script decides where it can, and CLD2 does the rest."""

import re
from collections import Counter
from functools import cache

import pycld2
import regex

from storyforest.analysis.lang.languages import LANGUAGES, UNDETERMINED, code_of, language
from storyforest.analysis.lang.words import stop_words
from storyforest.analysis.wordlists import STOP_WORDS
from storyforest_models.lazy import lazy_pattern

_SAMPLE_CHARACTERS = 400
_PROSE_CHARACTERS = 80  # From this length CLD2 is believed alone, even against a stated language.
_RARE_LANGUAGE_CHARACTERS = 200  # The same for a language that has no entry.
_SURE_PERCENT = 60
_STOP_WORD_LEAD = 2
_KANJI_WITHOUT_KANA = 30  # No Japanese has more; a headline may have as many.

_HAN_RUN = lazy_pattern("[\u3400-\u4dbf\u4e00-\u9fff]+")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_WORD = regex.compile(r"[\p{L}--\p{Han}][[\p{L}\p{M}]--\p{Han}]+", regex.V1)
_ASCII_WORD = re.compile("[A-Za-z]{2,}")
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_KNOWN = {code_of(code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


def detect_language(text: str, stated: str | None = None) -> str:
    """An ISO 639-1 code, or "und" for a text that shows no language.

    A stated language holds unless the text plainly contradicts it: feeds state one for all their items.
    """
    stated = code_of(stated)
    is_ascii = text.isascii()
    if not is_ascii and (written_in_han := _chinese_or_japanese(text, stated)):
        return written_in_han
    sample = text[:_SAMPLE_CHARACTERS]
    # CLD2 refuses control characters, so it is given the words alone.
    words = (_ASCII_WORD if is_ascii else _WORD).findall(sample)
    if not words:
        return stated or UNDETERMINED
    foreign = [] if is_ascii else list(filter(_NOT_LATIN.match, words))
    if len("".join(foreign)) > len("".join(words)) / 3:
        return _in_other_script(" ".join(foreign), stated)
    return _in_latin_script(words, stated)


def _chinese_or_japanese(text: str, stated: str | None) -> str | None:
    runs = _HAN_RUN.findall(text)
    han, kana = sum(map(len, runs)), len(_KANA.findall(text))
    if kana > han / 5 and han + kana > 2 * len(_LATIN_WORD.findall(text)):
        return "zh" if stated == "zh" and kana < han else "ja"
    if not han:
        return None
    words = _WORD.findall(text)
    # Chinese headlines are full of foreign names, while a name quoted in Chinese is one run.
    others = sum(0.5 if word[0].isupper() and len(runs) > 1 else 1 for word in words)
    if han <= others:
        return None
    if stated == "ko" and any(map(_script("Hangul").match, words)):
        return "ko"
    return "ja" if stated == "ja" and (kana or han <= _KANJI_WITHOUT_KANA) else "zh"


def _in_other_script(text: str, stated: str | None) -> str:
    by_script = next((code for code in LANGUAGES if _is_in_script_of(code, text)), None)
    if stated and (stated not in LANGUAGES or _is_in_script_of(stated, text)):
        return _unless_contradicted(stated, text)
    found, is_sure = _ask(text)
    if found and (found in LANGUAGES or is_sure):
        return found
    return by_script or found or stated or UNDETERMINED


def _in_latin_script(words: list[str], stated: str | None) -> str:
    text = " ".join(words)
    # Names are often English in any language. In prose the other words are enough.
    if len(plain := " ".join(filter(str.islower, words))) >= 2 * _PROSE_CHARACTERS:
        text = plain
    if stated:
        return _unless_contradicted(stated, text)
    found, is_sure = _ask(text)
    if found and is_sure:
        return found
    # CLD2 is often wrong about a headline, in which names outweigh grammar. Stop words are a second witness.
    votes = _stop_words_by_language(words)
    if found in LANGUAGES and found != "en":
        has_accents = not plain.isascii()
        if votes[found] + has_accents > votes["en"] and votes[found] + 1 >= max(votes.values(), default=0):
            return found
    best = max(LANGUAGES, key=votes.__getitem__) if votes else "en"
    return best if votes[best] >= votes["en"] + _STOP_WORD_LEAD else "en"


def _stop_words_by_language(words: list[str]) -> Counter[str]:
    """A word with a capital may be part of a name, such as Los Angeles."""
    plain = {word for word in words if word.islower()}
    votes = Counter(code for word in plain - STOP_WORDS for code in _languages_by_stop_word().get(word, ()))
    if english := len(plain & STOP_WORDS):
        votes["en"] = english
    return votes


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for code, entry in LANGUAGES.items():
        if entry.script == "Latin" and code != "en":
            for word in stop_words(code):
                codes.setdefault(word, []).append(code)
    return codes


def _unless_contradicted(stated: str, text: str) -> str:
    if stated not in _KNOWN or len(text) < _PROSE_CHARACTERS:
        return stated
    found, is_sure = _ask(text)
    return (
        found
        if found and is_sure and found in LANGUAGES and stated not in language(found).confused_with
        else stated
    )


def _ask(text: str) -> tuple[str | None, bool]:
    """CLD2's best guess, and whether it is sure of it for most of the text."""
    is_reliable, _, ((_, code, percent, _), *_) = pycld2.detect(text, isPlainText=True)
    if code == "un":
        is_reliable, code = False, pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1]
    found = None if code == "un" or code.startswith("xx") else code_of(code)
    is_long = len(text) >= (_PROSE_CHARACTERS if found in LANGUAGES else _RARE_LANGUAGE_CHARACTERS)
    return found, is_reliable and is_long and percent >= _SURE_PERCENT


def _is_in_script_of(code: str, text: str) -> bool:
    return len(_script(language(code).script).findall(text)) > len(text) / 3


@cache
def _script(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"\p{{{name}}}")
