"""Which reader a source needs. Its content decides; its name only settles what the content leaves open."""

import re
import zipfile
from functools import partial

from storyforest.intake import documents, feeds, jsons, tables, wires, workbooks
from storyforest.intake.column_check import FormatReader, checked_rows
from storyforest.intake.source import NOT_TEXT, BadFile, Source, check_unpacked

_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".tab")
_PAGES = (".html", ".htm", ".xhtml", ".shtml")
_TEXTS = (".txt", ".text", ".md")
_OTHERS = (
    "",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".xlsb",
    ".ods",
    ".nitf",
    ".newsml",
    ".wxr",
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
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z][\w.-]*)", re.S)
# What a page, or a piece of one, may start with.
_PAGE_TAGS = re.compile(
    r"html|head|body|meta|title|link|script|style|div|p|a|br|h\d|span|center|font|table", re.I
)
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"


def suffix_for(media_type: str) -> str:
    """The file suffix that a media type stands for, or ""."""
    return next((suffix for word, suffix in _MEDIA_TYPES.items() if word in media_type), "")


def format_of(source: Source) -> tuple[str, FormatReader | None]:
    """The name of the source's format and its reader; for a zip of other files, no reader. Raises BadFile."""
    magic = source.start(4)
    if magic == b"%PDF":
        raise BadFile("it is a PDF; download the articles as RTF, DOCX or HTML")
    if magic == _OLD_OFFICE:
        if source.suffix == ".doc":
            raise BadFile("it is in Word's old format; save it as docx")
        return "xls", _with_columns(workbooks.read_workbook)
    if magic == b"PAR1":
        return "Parquet", _with_columns(tables.read_parquet)
    if magic == b"PK\x03\x04":
        return _zipped(source)
    if not source.encoding:
        raise BadFile(NOT_TEXT)
    head, suffix = source.head, source.suffix
    if head.startswith("{\\rtf"):
        return "RTF", documents.read_rtf
    if len(_CONTROL.findall(head, 0, 1000)) > min(len(head), 1000) / 20 and not _STARTS_AS_JSON.match(head):
        raise BadFile("it is not text, nor in any format that can be read")
    if head.startswith("<"):
        return _marked_up(head, suffix)
    if not head or _STARTS_AS_JSON.match(jsons.without_preamble(head)):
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


def _marked_up(head: str, suffix: str) -> tuple[str, FormatReader]:
    root = next((tag[1] for tag in _FIRST_TAG.finditer(head) if tag[1]), "")
    if root in wires.FORMATS:
        return wires.FORMATS[root], wires.read_wire
    feed, page = feeds.ROOT.search(head), _STARTS_AS_PAGE.search(head)
    if feed and (feed[1].endswith(root) or not (page and page.start() < feed.start())):
        return "feed", feeds.read_feed
    if root == "opml":
        raise BadFile("it is OPML; give it to `follow`")
    if root == "Workbook" or "opendocument:xmlns:table" in head:
        raise BadFile("it is a spreadsheet saved as XML; save it as xlsx, ods or CSV")
    is_html = _PAGE_TAGS.fullmatch(root) or head[:14].lower() == "<!doctype html"
    if is_html and (suffix == ".xls" or "Excel.Sheet" in head or 'class="dataframe"' in head):
        return "HTML table", _with_columns(workbooks.read_html_table)
    if suffix in _PAGES or (is_html and page):
        return "HTML", documents.read_html
    raise BadFile(f"it is XML that starts with <{root[:50]}>, and not RSS, Atom, NITF or NewsML")


def _zipped(source: Source) -> tuple[str, FormatReader | None]:
    with zipfile.ZipFile(source.file) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), source.size)
        names = archive.namelist()
        kind = archive.read("mimetype") if "mimetype" in names else b""
    if "xl/workbook.xml" in names:
        return "xlsx", _with_columns(workbooks.read_xlsx)
    if "xl/workbook.bin" in names or kind.startswith(_ODS):
        return "ods" if kind else "xlsb", _with_columns(workbooks.read_workbook)
    if "word/document.xml" in names:
        return "DOCX", documents.read_docx
    if kind:
        raise BadFile("it is an OpenDocument file, but no spreadsheet; save it as docx")
    return "zip", None


def _with_columns(reader: FormatReader) -> FormatReader:
    return partial(checked_rows, reader=reader)
