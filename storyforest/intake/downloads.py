"""Factiva's and Nexis's downloads, which hold many articles in one document. They are split line by line."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any

from storyforest.errors import BadArticle
from storyforest.intake.source import MAX_RECORD, BadFile

Row = dict[str, Any] | BadArticle
Splitter = Callable[[Iterable[str]], Iterator[Row]]

_CODES = "SE|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB|AN|CLM"
_CODED = re.compile(rf"({_CODES})(?:$|([:\t|]|\s\s)|\s)\s*(.*)")
# Inside a body, "IN THE END" is a sentence, and "IN i16 : Utilities" a field.
_SURELY_CODED = re.compile(r"TD|HD|AN\s(\w+ )?\w*\d\w*$|PUB|(CO|IN|NS|RE)\s\w+ ?: ")
_ACCESSION = re.compile(r"(?:Do[ck]umento?|文件|文档|文書) (?=\w*\d{8})(\w{15,30})")
_WORD_COUNT = re.compile(
    r"(?:(?:Length|Länge|Longueur): ?)?[\d,.]{1,7} ?(?:words|Wörter|mots|palabras|字)", re.I
)
_CLOCK = re.compile(r"\d\d?:\d\d.{0,10}")
_COPYRIGHT = re.compile(r"©|\(c\)|copyright|all rights reserved|版权所有", re.I)
_NEXIS_END = re.compile(r"End of Document|Ende des Dokuments|Fin du document", re.I)
_NEXIS_START = re.compile(r"(?:Document )?\d+ of \d+ DOCUMENTS?", re.I)
_NEXIS_DAY = re.compile(r"[A-Z][a-z]+\.? \d\d?, \d{4}|\d\d?\.? [A-Z][a-z]+ \d{4}|\d{4}年\d\d?月\d\d?日")
_NEXIS_CLOCK = re.compile(r"\d\d?:\d\d(?: [AP]M)?(?: [A-Z]{2,4}\b)?")
_NEXIS_FIELD = re.compile(r"(Section|Length|Byline|Dateline|Highlight|Headline|Body):\s*(.*)", re.I)
_NEXIS_FOOT = re.compile(
    r"(?:Classification|Graphic|Notes)$|(?i:Load-Date|Publication-Type|Language):|GRAPHIC:"
)


def splitter_for(lines: Iterable[str]) -> Splitter | None:
    """The first article shows whose download it is. Raises BadFile if it holds many, and is nobody's."""
    codes: set[str] = set()
    counts = 0
    for line in map(str.strip, lines):
        if coded := _CODED.match(line):
            codes.add(coded[1])
        if "HD" in codes and len(codes & {"PD", "SN", "LP", "TD", "AN"}) > 1:
            return _factiva_with_codes
        if _ACCESSION.fullmatch(line):
            return _factiva
        if _NEXIS_END.fullmatch(line):
            return _nexis_uni
        if _NEXIS_START.fullmatch(line):
            return _nexis_classic
        counts += bool(_WORD_COUNT.fullmatch(line))
    if counts > 2:
        raise BadFile(
            f"it seems to hold {counts} articles, in a layout that is neither Factiva's nor Nexis's"
        )
    return None


def _blocks(lines: Iterable[str], is_last: Callable[[str], object]) -> Iterator[list[str]]:
    block: list[str] = []
    size = 0
    for line in filter(str.strip, lines):
        block.append(line)
        if (size := size + len(line)) > MAX_RECORD:
            raise BadFile(f"an article in it is longer than {MAX_RECORD:,} characters")
        if is_last(line.strip()):
            yield block
            block, size = [], 0
    yield block


def _factiva_with_codes(lines: Iterable[str]) -> Iterator[Row]:
    """The codes become columns, which the table of layouts knows."""
    fields: dict[str, list[str]] = {}
    code = ""
    is_tight = None  # Whether one space is all that stands between a code and its value.

    def row() -> Iterator[Row]:
        if fields.keys() & {"HD", "LP", "TD"}:
            joined = {
                name: ("\n" if name in ("LP", "TD") else " ").join(each) for name, each in fields.items()
            }
            yield joined | {"AN": joined.get("AN", "").rpartition(" ")[2]}
        fields.clear()

    for line in filter(None, map(str.strip, lines)):
        coded = _CODED.match(line)
        if coded and coded[3] and not coded[2]:
            is_tight = True if is_tight is None and coded[1] == "HD" else is_tight
            if is_tight is False or (code in ("LP", "TD") and not _SURELY_CODED.match(line)):
                coded = None
        elif coded and coded[1] == "HD" and is_tight is None:
            is_tight = False
        if coded:
            code, line = coded[1], coded[3]
            if code in ("HD", "AN") and code in fields:
                yield from row()
        if code and line:
            fields.setdefault(code, []).append(line)
            if code == "AN" and len(fields) > 1:
                yield from row()
                code = ""
    yield from row()


def _factiva(lines: Iterable[str]) -> Iterator[Row]:
    """Section, headline, byline; word count, date, time, source, codes, copyright; body; document number."""
    for block in _blocks(lines, _ACCESSION.fullmatch):
        block = [line.strip() for line in block]
        accession = _ACCESSION.fullmatch(block[-1]) if block else None
        count = _first(_WORD_COUNT.fullmatch, block)
        if count is None or len(block) < count + 3:
            if accession or count is not None:
                yield BadArticle(
                    "it lacks the word count, date and source that Factiva puts under a headline"
                )
            continue
        above = [line for line in block[max(0, count - 3) : count] if not line.lower().startswith("by ")]
        day, *rest = block[count + 1 : -1 if accession else None]
        clock = rest.pop(0) if rest and _CLOCK.fullmatch(rest[0]) else ""
        notice = _first(_COPYRIGHT.search, rest[:9])
        codes = len(list(takewhile(lambda line: len(line) < 25, rest[1:])))
        yield {
            "id": accession and accession[1],
            "title": max(above, key=len, default=""),
            "text": "\n".join(rest[1 + (codes if notice is None else notice) :]),
            "published_at": f"{day} {clock}",
            "source": rest[0] if rest else None,
        }


def _nexis_uni(lines: Iterable[str]) -> Iterator[Row]:
    """Headline, source, date, copyright, fields; "Body"; classification. A cover page may come first."""
    for block in _blocks(lines, _NEXIS_END.fullmatch):
        block = [line.strip() for line in block if not _NEXIS_END.fullmatch(line.strip())]
        body = _first(lambda line: line == "Body", block)
        if row := _nexis(block, body, headline_is_above=True):
            yield row


def _nexis_classic(lines: Iterable[str]) -> Iterator[Row]:
    """A line like "1 of 9 DOCUMENTS", source, date, headline, fields; body; more fields."""
    blocks = _blocks(lines, _NEXIS_START.fullmatch)
    next(blocks)  # The cover.
    for block in blocks:
        # In plain text, what is centred under the date is the edition.
        day = _first(lambda line: _NEXIS_DAY.match(line.strip()), block) or 0
        kept = block[: day + 1] + [line for line in block[day + 1 :] if not line.startswith(" " * 8)]
        block = [line.strip() for line in kept if not _NEXIS_START.fullmatch(line.strip())]
        if row := _nexis(block, None, headline_is_above=False):
            yield row


def _nexis(block: list[str], body: int | None, headline_is_above: bool) -> Row | None:
    fields = {at: found for at, line in enumerate(block[:body]) if (found := _NEXIS_FIELD.match(line))}
    top = min(fields, default=body or 4)
    days = [at for at, line in enumerate(block[:top]) if at and _NEXIS_DAY.match(line)]
    if not days:
        return BadArticle("it lacks the source and date that Nexis puts above an article") if block else None
    day = days[-1] if headline_is_above else days[0]
    start = 1 + (body or max((at for at in fields if at < top + 8), default=day + (not headline_is_above)))
    text = list(takewhile(lambda line: not _NEXIS_FOOT.match(line), block[start:]))
    below = [line for line in block[day + 1 : min(top, start)] if "edition" not in line.lower()]
    return {found[1].lower(): found[2] for at, found in fields.items() if at < start} | {
        "title": " ".join(block[max(0, day - 2) : day - 1] if headline_is_above else below),
        "text": "\n".join(text),
        "published_at": " ".join(_NEXIS_DAY.findall(block[day])[:1] + _NEXIS_CLOCK.findall(block[day])[:1]),
        "source": block[day - 1],
    }


def _first(test: Callable[[str], object], lines: list[str]) -> int | None:
    return next((at for at, line in enumerate(lines) if test(line)), None)
