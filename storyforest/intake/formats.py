"""Which reader a source needs. Its content decides; its name only settles what the content leaves open."""

import re
import zipfile
from functools import partial

from storyforest.intake import documents, feeds, jsons, tables
from storyforest.intake.source import BadFile, Source, check_unpacked
from storyforest.intake.survey import Reader, surveyed

_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".tab")
_PAGES = (".html", ".htm", ".xhtml", ".shtml")
_TEXTS = (".txt", ".text", ".md")
_OTHERS = (
    "",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".parquet",
    ".xml",
    ".rss",
    ".rdf",
    ".atom",
    ".rtf",
    ".doc",
    ".docx",
    ".zip",
)
SUFFIXES = frozenset(_JSON + _TABLES + _PAGES + _TEXTS + _OTHERS)
_MEDIA_TYPES = {
    "ndjson": ".jsonl",
    "jsonl": ".jsonl",
    "json": ".json",
    "csv": ".csv",
    "tab-separated": ".tsv",
    "html": ".html",
    "text/plain": ".txt",
}
_STARTS_AS_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')
_STARTS_AS_PAGE = re.compile(r"<(!doctype html|html|head|body)\b", re.I)
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_UNREAD = {
    b"%PDF": "it is a PDF; download the articles as RTF, DOCX or HTML",
    b"\xd0\xcf\x11\xe0": "it is in an old Office format, or has a password; save it as xlsx or docx",
}


def suffix_for(media_type: str) -> str:
    return next((suffix for word, suffix in _MEDIA_TYPES.items() if word in media_type), "")


def format_of(source: Source) -> tuple[str, Reader | None]:
    """The format's name and its reader, which an archive of other files lacks. Raises BadFile."""
    magic = source.start(4)
    if magic in _UNREAD:
        raise BadFile(_UNREAD[magic])
    if magic == b"PAR1":
        return "Parquet", _with_columns(tables.read_parquet)
    if magic == b"PK\x03\x04":
        return _zipped(source)
    head, suffix = source.head, source.suffix
    if head.startswith("{\\rtf"):
        return "RTF", documents.read_rtf
    if len(_CONTROL.findall(head, 0, 1000)) > min(len(head), 1000) / 20 and not _STARTS_AS_JSON.match(head):
        raise BadFile("it is not text, nor in any format that can be read")
    if head.startswith("<"):
        feed, page = feeds.ROOT.search(head), _STARTS_AS_PAGE.search(head)
        if feed and not (page and page.start() < feed.start()):
            return "feed", feeds.read_feed
        if page or suffix in _PAGES:
            return "HTML", documents.read_html
        raise BadFile(
            "it is OPML; give it to `follow`" if "<opml" in head else "it is XML, but not RSS or Atom"
        )
    if not head or _STARTS_AS_JSON.match(head):
        return "JSON", _with_columns(jsons.read_json)
    if suffix in _TABLES or tables.delimiter_of(source, by_names=True):
        return "CSV", _with_columns(tables.read_csv)
    if suffix in _TEXTS:
        return "text", documents.read_text
    if suffix in _PAGES:
        return "HTML", documents.read_html
    if suffix in _JSON or re.search(r'^\{\s*"', head, re.M):
        return "JSON", _with_columns(jsons.read_json)
    if source.is_file and head.partition("\n")[0].count(tables.delimiter_of(source) or ","):
        return "CSV", _with_columns(tables.read_csv)
    raise BadFile(
        "not JSON, nor any other known format; plain text needs the name .txt or the type text/plain"
    )


def _zipped(source: Source) -> tuple[str, Reader | None]:
    with zipfile.ZipFile(source.file) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), source.size)
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "xlsx", _with_columns(tables.read_xlsx)
    if "word/document.xml" in names:
        return "DOCX", documents.read_docx
    if "mimetype" in names:
        raise BadFile("it is an OpenDocument file; save it as xlsx or docx")
    return "zip", None


def _with_columns(reader: Reader) -> Reader:
    return partial(surveyed, reader=reader)
