"""Lists of feeds: OPML, or an address a line."""

import io
import re

from storyforest.domain.dialect import PLAIN
from storyforest.intake.markup import unescape
from storyforest.intake.source import Source

# By pattern, because much OPML is not well formed: its addresses have bare ampersands.
_OUTLINE = re.compile(r"""<!--.*?(?:-->|\Z)|\sxmlUrl\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.I | re.S)
_OPML = re.compile(r"<opml[\s>]", re.I)


def is_address(written: str) -> bool:
    return written.lower().startswith(("http://", "https://"))


def listed_in(body: bytes) -> list[str] | None:
    """The addresses in a list of feeds, or None if the body is no such list."""
    source = Source("", io.BytesIO(body), PLAIN)
    if _OPML.search(source.head, 0, 2000):
        found = [unescape(double or single) for double, single in _OUTLINE.findall(source.whole())]
    elif is_address(next(iter(_entries(source.head)), "")):
        found = _entries(source.whole())
    else:
        return None
    return [
        re.sub("^feed:(//|(?=http))", lambda old: old[1] and "http://", each.strip())
        for each in found
        if each
    ]


def _entries(text: str) -> list[str]:
    return [
        line.split()[0] for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")
    ]
