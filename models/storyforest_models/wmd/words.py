"""The words of a sentence, in either language."""

import re

from storyforest_models.lazy import lazy_imports

with lazy_imports():
    import rjieba

MAX_WORDS = 80
MAX_CHARACTERS = 1000

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
HAN = re.compile(f"[{_HAN}]")
_WORD = re.compile(rf"\d+(?:[.,:]\d+)+|[^\W_{_HAN}]{{1,30}}|[{_HAN}]+")
_NUMBER_WORDS = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_DIGITS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), 2)}


def split_words(text: str) -> list[str]:
    """Without punctuation. A text that has no word gets an empty one, so that it can still be compared."""
    runs = _WORD.findall(text, 0, MAX_CHARACTERS)
    if HAN.search(text, 0, MAX_CHARACTERS):
        runs = [word for run in runs for word in (rjieba.cut(run) if HAN.match(run) else (run,))]
    return runs[:MAX_WORDS] or [""]


def spelling(word: str) -> str:
    """One form for "Nine" and "9", and for "4,000" and "4000"."""
    word = word.lower()
    return _DIGITS.get(word, word.replace(",", ""))


def word_starts(text: str, words: list[str]) -> list[int]:
    starts, end = [], 0
    for word in words:
        starts.append(text.index(word, end))
        end = starts[-1] + len(word)
    return starts
