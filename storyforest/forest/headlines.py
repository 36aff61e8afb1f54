"""What makes a headline a poor title, and the part of a long one that can stand as a name."""

import re
from collections.abc import Callable
from functools import lru_cache
from unicodedata import east_asian_width

NAME_WIDTH = 90  # In columns: a Chinese character takes two.
FLAW_PENALTY = 0.7  # What a headline's score is multiplied by for each flaw.
CUT_OFF = 2  # The flaws that being cut off counts for, because it hides the news.
_LEAST_WIDTH = 16
_MOST_WIDTH = 160
_LEAST_CLAUSE_WIDTH = 24

_ELLIPSIS = re.compile(r"(?:\.\.\.|…)\s*$")
_BRANDED = re.compile(r"[|｜丨_]|\s[-–—]+\s\S+(?: \S+){0,3}$|\w\.(?:com|net|org|cn)\b")
_LABELLED = re.compile(
    r"^\W*(?:\w+ )?(?:watch|video|photos?|review|recap|opinion|update|exclusive|breaking|report|live)\b"
    r"[^:]{0,10}:"
    r"|[(\[:-] ?(?:videos?|photos?|pics?|watch|update[ds]?|spoilers?)\W*$|[【\[]|[(（](?:组?图|视频)[)）]",
    re.IGNORECASE,
)
_TEASING = re.compile(r"[?？!！]")
# A comma in a Chinese headline ends a clause, and so does a space. In English it often ends a mere name.
_CLAUSE_END = re.compile(
    r"\s*[;；|｜丨]\s*|(?<=[，。！？])|(?<=[\u3400-\u9fff”》])\s+(?=[\u3400-\u9fff“《\d])|(?<=[a-z]{3})\.\s+(?=[A-Z])"
    r"|\s[-–—]+\s|,\s+(?=(?:and|but|while|with|as|after|which|who|thereby|[a-z]{3,}ing)\s)"
    r"|\s(?=(?:after|amid|amidst|because|despite|due to|following)\s)"
)


@lru_cache(maxsize=20_000)  # An event is described again as each article joins.
def flaws_of(headline: str) -> int:
    """The number of faults that a headline has as a title: cut off, branded, teasing, and so on."""
    return (
        CUT_OFF * bool(_ELLIPSIS.search(headline))
        + sum(bool(flaw.search(headline)) for flaw in (_BRANDED, _LABELLED, _TEASING))
        + headline.isupper() * headline.isascii()
        + (not _LEAST_WIDTH <= _width(headline) <= _MOST_WIDTH)
    )


def shortened(headline: str, worth: Callable[[str], float]) -> str:
    """A short headline whole; of a long one, the run of clauses that is worth most and fits."""
    if _width(headline) <= NAME_WIDTH:
        return headline
    borders = list(_CLAUSE_END.finditer(headline))
    starts = [0, *(border.end() for border in borders)]
    ends = [*(border.start() for border in borders), len(headline)]
    # A clause that starts in lower case leans on the one before it.
    runs = [
        headline[start:end].rstrip("，。. ")
        for start in starts
        if not (start and headline[start : start + 1].islower())
        for end in reversed(ends)
    ]
    long_enough = [run for run in runs if _width(run) >= _LEAST_CLAUSE_WIDTH]
    fitting = [run for run in long_enough if _width(run) <= NAME_WIDTH]
    if fitting and 2 * worth(best := max(fitting, key=worth)) >= worth(headline):
        return best
    return _clipped(headline)


def _clipped(text: str) -> str:
    end = max(end for end in range(NAME_WIDTH) if _width(text[:end]) < NAME_WIDTH)
    whole_words = text[: end + 1].rpartition(" ")[0]
    return (whole_words if 2 * len(whole_words) > end else text[:end]).rstrip(",;:，、 ") + "…"


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(it) in "WF") for it in text)
