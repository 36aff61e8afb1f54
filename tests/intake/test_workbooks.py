import sys
from datetime import UTC, datetime
from io import BytesIO

import pytest
from openpyxl import load_workbook

from storyforest.intake import workbooks
from tests.data import CASES
from tests.intake import samples
from tests.intake.samples import NEWS, essence, read, saved


def test_xls():
    """Invented news, written with xlwt: a title row, numbers for ids, date cells, and a hidden sheet."""
    articles, faults = read(CASES / "workbook.xls")
    assert (essence(articles), faults) == (essence(NEWS), [])
    assert [article.id for article in articles] == ["7000000", "7000001"]


def test_ods(tmp_path):
    articles, faults = read(saved(tmp_path, "news.ods", samples.ods(NEWS)))
    assert (essence(articles), faults) == (essence(NEWS), [])


def test_an_xls_that_is_a_web_page_of_a_table(tmp_path):
    page = samples.html([("Title", "Date"), ("Dam & weir fail", "2025-03-04"), ("", ""), ("Flood", "")])
    articles, faults = read(saved(tmp_path, "export.xls", page))
    expected = [("Dam & weir fail", "", datetime(2025, 3, 4, tzinfo=UTC)), ("Flood", "", None)]
    assert (essence(articles), faults) == (expected, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to the limit")
def test_a_small_ods_cannot_take_all_memory(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_MEMORY", 100_000_000)
    cell = (
        '<table:table-cell office:value-type="string" table:number-columns-repeated="90"><text:p>x</text:p>'
    )
    rows = (
        f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-cell></table:table-row>'
    )
    articles, (fault,) = read(samples.ods(NEWS, below=rows))
    assert not articles and "100,000,000 bytes of memory" in fault


def test_an_old_office_file_that_is_no_workbook_is_refused():
    articles, (fault,) = read(b"\xd0\xcf\x11\xe0" + bytes(600))
    assert not articles and "save it as xlsx or docx" in fault


def test_a_stray_cell_in_the_far_corner_of_an_xlsx_costs_no_article():
    book = load_workbook(BytesIO(samples.xlsx(NEWS)))
    book.active["XFD200000"] = "x"
    book.save(file := BytesIO())
    assert essence(read(file.getvalue())[0]) == essence(NEWS)
