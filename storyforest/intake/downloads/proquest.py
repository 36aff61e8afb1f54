"""ProQuest's downloads: a headline, then lines of "Label: value", with the text under "Full text"."""

import re
from collections.abc import Iterable, Iterator

from storyforest.intake.downloads.blocks import Row, blocks, first
from storyforest.intake.downloads.issue_dates import issue_date

RULE = re.compile(r"_{20,}$")
COUNT = re.compile(r"Do[ck]umento? \d+ (?:of|von|sur|de) \d+")
ID = re.compile(r"(?=[^:]*ProQuest)(?=[^:]*\bID\b)[^:]{1,40}:\s*(\d+)")
# The labels are in the language of the reader's interface.
_LABELS = {
    "title": "Title|Titel|Titre|Título",
    "author": "Author|Autor|Auteur",
    "info": "Publication info|Publikationsinfo|Infos sur la publication|Información de publicación",
    "abstract": "Abstract|Zusammenfassung|Résumé|Resumen",
    "text": "Full text|Volltext|Texte intégral|Texto completo",
    "source": "Publication title|Titel der Publikation|Titre de (?:la )?publication"
    "|Título de (?:la )?publicación",
    "date": "Publication date|Publikationsdatum|Date de publication|Fecha de publicación",
    "year": "Publication year|Publikationsjahr|Année de publication|Año de publicación",
    "url": "Document URL|Dokument-URL|URL du document|URL del documento",
    "section": "Section|Rubrique|Sección",
    "other": "Links?|Liens|Enlaces|Subject|Thema|Sujet|Materia|Location|People|Company / organization"
    "|Business indexing term|Identifier / keyword|Classification|Ethnicity|Narrow subject|Broad subject",
}
_FIELD = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{labels})" for name, labels in _LABELS.items()) + r")(?: \(\w+\))?\s?:\s*"
)
_ANY_LABEL = re.compile(r"[^\W\d_][^:]{1,40}:(?:\s|$)")
_LINK = re.compile(r"https?://\S+$|ProQuest document link$")
_ABSENT = re.compile(r"No(?:ne|t) available\.?", re.I)
_DATE_IN_INFO = re.compile(r"\d\d? \w{3,9}\.? \d{4}|\w{3,9}\.? \d\d?, \d{4}")


def split(lines: Iterable[str]) -> Iterator[Row]:
    """Split a download into articles.

    An article is read when the next one's id is reached, since its address follows its own id.
    """
    waiting: list[str] = []
    for block in blocks(lines, ID.fullmatch):
        block = [line.replace("\xa0", " ").strip() for line in block]
        labelled = first(lambda line: not _ANY_LABEL.match(line), block)
        # In HTML nothing parts two articles, and a headline may have a colon in it.
        end = min(len(block) if labelled is None else labelled, _end_of_fields(block)) if waiting else 0
        if waiting:
            yield _row(waiting, block[:end])
        waiting = block[end:]


def _end_of_fields(block: list[str]) -> int:
    database = first(re.compile(r"(?:Database|Datenbank|Base de données|Base de datos)\s?:").match, block)
    return len(block) if database is None else database + 1


def _row(lines: list[str], after_id: list[str]) -> Row:
    id = ID.fullmatch(lines[-1])
    start = max((at + 1 for at, line in enumerate(lines) if COUNT.fullmatch(line)), default=0)
    lines = [line for line in lines[start:-1] if not RULE.match(line)]
    foot = _start_of_foot(lines)
    fields = _fields(lines[:foot], until="text") | _fields(lines[foot:] + after_id)
    top = first(lambda line: _FIELD.match(line) or _LINK.match(line), lines)
    info = fields.get("info", "")
    dates = [fields.get("date", ""), *_DATE_IN_INFO.findall(info), f"January {fields.get('year')}"]
    return {
        "id": id and f"proquest:{id[1]}",
        "title": fields.get("title") or (lines[top - 1] if top else ""),
        "text": fields.get("text") or fields.get("abstract"),
        "published_at": next(filter(None, map(issue_date, dates)), fields.get("date")),
        "source": (fields.get("source") or info).partition(";")[0].strip(),
        "url": fields.get("url", "").partition("\n")[0],
    } | {name: fields[name] for name in ("author", "section") if name in fields}


def _start_of_foot(lines: list[str]) -> int:
    """The fields under the text: from the first known label in the last unbroken run of labelled lines."""
    foot = len(lines)
    for at in reversed(range(len(lines))):
        field = _FIELD.match(lines[at])
        if not _ANY_LABEL.match(lines[at]) or (field and field.lastgroup in ("text", "abstract")):
            break
        foot = at if field else foot
    return foot


def _fields(lines: list[str], until: str = "") -> dict[str, str]:
    """Only an abstract and a text run over several lines. Inside the field `until`, a label is only text."""
    values: dict[str, list[str]] = {}
    name = ""
    for line in lines:
        if not (until and name == until) and (field := _FIELD.match(line)):
            name = field.lastgroup or ""
            values[name] = [line[field.end() :]]
        elif name in ("text", "abstract"):
            values[name].append(line)
    joined = {name: "\n".join(each).strip() for name, each in values.items()}
    return {name: value for name, value in joined.items() if value and not _ABSENT.fullmatch(value)}
