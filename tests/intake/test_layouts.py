import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from storyforest.domain.article import Article
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import StoryForestError
from storyforest.intake.markup import tidy
from storyforest.intake.validation import receive
from tests.data import CASES
from tests.intake.samples import read
from tests.news import NOW, received

URL = "https://www.acme.example/dam"
WHEN = "2024-03-05T08:15:00Z"
LAYOUTS = {
    "NewsAPI": {"source": {"id": None, "name": "Acme"}, "title": "T", "description": "D", "content": "B"}
    | {"url": URL, "publishedAt": WHEN},
    "NewsAPI as CSV": {
        "source.id": "x",
        "source.name": "Acme",
        "title": "T",
        "content": "B",
        "publishedAt": WHEN,
    },
    "GDELT": {
        "url": URL,
        "title": "T",
        "seendate": "20240305T081500Z",
        "domain": "acme.example",
        "summary": "B",
    },
    "news-please": {"title": "T", "text": "None", "maintext": "B", "description": "D", "date_modify": "None"}
    | {
        "date_download": "2025-01-01 00:00:00",
        "date_publish": "2024-03-05 08:15:00",
        "source_domain": "acme.example",
    },
    "Fundus": {"title": "T", "body": {"sections": []}, "plaintext": "B", "publishing_date": WHEN, "url": URL},
    "Media Cloud": {"title": "T", "text": "B", "publish_date": WHEN, "media_name": "acme.example"},
    "trafilatura": {"title": "T", "id": None, "text": "B", "raw_text": "R", "date": WHEN, "source": URL},
    "ninjs 1": {
        "uri": "urn:1",
        "headline": "T",
        "body_html": "<p>B</p>",
        "versioncreated": WHEN,
        "source": "Acme",
    },
    "ninjs 3": {"uri": "urn:1", "headlines": [{"role": "sub", "value": "S"}, {"role": "main", "value": "T"}]}
    | {"bodies": [{"value": "B"}], "firstCreated": WHEN, "versionCreated": "2024-04-01", "url": URL},
    "Factiva": {
        "HD": "T",
        "LP": "B",
        "TD": None,
        "PD": "5 March 2024",
        "ET": "08:15",
        "SN": "Acme",
        "AN": "1",
    },
    "Chinese": {"标题": "T", "正文": "B", "发布时间": "2024年3月5日 8时15分", "来源": "Acme"},
    "day and time apart": {
        "Headline": "T",
        "Full Text": "B",
        "Date": "2024-03-05",
        "Time": "8:15",
        "Link": URL,
    },
}


@pytest.mark.parametrize("respell", [str, str.upper, lambda name: f" {name.lower()} "])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_known_layouts_in_any_letter_case(layout, respell):
    first = received({respell(name): value for name, value in LAYOUTS[layout].items()})
    article = first.article
    assert (article.title, article.text, article.masthead) == ("T", "B", "acme")
    assert article.published_at == datetime(2024, 3, 5, 8, 15, tzinfo=UTC)
    sent_on = article.model_dump_json(exclude_defaults=True).encode()
    assert receive(sent_on, "other", NOW, Dialect.of(["title=X", "text=description"], "Asia/Tokyo")) == first


def test_the_newsapi_case():
    articles, (fault,) = read(CASES / "newsapi.json")
    assert [article.title for article in articles] == [
        "Orlu elected mayor of Selwick",
        "Harrow Valley dam fails",
    ]
    assert articles[1].text.endswith("4,000 people had") and "chars" not in articles[0].text
    assert "article 2" in fault and "removed" in fault


def test_the_dates_case():
    articles, _ = read(CASES / "dates.jsonl", Dialect.of(timezone="Asia/Shanghai"))
    assert [article.published_at for article in articles] == [datetime(2024, 3, 5, 0, 15, tzinfo=UTC)] * 7


def test_a_mapped_column_displaces_the_known_one_and_an_empty_one_unmaps():
    row = {"id": 1, "title": "Editor", "story": {"head": "Dam fails"}, "source": "x"}
    article = receive(row, "default", NOW, Dialect.of(["title=story.head", "id=", "text=source"])).article
    assert (article.title, article.text, article.source) == ("Dam fails", "x", None)
    assert article.metadata == {"id": 1, "title": "Editor"} and article.id != "1"


@pytest.mark.parametrize(
    "given",
    [{"maps": ["head"]}, {"maps": ["x=y"]}, {"timezone": "../x"}, {"date_order": "d"}, {"encoding": "hex"}],
)
def test_a_wrong_option_is_named(given):
    with pytest.raises(StoryForestError):
        Dialect.of(**given)


@pytest.mark.parametrize(
    "date", [None, "None", "NaT", 0, "1970-01-01T00:00:00Z", "0000-00-00 00:00:00", "2099-01-01"]
)
def test_an_article_without_a_date_to_believe_is_marked(date):
    assert received({"title": "a", "date_publish": date}).is_undated
    assert not received({"title": "a", "date_publish": WHEN}).is_undated


@pytest.mark.parametrize("dated", [True, False])
def test_the_last_ninjs_version_stands_in_any_order_of_arrival(dated):
    versions = [
        {"uri": "urn:1", "version": str(n), "headline": f"Take {n}", "pubstatus": status}
        | ({"versioncreated": f"2024-03-05T08:{n:02}:00Z"} if dated else {})
        for n, status in ((2, "usable"), (9, "usable"), (10, "usable"), (11, "canceled"))
    ]
    for count in (3, 4):
        for order in permutations(versions[:count]):
            standing = None
            for n, version in enumerate(order):
                new = received(version, NOW + timedelta(seconds=n))
                standing = new if not standing or new.beats(standing) else standing
            assert (standing.version, standing.article.withdrawn) == ((10, False), (11, True))[count - 3]


def test_what_changes_between_downloads_is_not_content():
    one = received(
        {"title": "a", "url": f"{URL}?id=1&utm_source=x", "views": 1, "date_download": "2024-01-01"}
    )
    two = received({"title": "a", "url": f"{URL}?utm_source=y&id=1", "views": 2}, NOW + timedelta(days=1))
    assert one.id == two.id and one.digest == two.digest


@pytest.mark.parametrize(
    "urls",
    [(f"{URL}?id=1", f"{URL}?id=2"), (f"{URL}#1", f"{URL}#2"), ("https://acme.example/",) * 2, ("N/A",) * 2],
)
def test_two_articles_do_not_share_a_derived_id(urls):
    assert received({"title": "a", "url": urls[0]}).id != received({"title": "b", "url": urls[1]}).id


@pytest.mark.parametrize(
    ("source", "url", "publisher"),
    [
        (None, "https://asia.acme.example/dam", "acme"),
        (None, "http://news.acme.co.uk:80/dam", "acme"),
        ("www.Acme.com", None, "acme"),
        ("Acme News - World", "https://feeds.acme.example/1", "acme"),
        ("The Daily Post", "https://daily-post.example/1", "daily-post"),
        ("Courier | Sport", None, "courier"),
        ("Courier", "https://portal.example/1", "courier"),
        ("青川日报-国内", None, "青川日报"),
        (None, "https://harrow.blogspot.com/1", "harrow"),
        (None, "https://teller.substack.com/1", "teller"),
        (None, "http://127.0.0.1/1", "127.0.0.1"),
        (None, "http://[", ""),
    ],
)
def test_publishers_are_not_feeds_or_subdomains(source, url, publisher):
    assert Article(title="a", source=source, url=url).masthead == publisher


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("<p>It <b>fell</b>.</p><script>x()</script><p>A &amp; B</p>", "It fell.\nA & B"),
        ("&lt;p&gt;It fell&amp;#8217;s way.&lt;/p&gt;", "It fell’s way."),
        ("It fell. They had bee… [+2210 chars]", "It fell. They had"),
        ("It fell... [1204 chars]", "It fell"),
        ("It fell [&#8230;]\nThe post Dam fails appeared first on Acme.", "It fell"),
        ("<p>It fell.</p><a href='x'>Continue reading...</a>", "It fell."),
        ("大坝垮塌。阅读全文", "大坝垮塌。"),
    ],
)
def test_markup_and_truncation_markers_are_not_text(sent, kept):
    assert tidy(sent) == kept == tidy(kept)


@pytest.mark.parametrize(
    "text", ["Acme <B> and Pace <P> rose; x<y, AT&T &c; ", "Children should read more.", "A […] b"]
)
def test_plain_text_is_left_alone(text):
    assert received(json.dumps({"text": text}).encode()).article.text == text


def test_a_title_loses_only_its_emphasis():
    assert received({"title": "<em>Dam</em>\xa0fails &#8211; Acme\0"}).article.title == "Dam fails – Acme"
    assert (
        received({"title": "Why <b>bold</b> beats <blink>"}).article.title == "Why <b>bold</b> beats <blink>"
    )


def test_a_list_of_paragraphs_is_read_whole_and_a_flag_is_no_date():
    article = received({"body": [{"value": "A"}, "B"], "published": True, "date": WHEN}).article
    assert (article.text, article.published_at.day) == ("A\nB", 5)
