"""Terms: the stems, Chinese words, names and numbers by which articles are compared and found."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from string import digits
from typing import Any

from msgspec import Struct

from storyforest.analysis.lang.detection import detect_language
from storyforest.analysis.lang.languages import language
from storyforest.analysis.lang.words import numbers_of, split_for_search, words_of
from storyforest.analysis.lead import body_of, opening
from storyforest.analysis.wordlists import CALENDAR_WORDS, NUMBER_WORDS, STOP_WORDS
from storyforest.intake.markup import unescape_as_browsers
from storyforest_models.lazy import lazy_imports, lazy_pattern

with lazy_imports():
    import opencc
    import rjieba

# What is known of a term, as bits.
IN_TITLE, IN_LEAD, NAME, NUMBER, LOWER_CASE, CAPITALISED = (1 << bit for bit in range(6))

READ_CHARACTERS = 5000  # News puts its facts first; what comes later is background.

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_HAN_RUN = lazy_pattern(f"[{_HAN}]+")
_WORD = lazy_pattern(rf"[^\W\d_{_HAN}][^\W_{_HAN}]+")
_SPACES_FOR_SIGNS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_NUMBER = re.compile(r"\d(?<![A-Za-z\d]\d)\d*(?:[.,:]\d+)*")
_MAY_HAVE_INITIALS = re.compile(r"\.[A-Z]\.")
# These start with a plain set of characters, which lets the search skip ahead.
_INITIALS = re.compile(r"[A-Z](?<!\w.)\.(?:[A-Z]\.)+")
_CAPITALISED_RUN = re.compile(
    r"[A-ZÀ-Þ](?<!\w.)(?P<after_a_word>(?<=[a-z] .)|(?<=[a-z], .))?\w+(?: [A-ZÀ-Þ]\w+)*"
)
NAME_TAGS = ("nr", "ns", "nt", "nz")
# Particles, prepositions, conjunctions, pronouns, adverbs, measure words, directions and exclamations.
FUNCTION_TAGS = tuple("upcrdqfyeo")


# A term where it occurs: its key, how it is written there, how often, and its flags.
Token = tuple[str, str, int, int]


class Term(Struct, gc=False):
    label: str  # As it is written, for people to read.
    count: int = 0
    flags: int = 0


def normalise(text: str) -> str:
    """One spelling for entities, full-width forms, initials and traditional characters."""
    return _simplified(_respelt(text))


def read_terms(title: str, text: str, stated_lang: str | None = None) -> tuple[str, dict[str, Term]]:
    """The article's language and its terms. An article without a title has its first sentence for one."""
    body = _respelt(body_of(title, text)[:READ_CHARACTERS])
    title = _respelt(title.strip()[:READ_CHARACTERS])
    lang = detect_language(f"{title}\n{body[:1000]}", stated_lang)
    entry = language(lang)
    if entry.has_frames:
        title, body = _simplified(title), _simplified(body)
    lead = opening(body, entry.lead_characters)
    lead_flags = IN_LEAD if title else IN_LEAD | IN_TITLE
    terms: dict[str, Term] = {}
    # The body comes first: its letter case is the best evidence, and gives the best labels.
    for part, place, is_prose in (
        (lead, lead_flags, True),
        (body[len(lead) :], 0, True),
        (title, IN_TITLE if body else IN_TITLE | IN_LEAD, False),
    ):
        if not part:
            continue
        tokens = _tokens(part, is_prose) if entry.has_frames else _other_tokens(part, lang)
        for key, label, count, flags in tokens:
            if key not in terms:
                terms[key] = Term(label, count, flags | place)
                continue
            term = terms[key]
            if flags & LOWER_CASE and not term.flags & LOWER_CASE:
                term.label = label
            term.count += count
            term.flags |= flags | place
    return lang, terms


def search_words(text: str) -> set[str]:
    """A short text's words, for comparing. Chinese gives pairs of characters, which need no segmentation."""
    text = normalise(text)
    words, text = (set(), text) if text.isascii() else split_for_search(text)
    words.update(word[0] for word in map(_read_run, _runs(text)) if word)
    words.update(number.replace(",", "") for number in _NUMBER.findall(text))
    for run in _han_runs(text):
        words.update(map("".join, pairwise(run)) if len(run) > 1 else run)
    return words


def ascii_runs(text: str) -> list[str]:
    """The runs of letters and digits in an ASCII text. A pattern would be slower."""
    return text.encode().translate(_SPACES_FOR_SIGNS).decode().split()


def _respelt(text: str) -> str:
    text = unicodedata.normalize("NFKC", unescape_as_browsers(text))
    if _MAY_HAVE_INITIALS.search(text):
        text = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), text)
    return text


def _simplified(text: str) -> str:
    return str(_simplifier().convert(text.replace("\0", " "))) if _has_han(text) else text


def _runs(text: str) -> list[str]:
    """What may be words; `_read_run` decides."""
    return ascii_runs(text) if text.isascii() else _WORD.findall(text)


def _has_han(text: str) -> bool:
    return not text.isascii() and bool(_HAN_RUN.search(text))


def _han_runs(text: str) -> list[str]:
    return [] if text.isascii() else _HAN_RUN.findall(text)


def _tokens(text: str, is_prose: bool) -> list[Token]:
    tokens = [
        (word[0], word[1], count, word[2])
        for run, count in Counter(_runs(text)).items()
        if (word := _read_run(run))
    ]
    tokens += [(number.replace(",", ""), number, 1, NUMBER) for number in _NUMBER.findall(text)]
    for run in _CAPITALISED_RUN.finditer(text) if is_prose else ():
        tokens += _capitalised_names(run[0], run["after_a_word"] is not None)
    if _has_han(text):
        tokens += [
            (written, written, count, NAME if tag.startswith(NAME_TAGS) else 0)
            for (written, tag), count in Counter(rjieba.tag(text)).items()
            if len(written) > 1 and not tag.startswith(FUNCTION_TAGS) and _HAN_RUN.match(written)
        ]
    return tokens


def _other_tokens(text: str, lang: str) -> Iterator[Token]:
    """No word is marked CAPITALISED: the list of ordinary words, which would judge it, is English."""
    words = list(words_of(text, lang))
    for word in words:
        yield word.key, word.written, 1, NAME if word.is_name else LOWER_CASE * word.written.islower()
    for first, second in pairwise(words):
        if second.follows_name:
            yield f"{first.key} {second.key}", f"{first.written} {second.written}", 1, NAME
    for number in numbers_of(text):
        yield number.key, number.written, 1, NUMBER


@lru_cache(maxsize=20_000)
def _capitalised_names(run: str, is_after_a_word: bool) -> tuple[Token, ...]:
    """Words with a capital inside a sentence, and pairs of them: "South Korea" is not "South Africa"."""
    if not is_after_a_word and (" " not in run or run.isupper()):
        return ()
    words = [(written, _read_word(written)) for written in run.split()]
    names = [(word[0], written) if word and word[1] == CAPITALISED else None for written, word in words]
    alone = [(*name, 0, NAME) for name in (names if is_after_a_word else names[1:]) if name]
    pairs = [(f"{a[0]} {b[0]}", f"{a[1]} {b[1]}", 1, NAME) for a, b in pairwise(names) if a and b]
    return (*alone, *pairs)


@lru_cache(maxsize=100_000)
def _read_run(run: str) -> tuple[str, str, int] | None:
    """The key, spelling and flags of the word in a run. It starts at a letter, and one letter is none."""
    written = run.lstrip(digits)
    word = _read_word(written) if len(written) > 1 else None
    return word and (word[0], written, word[1])


def _read_word(written: str) -> tuple[str, int] | None:
    word = written.casefold()
    if (word in STOP_WORDS and written not in ("US", "WHO")) or len(word) > 40:
        return None
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word], NUMBER
    is_plain = written[0].islower() or word in CALENDAR_WORDS
    return stem(word), LOWER_CASE if is_plain else CAPITALISED


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return language("en").stem(word)


@cache
def _simplifier() -> Any:
    return opencc.OpenCC("t2s")
