"""Which encoding a source is in. charset-normalizer decides; this module gives it a sample and a choice."""

import codecs
import re
from math import inf
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_CHUNK = 1 << 16
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# The commonest first. Left to rank all that it knows, the library reads Spanish in Windows-1252 as Czech.
_USUAL = ["cp1252", "gb18030", "cp950", "cp932", "euc_jp", "cp949", "cp1251", "cp1256", "cp1253", "cp1250"]
# Servers and templates state these whatever the text is in.
_LOOSE = re.compile(r"utf|ascii|iso8859-1$|cp1252")
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc_kr": "cp949"}
_DECLARATION = re.compile(rb"""(?:charset=|<\?xml[^>]*encoding *= *)["']?([\w-]{1,30})""", re.I)
_CODE_PAGE = re.compile(r"^(?:x-)?(?:(?:cp|ms|win|windows)[-_]?(\d+)$)?", re.I)
# In units of four bytes, to keep UTF-16 and UTF-32 whole. No byte up to "/" is part of a longer character.
_REST_OF_CHARACTER = re.compile(rb"(?:....)*?...[\0-/]|.*", re.S)
_BREAK = re.compile(rb'[\n\r"]')
_ASCII = bytes(range(128))
_LONG_ASCII = re.compile(rb"([\x01-\x7f]{20})[\x01-\x7f]+([\x01-\x7f]{20})")
_MAX_PASSAGES = 20
_MAX_CHAOS = 0.3
_TIE = 0.02


def encoding_of(file: IO[bytes], stated: str = "") -> str | None:
    """The file's encoding, or None if it is not text. `stated` is the charset of the content type."""
    from charset_normalizer import from_bytes, utils

    offered = [utils.iana_name(name, strict=False) for name in ("utf_8", *_candidates(file, stated), *_WIDE)]
    # No threshold, or a headline full of emoji would be too much of a mess for UTF-8.
    matches = from_bytes(_sample(file), cp_isolation=offered, threshold=inf, preemptive_behaviour=False)
    fitting = {name for match in matches if _fits(match, matches[0]) for name in match.could_be_from_charset}
    return next((codecs.lookup(name).name for name in offered if name in fitting), None)


def _fits(match: "CharsetMatch", best: "CharsetMatch") -> bool:
    """A short sample scores alike in several encodings. The commonest of those is then taken."""
    if match.encoding == "utf_8":
        return "\0" not in str(match)[:2]
    return match.chaos <= min(best.chaos + _TIE, _MAX_CHAOS)


def _candidates(file: IO[bytes], stated: str) -> list[str]:
    """The encoding that the source declares, however it is spelled, or else the usual ones."""
    file.seek(0)
    declared = _DECLARATION.search(file.read(1024))
    label = stated or (declared[1].decode() if declared else "")
    try:
        name = codecs.lookup(_CODE_PAGE.sub(lambda page: f"cp{page[1]}" if page[1] else "", label)).name
    except (LookupError, ValueError):
        return _USUAL
    return _USUAL if _LOOSE.match(name) else [_WIDER.get(name, name)]


def _sample(file: IO[bytes]) -> bytes:
    """The passages with the most to show, from the first stretch of the file that is not plain ASCII.

    A stray byte is seldom among them, so it costs its own row and not the whole file.
    """
    file.seek(0)
    chunks = iter(lambda: file.read(_CHUNK), b"")
    stretch = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), b"")
    rest = _REST_OF_CHARACTER.match(next(chunks, b""))
    stretch += rest[0] if rest else b""
    if b"\0" in stretch:  # UTF-16 cannot be split by bytes.
        return stretch
    *passages, last = _BREAK.split(stretch)
    passages = sorted((each for each in passages if not each.isascii()), key=_evidence, reverse=True)
    passages += [] if last.isascii() else [last]  # A file that is cut short may end inside a character.
    best = passages[: min(_MAX_PASSAGES, (len(passages) + 1) // 2)]
    return b"\n".join(_LONG_ASCII.sub(rb"\1 \2", passage) for passage in best)


def _evidence(passage: bytes) -> int:
    return len(passage.translate(None, _ASCII))
