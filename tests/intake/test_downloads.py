"""Invented news in the layouts of real downloads, with their quirks."""

from datetime import UTC, datetime

import pytest

from tests.intake import samples
from tests.intake.samples import NEWS, essence, read

MARCH_4 = datetime(2025, 3, 4, tzinfo=UTC)


def read_lines(lines, write=samples.text):
    content = write(zip(lines))
    return read(content if isinstance(content, bytes) else content.encode(), content_type="text/plain")


def nexis(*head):
    return [*head, "Copyright 2025 Courier", "Length: 3 words", "Body", "It gave way.", "End of Document"]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("mardi 4 mars 2025", MARCH_4),
        ("4 maart 2025 dinsdag", MARCH_4),
        ("martes, 4 de marzo de 2025", MARCH_4),
        ("terça-feira 4 Março 2025", MARCH_4),
        ("Dienstag 4. März 2025 1:00 AM GMT+1", MARCH_4),
        ("Tuesday, March 4, 2025, Final Edition", MARCH_4),
        ("2025年3月4日 星期二", MARCH_4),
        ("Mar 4-Mar 10, 2025", MARCH_4),
        ("4. Ma\u0308rz 2025", MARCH_4),
        ("März 2025", MARCH_4.replace(day=1)),
        ("March/April 2025", MARCH_4.replace(day=1)),
        ("Spring 2025", MARCH_4.replace(day=1)),
    ],
)
def test_nexis_dates(written, moment):
    classic = ["1 of 1 DOCUMENT", "Courier", written, "Vision 2025", "LENGTH: 3 words", "It gave way."]
    for lines in (nexis("Vision 2025", "Courier", written), classic):
        articles, faults = read_lines(lines)
        assert (essence(articles), faults) == ([("Vision 2025", "It gave way.", moment)], [])


def test_a_distributor_is_no_title_under_a_cover_page_either():
    cover = ["Job Number: 1", "Documents (1)", "1. Dam fails", "Client/Matter: -None-", "Narrowed by", "News"]
    (article,), _ = read_lines(cover + nexis("Dam fails", "Webwire Blogs", "Harbour Watch", "March 4, 2025"))
    assert (article.title, article.source) == ("Dam fails", "Harbour Watch")


@pytest.mark.parametrize("count", ["1 of 1 DOCUMENTS", "Document 1 de 1", "Dokument 1 von 1"])
def test_classic_nexis_with_french_labels(count):
    lines = [count, "Le Courrier", "4 mars 2025 mardi", "Le barrage cède", "AUTEUR: A. Reporter"]
    lines += [
        "RUBRIQUE: FRANCE; Pg. 3",
        "LONGUEUR: 3 mots",
        "Il a cédé.",
        "SUJET: EAU (90%)",
        "LANGUE: FRENCH",
    ]
    assert essence(read_lines(lines, samples.html)[0]) == [("Le barrage cède", "Il a cédé.", MARCH_4)]


@pytest.mark.parametrize(
    ("count", "day", "document"),
    [
        ("1 412 mots", "4 mars 2025", "Document"),
        ("412 parole", "4 marzo 2025", "Documento"),
        ("412 слов", "4 марта 2025", "Документ"),
        ("412 語", "2025 年 3 月 4 日", "文書"),
    ],
)
def test_factiva_in_the_language_of_the_reader(count, day, document):
    number = f"{document} COUR000020250304e0000001"
    plain = [
        "Factiva",
        "Dow Jones",
        "Flut",
        "Von A. Reporter",
        count,
        day,
        "Courier",
        "(c) 2025",
        "Ja.",
        number,
    ]
    coded = ["HD", "Flut", "WC", count, "PD", day, "SN", "Courier", "LP", "Ja.", "AN", number]
    for lines in (plain, coded):
        assert essence(read_lines(lines, samples.rtf)[0]) == [("Flut", "Ja.", MARCH_4)]


def test_factivas_html_says_which_line_is_the_headline():
    page = """<html><div>Politics and the Regions</div>
        <div id="hd"><span class='enHeadline'>By gum</span></div>
        <div class="author">Nora Hale and Tom Innes in Pellwick</div><div>3 words</div><div>4 March 2025</div>
        <div>Courier</div><div>(c) 2025</div><p>It gave way.</p><p>Document COUR000020250304e0000001</p>"""
    assert essence(read(page.encode())[0]) == [("By gum", "It gave way.", MARCH_4)]


@pytest.mark.parametrize("write", [samples.text, samples.html, samples.rtf, samples.docx])
@pytest.mark.parametrize("is_numbered", [False, True])
def test_proquest(write, is_numbered):
    def record(number, title, *middle):
        head = ["_" * 60, f"Document {number} of 2"] if is_numbered else []
        foot = ["Publication title: The Courier (Online); Pellwick", "Publication date: Mar 4, 2025"]
        foot += [f"ProQuest document ID: {number}", "Last updated: 2025-11-20", "Database: Newsstream"]
        return [
            *head,
            title,
            f"https://proquest.example/{number}",
            *middle,
            *foot,
        ]

    body = "It gave way.\nAuthor: that is what he calls himself.\nMany fled.\nCAPTION: The dam"
    lines = ["Search strategy", "1. Dam"]
    lines += record(1, "Dam", "Abstract: None available.", *f"Full text: {body}".split("\n"), "Subject: Dams")
    lines += record(
        2, "Flood: the cost", "Abstract:", "It is high.", "Links: Library", "Full text: Not available."
    )
    articles, faults = read_lines([*lines, "_" * 60, "Contact ProQuest"], write)
    assert (essence(articles), faults) == (
        [("Dam", body, MARCH_4), ("Flood: the cost", "It is high.", MARCH_4)],
        [],
    )
    assert [article.masthead for article in articles] == ["the courier"] * 2


BODY = "The dam gave way on Tuesday after a week of rain, flooding three villages."


@pytest.mark.parametrize("write", [samples.text, samples.html, samples.docx])
@pytest.mark.parametrize(
    "record",
    [
        ["HEADLINE: Dam fails", "PAPER: Courier", BODY],
        ["TY  - NEWS", "TI  - Dam fails", f"AB  - {BODY}", "ER  - "],
        ["@article{a,", "title = {Dam fails},", "}"],
        ["Courier", "News, mardi 4 mars 2025, p. 3", "Dam fails", BODY],
        ["Courier, page 3, 412 words", "Dam fails", BODY],
        ["=" * 20, "Dam fails", BODY],
    ],
    ids=lambda record: record[0],
)
def test_articles_in_an_unknown_layout_are_refused_with_the_cause(write, record):
    articles, (fault,) = read_lines(record * 3, write)
    assert not articles and "seems to hold 3 articles, in a layout that is not known" in fault


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            f"<story><head><hl>Dam</hl></head><body><p>{BODY}</p></body></story>",
            "XML that starts with <story>",
        ),
        (f"<html><body><p>{BODY}</p></body></html>", "neither a headline nor a date"),
        ("12 0.5 7\n13 0.7 9\n", "mostly figures"),
    ],
)
def test_what_is_no_article_is_refused_with_the_cause(content, cause):
    articles, (fault,) = read(content.encode(), content_type="text/plain")
    assert not articles and cause in fault


@pytest.mark.parametrize(
    "lines",
    [
        ["Q: Why?", "A: Rain.", "Q: When?", "A: Today."],
        [BODY, "4 March 2025", BODY, "5 March 2025", BODY],
        ["Published 4 March 2025", "Updated 5 March 2025", BODY, BODY],
        ["=========", BODY, "The cost", "--------", BODY, "The blame", "--------", BODY],
        [BODY, "______", "About Acme", BODY],
    ],
)
def test_an_interview_a_timeline_or_a_press_release_is_one_article(lines):
    (article,), _ = read_lines(["Dam fails", *lines])
    assert (article.title, article.text) == ("Dam fails", "\n".join(lines))


@pytest.mark.parametrize(
    "head",
    [
        '---\ntitle: "Dam: it fails"\ndate: 2025-03-04\ntags: water\n---',
        "Title: Dam: it fails\nDate: 4 March 2025",
    ],
)
def test_labelled_lines_above_a_text_are_its_fields(head):
    articles, _ = read(f"{head}\n\n{NEWS[0]['text']}".encode(), content_type="text/plain")
    assert essence(articles) == [("Dam: it fails", NEWS[0]["text"], MARCH_4)]
