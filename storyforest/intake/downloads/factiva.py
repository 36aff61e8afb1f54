"""Factiva's downloads, with the codes of the fields or without."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from storyforest.domain.errors import BadArticle
from storyforest.intake.downloads.blocks import Row, blocks, first
from storyforest.intake.markup import Headline

_CODES = "SE|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB|AN|CLM"
CODED = re.compile(rf"({_CODES})(?:$|([:\t|]|\s\s)|\s)\s*(.*)")
# Inside a body, "IN THE END" is a sentence, and "IN i16 : Utilities" a field.
_SURELY_CODED = re.compile(r"TD|HD|AN\s(\w+ )?\w*\d\w*$|PUB|(CO|IN|NS|RE)\s\w+ ?: ")
ACCESSION = re.compile(r"(?:Do[ck]umento?|Документ|文件|文档|文書|ドキュメント|문서) (?=\w*\d{8})(\w{15,30})")
WORD_COUNT = re.compile(
    r"(?:^|(?<=[\s:]))\d[\d,.]{0,6}(?: \d{3})? ?"
    r"(?:words|Wörter|mots|palabras|parole|palavras|woorden|слова?|字|語|文字|단어)$",
    re.I,
)
_BYLINE = re.compile(r"(?:by|von|par|por|di|door) ", re.I)
_LETTERHEAD = ("Factiva", "Dow Jones")
_CLOCK = re.compile(r"(?:[上下]午|午[前後])? ?\d\d?:\d\d.{0,10}")
_COPYRIGHT = re.compile(r"©|\(c\)|copyright|all rights reserved|版权所有|alle rechte|tous droits", re.I)


def split_coded(lines: Iterable[str]) -> Iterator[Row]:
    """Split a download whose fields have codes, such as HD.

    The codes become columns, which `layouts` knows.
    """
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
        coded = CODED.match(line)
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


def split(lines: Iterable[str]) -> Iterator[Row]:
    """Split a download without codes, whose articles have these parts in order.

    Section, headline, byline; word count, date, time, source, codes, copyright; body; document number.
    """
    for written in blocks(lines, ACCESSION.fullmatch):
        block = [line.strip() for line in written]
        accession = ACCESSION.fullmatch(block[-1]) if block else None
        count = first(WORD_COUNT.fullmatch, block)
        if count is None or len(block) < count + 3:
            if accession or count is not None:
                yield BadArticle(
                    "it lacks the word count, date and source that Factiva puts under a headline"
                )
            continue
        day, *rest = block[count + 1 : -1 if accession else None]
        clock = rest.pop(0) if rest and _CLOCK.fullmatch(rest[0]) else ""
        notice = first(_COPYRIGHT.search, rest[:9])
        codes = len(list(takewhile(lambda line: len(line) < 25, rest[1:])))
        yield {
            "id": accession and accession[1],
            "title": _headline(written[max(0, count - 3) : count]),
            "text": "\n".join(rest[1 + (codes if notice is None else notice) :]),
            "published_at": f"{day} {clock}",
            "source": rest[0] if rest else None,
        }


def _headline(above: list[str]) -> str:
    """HTML marks it. Elsewhere it is taken to be longer than the section's name."""
    lines = [line.strip() for line in above if line.strip() not in _LETTERHEAD]
    marked = " ".join(line for line in above if isinstance(line, Headline))
    return marked or max(
        [line for line in lines if not _BYLINE.match(line)] or lines[:1], key=len, default=""
    )
