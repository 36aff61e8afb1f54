from datetime import UTC, datetime
from random import Random

import pytest

from storyforest.domain.dialect import Dialect
from tests.intake import samples
from tests.intake.samples import NEWS, essence, read, saved


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_title_rows_spaces_letter_case_and_empty_rows_do_not_matter(tmp_path, delimiter):
    rows = [{f" {name.upper()} ": cell for name, cell in row.items()} | {"": "", "note": ""} for row in NEWS]
    above = f"sep={delimiter}\nTitle{delimiter}Export of 5 March, page 1\n\n"
    content = (
        above + samples.table(rows[:1], delimiter) + delimiter * 3 + "\n" + samples.table(rows[1:], delimiter)
    )
    articles, faults = read(saved(tmp_path, "news.txt", content))
    assert (essence(articles), faults) == (essence(NEWS), [])


def test_a_workbook_may_have_title_rows_and_numbers_for_ids():
    rows = [row | {"ID": 7000000.0 + n} for n, row in enumerate(NEWS)]
    articles, faults = read(samples.xlsx(rows, above=[["Press review", None, "March"], []]))
    assert (essence(articles), faults, articles[0].id) == (essence(NEWS), [], "7000000")


@pytest.mark.parametrize("write", [samples.table, samples.xlsx, samples.jsonl, samples.parquet])
def test_a_file_with_no_usable_column_is_refused_once_with_its_columns_and_then_mapped(tmp_path, write):
    path = saved(tmp_path, "export", write([{"Rubrik": "Dam fails", "Wann": "2024-03-05"}] * 3))
    articles, (fault,) = read(path)
    assert not articles and "Its columns: Rubrik, Wann" in fault and "--map" in fault
    articles, _ = read(path, Dialect.of(["title=rubrik", "published_at=Wann"]))
    assert essence(articles) == [("Dam fails", "", datetime(2024, 3, 5, tzinfo=UTC))] * 3
    assert "no column 'Wan'" in read(path, Dialect.of(["title=Rubrik", "published_at=Wan"]))[1][0]


def test_a_bad_row_is_reported_by_its_line_and_swallows_no_other():
    content = 'id,title,text\na,One,"x\ny"\nb,"Open,x\nc,Three,x\nd,Four, with a comma,x\ne,"Five",x\n'
    articles, faults = read(content.encode())
    assert [article.id for article in articles] == ["a", "c", "e"]
    assert [fault.split(": ")[0] for fault in faults] == ["body:4", "body:6"]


def test_quotes_in_an_unquoted_tsv_are_text():
    articles, _ = read(b'id\ttitle\na\t"Run," he said\nb\t"Open\nc\tThree\n')
    assert [article.title for article in articles] == ['"Run," he said', '"Open', "Three"]


@pytest.mark.parametrize("write", [samples.table, samples.jsonl, samples.xlsx])
@pytest.mark.parametrize(
    ("last", "order", "month"),
    [("25/03/2024", None, 3), ("03/25/2024", None, 5), ("06/03/2024", "dmy", 3), ("06/03/2024", "mdy", 5)],
)
def test_the_whole_file_or_the_option_settles_day_and_month(tmp_path, write, last, order, month):
    rows = [{"title": "a", "date": date} for date in ["2024-01-02", *["05/03/2024 08:15"] * 60, last]]
    articles, faults = read(saved(tmp_path, "export", write(rows)), Dialect.of(date_order=order))
    assert (len(articles), faults, articles[1].published_at.month) == (62, [], month)


@pytest.mark.parametrize("others", [[], ["25/03/2024", "03/25/2024"]])
def test_an_ambiguous_file_gets_a_message_that_names_the_option(others):
    articles, faults = read(
        samples.table([{"title": "a", "date": d} for d in ["05/03/2024", *others]]).encode()
    )
    assert len(articles) == len(others)
    assert faults[0].startswith("body:2") and "--date-order dmy (5 March 2024)" in faults[0]


def test_any_table_that_the_csv_module_writes_is_read_back():
    random = Random(0)
    pieces = ["a", "Z", "é", "震", ",", ";", "\t", "|", '"', '""', "\n", " ", "'", "\\", "{", "title"]
    for _ in range(300):
        rows = [
            {
                name: f"x{''.join(random.choices(pieces, k=random.randrange(8)))}x"
                for name in ("title", "text", "n")
            }
            for _ in range(random.randint(1, 5))
        ]
        articles, faults = read(samples.table(rows, random.choice(",;\t|")).encode())
        assert not faults and [{"title": a.title, "text": a.text, **a.metadata} for a in articles] == rows


def test_the_pieces_of_a_bad_row_are_not_articles():
    articles, faults = read(b'id,title,text\na,One,"It fell.\nThey "ran", far"\nb,Two,x\n')
    assert [article.id for article in articles] == ["b"] and len(faults) == 2


@pytest.mark.parametrize(
    "content",
    [
        "title\nDam fails\nFerry sinks\n",
        "Export of 5 March, page 1\ntitle;text\nDam fails;Police, army and crews came\nFerry sinks;x\n",
    ],
)
def test_a_space_is_never_the_delimiter(tmp_path, content):
    articles, faults = read(saved(tmp_path, "news.csv", content))
    assert ([article.title for article in articles], faults) == (["Dam fails", "Ferry sinks"], [])


def test_a_column_with_no_name_is_a_field_only_where_it_has_a_value():
    articles, _ = read(b"id,title,\na,Dam fails,\nb,Ferry sinks,checked\n")
    assert [article.metadata for article in articles] == [{}, {"column 3": "checked"}]
