import json
from datetime import UTC, datetime

import pytest

from storyforest.domain.dialect import Dialect
from tests.intake import samples
from tests.intake.samples import NEWS, WRITERS, essence, read, saved

TEXTUAL = [name for name in WRITERS if not name.endswith(("gz", "xlsx", "parquet", "zip", "docx", "rtf"))]
LONG = NEWS[0] | {
    "text": "\n".join(f"Paragraph {n} says that the dam gave way after a week of rain." for n in range(9))
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_news_as_a_file_and_as_bytes(tmp_path, name):
    path = saved(tmp_path, name, WRITERS[name](NEWS))
    articles, faults = read(path)
    assert (essence(articles), faults) == (essence(NEWS), [])
    assert [article.masthead for article in articles] == ["courier", "courier"]
    assert len({article.id for article in articles}) == 2
    assert read(path.read_bytes(), content_type="text/plain")[0] == articles


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-be", "utf-8-sig"])
@pytest.mark.parametrize("name", TEXTUAL)
def test_encodings_and_line_ends_do_not_matter(tmp_path, name, encoding):
    content = WRITERS[name](NEWS).replace("\r\n", "\n").replace("\n", "\r\n")
    assert essence(read(saved(tmp_path, name, content, encoding))[0]) == essence(NEWS)


def test_an_encoding_is_found_past_a_long_start_in_ascii_or_is_stated(tmp_path):
    late = "title\n" + f"{'Plain ' * 1000}\n" * 30 + NEWS[1]["title"]
    assert read(saved(tmp_path, "late.csv", late, "gb18030"))[0][-1].title == NEWS[1]["title"]
    assert essence(read(samples.table(NEWS[:1]).encode("cp1252"))[0]) == essence(NEWS[:1])
    russian = [NEWS[0] | {"title": "Плотина рухнула", "text": "Жители уехали."}]
    declared = samples.rss(russian).replace("?>", ' encoding="windows-1251"?>').encode("cp1251")
    plain = samples.table(russian).encode("cp1251")
    for articles, _ in (
        read(declared),
        read(plain, content_type="text/csv; charset=windows-1251"),
        read(plain, Dialect.of(encoding="cp1251")),
    ):
        assert essence(articles) == essence(russian)


def test_one_bad_byte_costs_one_line():
    articles, faults = read(samples.jsonl(NEWS).encode() + b'{"title": "\xff"}\n')
    assert essence(articles) == essence(NEWS) and faults[0].startswith("body:3: it holds text that is not")


def test_a_saved_page_is_its_article_without_the_menus(tmp_path):
    (article,), _ = read(saved(tmp_path, "Dam.html", samples.page(LONG)))
    assert (essence([article]), article.url) == (essence([LONG]), LONG["url"])


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("Dam fails\n\nIt gave way, they said.\nMany fled.", "Dam fails"),
        ("The dam gave way on Tuesday after\na week of rain.", ""),
        ("The dam gave way.", ""),
    ],
)
def test_a_text_file_is_one_undated_article(tmp_path, content, title):
    (article,), _ = read(saved(tmp_path, "dam.txt", content))
    assert (article.title, article.published_at) == (title, None)
    assert f"{article.title} {article.text}".split() == content.split()


def test_links_and_emoji_in_rtf_cost_no_text():
    link = '{\\field{\\*\\fldinst{HYPERLINK "https://a.example"}}{\\fldrslt{\\ul %s}}}'
    rtf = f"{{\\rtf1 Dam fails\\par See {link % 'one'} and then {link % 'two'} \\u-10179?\\u-8638?}}"
    assert read(rtf.encode())[0][0].text == "See one and then two 🙂"


def test_a_document_of_many_articles_is_never_taken_for_one(tmp_path):
    unknown = samples.rtf(zip(["Dam fails", "412 words", "It gave way."] * 3))
    articles, faults = read(saved(tmp_path, "other.rtf", unknown))
    assert not articles and "seems to hold 3 articles" in faults[0]


def test_a_folder_is_read_past_its_bad_files_and_its_clutter(tmp_path):
    (tmp_path / "deep" / "page_files").mkdir(parents=True)
    for name in ("a.xlsx", "b.pdf", "c.parquet", ".DS_Store", "~$a.xlsx", "deep/page_files/frame.html"):
        saved(tmp_path, name, b"PK\x03\x04 damaged")
    saved(tmp_path, "deep/news.csv", samples.table(NEWS))
    articles, faults = read(tmp_path)
    assert essence(articles) == essence(NEWS)
    assert [fault.split(": ")[0] for fault in faults] == [
        str(tmp_path / n) for n in ("a.xlsx", "b.pdf", "c.parquet")
    ]


@pytest.mark.parametrize("name", ["array.json", "response.json", "feed.rss", "news.jsonl", "news.csv.gz"])
def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(tmp_path, name):
    whole = saved(tmp_path, name, WRITERS[name](NEWS)).read_bytes()
    articles, faults = read(saved(tmp_path, name, whole[:-60]))
    assert essence(articles)[:1] == essence(NEWS[:1]) and faults


@pytest.mark.parametrize(
    "document",
    [
        {"title": {"0": "a", "1": "b"}, "text": {"0": "x", "1": None}},
        {"columns": ["title", "text"], "data": [["a", "x"], ["b", None]]},
        {"response": {"status": "ok", "results": [{"webTitle": "a"}, {"webTitle": "b"}]}},
        {"title": "Monday's list", "articles": [{"title": "a"}, {"title": "b"}]},
        [{"articles": [{"title": "a"}]}, {"articles": [{"title": "b"}]}],
        {"hits": {"hits": [{"_index": "news", "_id": id, "_source": {"title": id}} for id in "ab"]}},
        {"page": 1, "content": [{"title": title, "date": "2025-03-04"} for title in "ab"]},
        {"page": 1, "meldungen": [{"title": title, "date": "2025-03-04"} for title in "ab"]},
        {f"key-{title}": {"title": title, "date": "2025-03-04"} for title in "ab"},
    ],
)
@pytest.mark.parametrize("indent", [None, 0, 2])
def test_json_is_unwrapped(document, indent):
    assert [article.title for article in read(json.dumps(document, indent=indent).encode())[0]] == ["a", "b"]


@pytest.mark.parametrize("around", ["```json\n%s\n```\n", "// Exported today\n%s"])
@pytest.mark.parametrize("name", ["news.jsonl", "array.json", "response.json", "news.csv"])
def test_a_fence_or_a_comment_around_the_data_does_not_matter(around, name):
    articles, faults = read((around % WRITERS[name](NEWS)).encode())
    assert (essence(articles), faults) == (essence(NEWS), [])


def test_an_article_with_a_list_of_related_ones_is_one_article():
    assert len(read(b'{"title": "a", "text": "b", "articles": [{"title": "c"}, {"title": "d"}]}')[0]) == 1


def test_a_long_feed_is_read_in_parts_without_loss():
    rows = [NEWS[n % 2] | {"url": f"https://courier.example/{n}"} for n in range(400)]
    articles, faults = read(samples.rss(rows).encode())
    assert (essence(articles), faults) == (essence(rows), [])


def test_items_that_share_a_guid_or_a_link_stay_apart():
    for shared in ({"guid": "1"}, {"url": "https://courier.example/latest"}, {"url": ""}):
        assert (
            len({article.id for article in read(samples.rss([row | shared for row in NEWS]).encode())[0]})
            == 2
        )


def test_a_sloppy_feed_loses_nothing():
    feed = """\n<rss><channel><link>https://courier.example</link>
        <item><title>Salt &amp; AT&T&nbsp;x < y</title><link>/a/1</link><pubDate>mardi</pubDate></item>
        <item><title>地震</title><pubDate>Tue, 05 Mar 2024 08:15:00 CST</pubDate>
              <source url="https://acme.example">Acme</source></item></channel></rss>"""
    (one, two), faults = read(feed.encode())
    assert (one.title.split(), one.url) == (
        ["Salt", "&", "AT&T", "x", "<", "y"],
        "https://courier.example/a/1",
    )
    assert (one.published_at, one.metadata["unread_date"], faults) == (None, "mardi", [])
    assert (two.published_at, two.masthead) == (datetime(2024, 3, 5, 0, 15, tzinfo=UTC), "acme")


def test_a_feed_cannot_read_files(tmp_path):
    secret = saved(tmp_path, "secret.txt", "secret")
    feed = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{secret.as_uri()}">]><rss><channel><item><title>a &x;</title>'
    (article,), _ = read(f"{feed}</item></channel></rss>".encode())
    assert "secret" not in article.title


@pytest.mark.parametrize("gap", ["\n", "\t", ": ", " "])
def test_words_that_look_like_factivas_codes_are_text(gap):
    rows = [
        NEWS[0] | {"title": "IN BRIEF", "text": "AN END came.\nBY NOON it fell.\nCO founders fled."},
        NEWS[1],
    ]
    content = "\n".join(gap.join(cells) for cells in samples.factiva_with_codes(rows))
    assert essence(read(content.encode(), content_type="text/plain")[0]) == essence(rows)


@pytest.mark.parametrize(
    "content",
    ['{"ok": 1,\n"articles": [\n{"title": "a"},\n{"title": "b"}\n]}', '{"title":\n"a"}{"title": "b"}'],
)
def test_json_that_is_broken_into_lines_anywhere_is_not_json_lines(content):
    articles, faults = read(content.encode(), content_type="application/json")
    assert ([article.title for article in articles], faults) == (["a", "b"], [])


def test_a_json_document_may_hold_nan_a_stray_backslash_and_a_last_comma():
    articles, faults = read(rb'[{"title": "Dam fails", "score": NaN}, {"title": "AC\DC play"},]')
    assert ([article.title for article in articles], faults) == (["Dam fails", "AC\\DC play"], [])
