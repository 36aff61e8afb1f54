"""An article's clauses as hashes, by which the engine sees that a text has been printed before."""

import re
import zlib
from collections.abc import Iterable

from storyforest.analysis.terms import READ_CHARACTERS, normalise
from storyforest.domain.analysis import FIRST_PASSAGES, LAST_PASSAGES

_MIN_BYTES = 10
_MIN_HEADLINE_BYTES = 24
_CLAUSE_END = re.compile(r"[.,;:!?][\"”’]?\s|[。，；：！？।،؟۔]")
_ASCII_SIGNS = bytes(code for code in range(128) if not re.match(r"[\w\x01]", chr(code)))
_OTHER_SIGNS = re.compile(r"[^\x00-\x7f\w]+")


def clauses_of(text: str) -> list[str]:
    return _CLAUSE_END.split(text.strip()[:READ_CHARACTERS].replace("\x01", " "))


def hash_clauses(clauses: list[str]) -> list[int]:
    """The low byte of a hash is its clause's length. Script, case, spacing and punctuation do not count."""
    text = normalise("\x01".join(clauses)).casefold()
    # The pattern is much the slower, so it is left only the signs beyond ASCII.
    letters = (text if text.isascii() else _OTHER_SIGNS.sub("", text)).encode().translate(None, _ASCII_SIGNS)
    return [zlib.crc32(clause) & ~0xFF | min(len(clause), 0xFF) for clause in letters.split(b"\x01")]


def passages_of(title: str, text: str) -> list[int]:
    """The hashes of the text's first and last clauses; with no text, the hash of the headline."""
    if not text.strip():
        return [each for each in hash_clauses([title])[:1] if size([each]) >= _MIN_HEADLINE_BYTES]
    clauses = clauses_of(text)
    del clauses[FIRST_PASSAGES:-LAST_PASSAGES]
    return list(dict.fromkeys(each for each in hash_clauses(clauses) if each & 0xFF >= _MIN_BYTES))


def size(passages: Iterable[int]) -> int:
    """The length of some clauses in bytes, which their hashes record."""
    return sum(passage & 0xFF for passage in passages)


def ends_of(passages: list[int]) -> list[int]:
    """The first and last few passages. A copy of a text starts as it does, and a site's footer ends it."""
    return passages[:4] + passages[4:][-4:]
