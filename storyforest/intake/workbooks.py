"""Spreadsheets. Every visible sheet that has a usable header is read; the others are notes and charts."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from tempfile import TemporaryFile
from warnings import catch_warnings

from storyforest.domain.errors import NoRoom
from storyforest.intake import calamine_child
from storyforest.intake.column_check import NoUsableColumn
from storyforest.intake.markup import html_rows
from storyforest.intake.scratch import lack_of_room, needing_room
from storyforest.intake.source import BadFile, Item, Source
from storyforest.intake.tables import Cells, under_header

MAX_WORKBOOK_MEMORY = 1_000_000_000

SheetRow = tuple[str, int, Cells]  # The sheet's name, the row's number, and its cells.


def read_xlsx(source: Source) -> Iterator[Item]:
    return _sheets(source, _xlsx_rows(source))


def read_workbook(source: Source) -> Iterator[Item]:
    """xls, xlsb and ods."""
    return _sheets(source, _calamine_rows(source))


def read_html_table(source: Source) -> Iterator[Item]:
    """What many sites send as "xls", and what Excel saves as a web page."""
    rows = enumerate(html_rows(source.chunks()), 1)
    return _sheets(source, (("table", number, cells) for number, cells in rows if any(cells)))


def _sheets(source: Source, rows: Iterable[SheetRow]) -> Iterator[Item]:
    refusals: list[BadFile] = []
    has_header = False
    for sheet, its_rows in groupby(rows, key=lambda row: row[0]):
        placed = ((f"{source.name}:{sheet}:{number}", tuple(cells)) for _, number, cells in its_rows)
        try:
            yield from under_header(placed, source.dialect)
            has_header = True
        except NoUsableColumn as refusal:
            refusals.append(refusal)
    if refusals and not has_header:
        raise max(refusals, key=lambda refusal: str(refusal).count(","))  # That of the widest sheet.


def _xlsx_rows(source: Source) -> Iterator[SheetRow]:
    """openpyxl streams the rows. python-calamine takes memory for every cell up to the farthest one, and so
    cannot read a small sheet with a stray "x" in XFD200000.
    """
    from openpyxl import load_workbook

    with catch_warnings(action="ignore"):  # About styles.
        book = load_workbook(source.file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # Some writers state them wrongly.
            rows = enumerate(sheet.iter_rows(values_only=True), 1)
            yield from ((sheet.title, number, cells) for number, cells in rows if any(cells))


def _calamine_rows(source: Source) -> Iterator[SheetRow]:
    command = [sys.executable, "-P", calamine_child.__file__, str(MAX_WORKBOOK_MEMORY)]
    with needing_room(), TemporaryFile() as book, TemporaryFile() as rows:
        source.file.seek(0)
        shutil.copyfileobj(source.file, book)
        book.seek(0)
        done = subprocess.run(command, stdin=book, stdout=rows, stderr=subprocess.PIPE)
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode and (cause := lack_of_room(said)):
            raise NoRoom(cause)
        if done.returncode and "memory" in said.lower():
            raise BadFile(f"it needs more than {MAX_WORKBOOK_MEMORY:,} bytes of memory; save it as xlsx")
        if done.returncode:
            raise BadFile(f"it is not a workbook that can be read ({said[-200:]}); save it as xlsx or docx")
        rows.seek(0)
        yield from map(json.loads, rows)
