"""Nexis's downloads: today's, whose articles end with "End of Document", and the classic numbered ones."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from storyforest.domain.errors import BadArticle
from storyforest.intake.downloads.blocks import Row, blocks, first
from storyforest.intake.downloads.issue_dates import issue_date

END = re.compile(
    r"End of Document|Ende des Dokuments|Fin du document|Einde van (?:het )?document|Fin del documento", re.I
)
START = re.compile(
    r"(?:Document )?\d+ (?:of|von|van|sur|de) \d+ DO[CK]UMENT(?:S|EN|OS)?|Do[ck]ument \d+ (?:von|de) \d+",
    re.I,
)
COVER = re.compile(
    r"(?P<job>(?:Job Number|Auftragsnummer|Numéro de (?:la )?tâche|Opdrachtnummer) ?:)"
    r"|(?P<count>Do[ck]ument(?:s|en?) \(\d+\)$)"
    r"|(?P<client>(?:Client/Matter|Search Terms):)"
)
_BODY = re.compile(r"Body|Textkörper|Corps|Cuerpo")
_FIELD = re.compile(
    r"((?i:Section|Length|Byline|Dateline|Highlight|Headline|Body|Longueur|Länge)"
    r"|RUBRIQUE|AUTEUR|ORIGINE-DEPECHE|ENCART|RUBRIK|AUTOR|SECTIE|LENGTE) ?:\s*(.*)"
)
_FOOT = re.compile(
    r"(?:Classification|Graphic|Notes)$|(?i:Load-Date|Publication-Type|Language):"
    r"|(?:GRAPHIC|SUBJECT|GRAFIK|SPRACHE|PUBLIKATIONSTYP|GRAPHIQUE|SUJET|DATE-CHARGEMENT|LANGUE|TYPE-PUBLICATION):"
)
_PAGE_NUMBER = re.compile(r"Page \d+ of \d+")
_LISTED = re.compile(r"\d+\.\s*(.+)")
_NOTICE = re.compile(r"©|\(c\)|copyright\b", re.I)
_NO_HEADLINE = "no headline in original"
_MAX_HEAD = 8
_LACKS_HEAD = "it lacks the source and date that Nexis puts above an article"


def split(lines: Iterable[str]) -> Iterator[Row]:
    """Split a present-day download, whose articles have these parts in order.

    Headline, maybe a distributor, source, date, copyright, fields; "Body"; classification.
    """
    for block in blocks(lines, END.fullmatch):
        block = [line.strip() for line in block]
        block = [line for line in block if not (END.fullmatch(line) or _PAGE_NUMBER.fullmatch(line))]
        body = first(_BODY.fullmatch, block)
        fields = _fields(block[:body])
        top = min(fields, default=body or 4)
        # From below, since a cover page may come first.
        days = (at for at in reversed(range(1, min(top, len(block)))) if _is_date(block[at]))
        if (day := next(days, None)) is not None:
            start = 1 + (body or _last_field(fields, top, default=day))
            yield _row(block, _headline(block[: day - 1]), day, start)
        elif block:
            yield BadArticle(_LACKS_HEAD)


def split_classic(lines: Iterable[str]) -> Iterator[Row]:
    """Split a classic download, whose articles have these parts in order.

    A line like "1 of 9 DOCUMENTS", source, date, headline, fields; body; more fields.
    """
    articles = blocks(lines, START.fullmatch)
    next(articles)  # The cover.
    for block in articles:
        block = [line for line in block if not START.fullmatch(line.strip())]
        day = next((at for at, line in enumerate(block[:_MAX_HEAD]) if at and _is_date(line.strip())), None)
        if day is None:
            if block:
                yield BadArticle(_LACKS_HEAD)
            continue
        # In plain text, what is centred under the date is the edition.
        below = [line for line in block[day + 1 :] if not line.startswith(" " * 8)]
        block = [line.strip() for line in block[: day + 1] + below]
        fields = _fields(block)
        top = min(fields, default=max(4, day + 2))
        start = 1 + _last_field(fields, top, default=day + 1)
        headline = [line for line in block[day + 1 : min(top, start)] if "edition" not in line.lower()]
        yield _row(block, " ".join(headline), day, start)


def _row(block: list[str], headline: str, day: int, start: int) -> Row:
    """`day` and `start` are where the date and the text are in the block."""
    return {found[1].lower(): found[2] for found in _fields(block[:start]).values()} | {
        "title": "" if headline.lower() == _NO_HEADLINE else headline,
        "text": "\n".join(takewhile(lambda line: not _FOOT.match(line), block[start:])),
        "published_at": issue_date(block[day]),
        "source": block[day - 1],
    }


def _headline(above_source: list[str]) -> str:
    """The article's first line. A cover page has no end mark, but it lists the headlines."""
    if not any(map(COVER.match, above_source)) and len(above_source) <= 3:
        return above_source[0] if above_source else ""
    listed = {found[1] for found in map(_LISTED.match, above_source) if found}
    return next((line for line in above_source[-3:] if line in listed), above_source[-1])


def _is_date(line: str) -> bool:
    return not _NOTICE.match(line) and issue_date(line) is not None


def _fields(lines: list[str]) -> dict[int, re.Match[str]]:
    return {at: found for at, line in enumerate(lines) if (found := _FIELD.match(line))}


def _last_field(fields: Iterable[int], top: int, default: int) -> int:
    return max((at for at in fields if at < top + _MAX_HEAD), default=default)
