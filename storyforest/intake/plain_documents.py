"""A document in no database's layout. It is one article, unless it shows signs of being something else."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from storyforest.domain.dialect import PLAIN
from storyforest.intake.downloads.factiva import WORD_COUNT
from storyforest.intake.layouts import fields_among
from storyforest.intake.source import BadFile
from storyforest.intake.validation import MAX_ARTICLE_BYTES

_MAX_TITLE = 200
_MIN_PARAGRAPH = 40
_UNKNOWN = "in a layout that is not known; save them as CSV or JSON Lines, or one to a file"
# "Title: ", RIS's "TI  - ", BibTeX's "title = ", "[Title]" and "<TITLE>".
_LABEL = re.compile(r"""[-*#\s]*[\[<【"']?([^\W\d][\w ]{1,25}?)["'*]*\s*(?:[:：=\]>】\t]|\s-\s)\s*(.*)""")
_RIS_LABELS = {"TI": "title", "T1": "title", "DA": "date", "PY": "date"}
_RULE = re.compile(r"([-=_*#~+])\1{2,}")
_DATE = re.compile(
    r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?|\d\d?[./]\d\d?[./]\d{4}"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,10}\.?,? (?:de )?\d{4}|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}"
)


def article_in(lines: Iterable[str]) -> dict[str, Any]:
    """The row for a document that is one article.

    A short first line is the title, unless it starts a wrapped paragraph. Raises BadFile.
    """
    kept = _filled_lines(lines)
    refuse_if_many(kept)
    if row := _labelled(kept):
        return row
    whole = "".join(kept)
    if 2 * sum(character.isalpha() or character > "\u02ff" for character in whole) < len(whole) - whole.count(
        " "
    ):
        raise BadFile("it is mostly figures and signs: neither an article nor a table with a known header")
    while len(kept) > 1 and _RULE.fullmatch(kept[0]):
        del kept[0]
    has_title = len(kept) > 1 and len(kept[0]) <= _MAX_TITLE and not re.match("[a-z]+ ", kept[1])
    return {"title": kept[0].lstrip("# ") if has_title else "", "text": "\n".join(kept[has_title:])}


def _filled_lines(lines: Iterable[str]) -> list[str]:
    kept: list[str] = []
    size = 0
    for line in filter(None, map(str.strip, lines)):
        kept.append(line)
        if (size := size + len(line)) > MAX_ARTICLE_BYTES:
            refuse_if_many(kept)
            raise BadFile(f"as one article, it is longer than the limit of {MAX_ARTICLE_BYTES:,} bytes")
    return kept


def refuse_if_many(lines: list[str]) -> None:
    """Raise BadFile if the document seems to hold several articles, because its titles or dates repeat."""
    word_counts = sum(bool(WORD_COUNT.search(line[-40:])) for line in lines if len(line) < 100)
    labels = Counter(label[1] for line in lines if (label := _LABEL.match(line[:100])))
    repeats = {_field(label): count for label, count in labels.most_common(50)[::-1]}
    counts = [
        word_counts,
        repeats.get("title", 0),
        min(repeats.get("published_at", 0), max(repeats.get("source", 0), repeats.get("text", 0))),
        _dated_parts(lines),
        _ruled_parts(lines),
    ]
    if max(counts) > 1:
        raise BadFile(f"it seems to hold {max(counts)} articles, {_UNKNOWN}")


def _labelled(lines: list[str]) -> dict[str, Any] | None:
    """An article under lines like "Title: " and "Date: ", as in Markdown's front matter."""
    top = list(takewhile(lambda line: _RULE.fullmatch(line) or _LABEL.match(line), lines))
    has_front_matter = bool(lines) and lines[0] == "---" and "---" in lines[1:]
    if has_front_matter:
        top = lines[: lines.index("---", 1) + 1]
    labels = [(at, found) for at, line in enumerate(top) if (found := _LABEL.match(line))]
    known = [(at, found) for at, found in labels if _field(found[1])]
    if not any(_field(found[1]) == "title" and found[2] for _, found in known):
        return None
    end = len(top) if has_front_matter else known[-1][0] + 1
    row = {_RIS_LABELS.get(found[1], found[1]): _unquoted(found[2]) for at, found in labels if at < end}
    lead = [row.pop(label) for label in list(row) if _field(label) == "text" and not has_front_matter]
    return row | {"text": "\n".join(lead + lines[end:]).strip()}


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _field(label: str) -> str:
    return min(fields_among([_RIS_LABELS.get(label, label)], PLAIN), default="")


def _dated_parts(lines: list[str]) -> int:
    """How often a line with little but a date is followed by a paragraph, if the document starts so."""
    parts = 0
    is_dated = False
    for at, line in enumerate(lines):
        if len(line) < 100 and _DATE.search(line) and not line.endswith((".", "。")):
            is_dated = True
        elif is_dated and _is_paragraph(line):
            parts, is_dated = parts + 1, False
        elif at and not parts and _is_paragraph(line):
            return 0  # A date further down belongs to the text, as in a timeline.
    return parts


def _ruled_parts(lines: list[str]) -> int:
    """The parts between rules that start like an article. One press release often has two."""
    parts: list[list[str]] = [[]]
    for line in lines:
        # Under a heading, a rule only underlines it.
        if _RULE.fullmatch(line) and len(line) > 3 and not (parts[-1] and _is_heading(parts[-1][-1])):
            parts.append([])
        else:
            parts[-1].append(line)
    headed = sum(_is_heading(part[0]) and any(map(_is_paragraph, part[1:])) for part in parts if part)
    return headed if headed > 2 else 0


def _is_paragraph(line: str) -> bool:
    return len(line) > 100 or (len(line) > _MIN_PARAGRAPH and not _is_heading(line)) or line.endswith("。")


def _is_heading(line: str) -> bool:
    return len(line) <= _MAX_TITLE and not line.rstrip("\"'”’)").endswith((".", "。"))
