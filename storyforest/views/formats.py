"""Views in other programs' formats. In each of them, an article's text stays text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import reduce
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic_core import to_json

from storyforest.domain.own_fields import MAX_FIELDS, flattened, is_usable_name
from storyforest.views import schemas
from storyforest.views.filters import META

STORY_COLUMNS = (
    "id title started_at ended_at event_count article_count source_count category topic keywords media_topic "
    "first_publisher matching_articles"
)
EVENT_COLUMNS = (
    "id story parent title started_at ended_at article_count source_count frame.category frame.trigger "
    "frame.participants frame.place frame.date frame.dead frame.injured frame.missing topic keywords summary "
    "frame.media_topic frame.country frame.latitude frame.longitude first_publisher"
)
FOUND_EVENT_COLUMNS = EVENT_COLUMNS + " matching_articles"
ARTICLE_COLUMNS = "id title published_at source url lang event story duplicate_of publisher meta.*"
FOUND_COLUMNS = ARTICLE_COLUMNS + " snippet"
COUNT_COLUMNS = "key articles"
SHARE_COLUMNS = "key search articles share"

Row = tuple[schemas.View, schemas.Cut | None]  # An event or an article, and how its tree is cut.

_Line = tuple[list[object], dict[str, object], list[object]]  # Its fixed cells, its own fields, and its cut.

_SPOOLED_BYTES = 8 << 20
_SEPARATOR = re.compile(r"[;\t\r\n]")  # In a header that is not quoted, one could start a cell.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # And not XML.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_MERMAID_SYNTAX = re.compile(r"[^\w ,.'\-\u3000-\u303f\uff01-\uff5e]|_")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def web_address(url: str | None) -> str | None:
    """An article's address is linked only if it leads to the web, and so never runs as a script."""
    return url if url and re.match(r"https?://", url, re.IGNORECASE) else None


def timestamp(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def to_jsonl(rows: Iterable[Row]) -> Iterator[str]:
    for item, cut in rows:
        yield to_json(dict(item) | {"cut": cut.sentence} if cut else item).decode() + "\n"


def to_csv(items: Iterable[schemas.View], columns: str) -> Iterator[str]:
    return rows_to_csv(((item, None) for item in items), columns, is_cut=False)


def rows_to_csv(rows: Iterable[Row], columns: str, is_cut: bool) -> Iterator[str]:
    """CSV, line by line. If only a part of the trees is exported, a last column `cut` says so.

    `meta.*` stands for a column for each of the articles' own fields. These follow the other columns.
    """
    paths = [column.split(".") for column in columns.split() if column != "meta.*"]
    has_own_fields = "meta.*" in columns
    lines: Iterable[_Line] = (
        (
            [_cell(reduce(getattr, path, item)) for path in paths],
            _own_cells(item) if has_own_fields else {},
            [_cell(cut.sentence if cut else "")] * is_cut,
        )
        for item, cut in rows
    )
    names: list[str] = []
    with SpooledTemporaryFile(_SPOOLED_BYTES, "w+", encoding="utf-8") as spool:
        if has_own_fields:
            names, lines = _own_columns(lines, spool)
        header = [path[-1] for path in paths] + [META + name for name in names] + ["cut"] * is_cut
        # Without the byte order mark, Excel does not read it as UTF-8.
        yield "\ufeff" + _csv_line(header, csv.QUOTE_MINIMAL)
        for cells, own, last in lines:
            yield _csv_line([*cells, *map(own.get, names), *last], csv.QUOTE_NONNUMERIC)


def _own_columns(lines: Iterable[_Line], spool: IO[str]) -> tuple[list[str], Iterator[_Line]]:
    """The commonest own fields, by name, and the lines again. They wait in the spool for their header."""
    counts: Counter[str] = Counter()
    for line in lines:
        counts.update(line[1].keys())
        spool.write(json.dumps(line, default=str) + "\n")
    spool.seek(0)
    return sorted(name for name, _ in counts.most_common(MAX_FIELDS)), map(json.loads, spool)


def _own_cells(article: schemas.View) -> dict[str, object]:
    assert isinstance(article, schemas.ArticleSummary)
    cells = {}
    for name, value in flattened(article.metadata):
        if is_usable_name(name):
            items = value if isinstance(value, list) else [value]
            texts = [it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in items]
            cells[_SEPARATOR.sub(" ", printable(name))] = (
                value if type(value) in (int, float) else _cell(texts)
            )
    return cells


def _csv_line(cells: Iterable[object], quoting: Any) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=quoting).writerow(cells)
    return line.getvalue()


def to_graphml(stories: Iterable[schemas.Story]) -> Iterator[str]:
    """The trees as one GraphML file, in which each story's root is a node too."""
    import networkx

    graph = networkx.DiGraph()
    for story in stories:
        for node in chain[schemas.Story | schemas.Event]([story], story.events):
            graph.add_node(
                node.id,
                kind="story" if node is story else "event",
                label=printable(node.title),
                story=story.id,
                started_at=timestamp(node.started_at),
                ended_at=timestamp(node.ended_at),
                article_count=node.article_count,
                source_count=node.source_count,
            )
            if story.cut and story.cut.limit:
                graph.nodes[node.id]["folded"] = node.folded
        for event in story.events:
            graph.nodes[event.id]["significance"] = event.significance
        if story.cut:
            graph.nodes[story.id]["cut"] = printable(story.cut.sentence)
        graph.add_edges_from((event.parent or story.id, event.id) for event in story.events)
    file = io.BytesIO()
    networkx.write_graphml(graph, file, named_key_ids=True)
    yield file.getvalue().decode()


def to_mermaid(stories: Iterable[schemas.Story]) -> Iterator[str]:
    def name(id: str) -> str:
        return id.replace("-", "_")

    def label(text: str) -> str:
        return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", " ".join(printable(text).split()))

    yield "flowchart LR\n"
    for story in stories:
        text = f"{story.title}{_folded(story)}" + (f" ({story.cut.sentence})" if story.cut else "")
        yield f'  {name(story.id)}(["{label(text)}"])\n'
        for event in story.events:
            text = label(f"{event.started_at.date()} {event.title}{_folded(event)}")
            yield f'  {name(event.parent or story.id)} --> {name(event.id)}["{text}"]\n'


def _folded(node: schemas.Story | schemas.Event) -> str:
    return f" (+{node.folded} folded)" if node.folded else ""


def _cell(value: object) -> object:
    if isinstance(value, schemas.Toll):
        return value.count
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, list):
        is_summary = value and isinstance(value[0], schemas.Quote)
        value = " ".join(" ".join(it.text.split()) for it in value) if is_summary else ", ".join(value)
    if isinstance(value, str):
        value = printable(value)
        return f"'{value}" if _FORMULA.match(value) else value
    return value
