"""Invented news, written out in each format as the programs that people use write it."""

import csv
import gzip
import io
import json
import zipfile
from datetime import UTC, datetime
from email.utils import format_datetime
from xml.sax.saxutils import escape

from storyforest.domain.dialect import PLAIN
from storyforest.intake.files import read_bytes, read_files
from storyforest.intake.validation import receive_all

NEWS = [
    {
        "title": 'Harrow dam fails; "we ran," says Müller',
        "text": "The dam gave way on Tuesday, flooding three villages & a café.\nIN ALL, 4,000 people fled.",
        "published_at": datetime(2024, 3, 5, 8, 15, tzinfo=UTC),
        "source": "Courier",
        "url": "https://courier.example/story?id=1&page=2",
    },
    {
        "title": "青川县发生地震",
        "text": "昨天，青川县发生5.6级地震，3人受伤。\n当地政府已经启动应急响应，救援队伍正在赶往现场。",
        "published_at": datetime(2024, 3, 25, 21, 0, tzinfo=UTC),
        "source": "Courier",
        "url": "https://courier.example/story?id=2&page=2",
    },
]


def read(given, dialect=PLAIN, content_type=""):
    """The articles in a file or in bytes, and what was said of the rest."""
    items = (
        read_bytes(given, content_type, dialect) if isinstance(given, bytes) else read_files([given], dialect)
    )
    faults = []
    received = receive_all(items, "default", lambda *fault: faults.append(": ".join(fault)), print, dialect)
    return [each.article for each in received], faults


def essence(articles):
    rows = (article if isinstance(article, dict) else dict(article) for article in articles)
    return [(row["title"], row["text"], row["published_at"]) for row in rows]


def jsonl(rows):
    return "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in rows)


def json_array(rows):
    return json.dumps(rows, default=str, ensure_ascii=False, indent=1)


def api_response(rows):
    return json.dumps({"status": "ok", "articles": rows, "totalResults": len(rows)}, default=str)


def json_feed(rows):
    items = [
        {"id": n, "url": row["url"], "title": row["title"], "content_html": _paragraphs_html(row["text"])}
        | {"date_published": row["published_at"].isoformat()}
        for n, row in enumerate(rows)
    ]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "World", "items": items})


def table(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def xlsx(rows, above=()):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("News")
    for cells in [*above, list(rows[0]), *(row.values() for row in rows)]:
        sheet.append([cell.replace(tzinfo=None) if isinstance(cell, datetime) else cell for cell in cells])
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows, below=""):
    def cell(value):
        if isinstance(value, datetime):
            return f'<table:table-cell office:value-type="date" office:date-value="{value:%FT%T}"/>'
        return f'<table:table-cell office:value-type="string">{_paragraphs_html(value)}</table:table-cell>'

    lines = (
        "".join(map(cell, cells)).replace("<p>", "<text:p>").replace("</p>", "</text:p>")
        for cells in [rows[0], *map(dict.values, rows)]
    )
    sheet = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    content = f'<table:table table:name="News">{sheet}{below}</table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def parquet(rows):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


def rss(rows):
    items = "".join(
        f"<item><title>{escape(row['title'])}</title><link>{escape(row.get('url', ''))}</link>"
        f"<guid isPermaLink='false'>{row.get('guid', n)}</guid>"
        f"<pubDate>{format_datetime(row['published_at'])}</pubDate>"
        f"<description><![CDATA[{_paragraphs_html(row['text'])}]]></description></item>\n"
        for n, row in enumerate(rows)
    )
    return f'<?xml version="1.0"?>\n<rss version="2.0"><channel><title>World</title>\n{items}</channel></rss>'


def atom(rows):
    entries = "".join(
        f"<entry><title>{escape(row['title'])}</title><link href='{escape(row['url'])}'/><id>tag:{n}</id>"
        f"<updated>{row['published_at'].isoformat()}</updated><summary>Teaser</summary>"
        f"<content type='html'>{escape(_paragraphs_html(row['text']))}</content></entry>\n"
        for n, row in enumerate(rows)
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>World</title>\n{entries}</feed>'


def page(row):
    return (
        f"<!DOCTYPE html>\n<html><head><title>{escape(row['title'])} | Courier</title>\n"
        f"<link rel='canonical' href='{escape(row['url'])}'>\n"
        f"<meta property='article:published_time' content='{row['published_at'].isoformat()}'></head>\n"
        "<body><nav><a href='/'>Home</a> <a href='/sport'>Sport</a></nav>\n"
        f"<article><h1>{escape(row['title'])}</h1>{_paragraphs_html(row['text'])}</article>\n"
        "<footer>Copyright 2019 Courier</footer></body></html>"
    )


def factiva_with_codes(rows):
    """Like the other downloads, as table rows of cells, for `rtf`, `docx` and `html` to write."""
    for n, row in enumerate(rows):
        lead, _, rest = row["text"].partition("\n")
        when = row["published_at"]
        yield from [("SE", "World"), ("HD", row["title"]), ("BY", "By A. Reporter"), ("WC", "412 words")]
        yield from [("PD", f"{when.day} {when:%B %Y}"), ("ET", f"{when:%H:%M}"), ("SN", row["source"])]
        yield from [("LA", "English"), ("CY", "(c) 2024"), ("LP", lead), ("TD", rest)]
        yield from [("NS", "gdis : Disasters"), ("AN", f"Document COUR000020240305e{n:08}")]
    yield from [("Search Summary",), ("Text", "dam")]


def factiva(rows):
    for n, row in enumerate(rows):
        when = row["published_at"]
        head = [
            "World",
            row["title"],
            "By A. Reporter",
            "1,412 words",
            f"{when.day} {when:%B %Y}",
            f"{when:%H:%M}",
        ]
        head += [row["source"], "COUR", "English", "Copyright 2024 Courier"]
        yield from zip([*head, *row["text"].split("\n"), f"Document COUR000020240305e{n:08}"])
    yield from [("Search Summary",), ("Text", "dam")]


def nexis_uni(rows):
    yield from zip(
        ["Date and Time: Friday, March 29, 2024 9:00:00 AM", "Job Number: 1", "Documents (2)", "1. Dam"]
    )
    for row in rows:
        head = [row["title"], row["source"], f"{row['published_at']:%B %d, %Y %A %I:%M %p} GMT"]
        head += ["Copyright 2024 Courier", "Section: NEWS; Pg. 3", "Length:\xa0412 words", "Body"]
        yield from zip([*head, *row["text"].split("\n"), "Load-Date: March 29, 2024", "End of Document"])


def nexis_classic(rows):
    yield ("Download Request: All Documents",)
    for n, row in enumerate(rows, 1):
        head = [
            f"{n} of {len(rows)} DOCUMENTS",
            row["source"],
            f"{row['published_at']:%B %d, %Y %A %I:%M %p} GMT",
        ]
        head += ["Edition 1;", row["title"], "BYLINE: A. Reporter", "LENGTH: 412 words"]
        yield from zip([*head, *row["text"].split("\n"), "LOAD-DATE: March 29, 2024", "Copyright 2024"])


def text(lines):
    return "".join("\t".join(cells) + "\n\n" for cells in lines)


def html(lines):
    rows = ("".join(f"<td><b>{escape(cell)}</b>&nbsp;</td>" for cell in cells) for cells in lines)
    return f"<html><body><table><tr>{'</tr><tr>'.join(rows)}</tr></table></body></html>"


def rtf(lines):
    def spelled(cell):
        return "".join(c if c.isascii() else f"\\u{ord(c) - 65536 * (ord(c) > 32767)}?" for c in cell)

    rows = ("".join(f"{{\\b {spelled(cell)}}}\\cell " for cell in cells) for cells in lines)
    return "{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}" + "\\row\n".join(rows) + "}"


def docx(lines):
    cells = (f"<w:p><w:r><w:t>{escape(cell)}</w:t></w:r></w:p>" for cells in lines for cell in cells)
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{namespace}"><w:body>{"".join(cells)}</w:body></w:document>'
    return zipped({"word/document.xml": body})


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def _paragraphs_html(text):
    return "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))


WRITERS = {
    "news.jsonl": jsonl,
    "array.json": json_array,
    "response.json": api_response,
    "feed.json": json_feed,
    "news.csv": table,
    "news.tsv": lambda rows: table(rows, "\t"),
    "news.csv.gz": lambda rows: gzip.compress(table(rows).encode()),
    "news.xlsx": xlsx,
    "news.parquet": parquet,
    "feed.rss": rss,
    "feed.atom": atom,
    "news.zip": lambda rows: zipped({"a/news.csv": table(rows), "__MACOSX/._news.csv": "\0"}),
} | {
    f"{download.__name__}.{suffix}": lambda rows, download=download, write=write: write(download(rows))
    for download in (factiva_with_codes, factiva, nexis_uni, nexis_classic)
    for suffix, write in (("rtf", rtf), ("docx", docx), ("html", html), ("txt", text))
}


def saved(folder, name, content, encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path
