"""What comes through Google, Bing, archives, news APIs and WordPress."""

import json
from random import Random

import pytest

from storyforest.intake.json_faults import mended
from tests.intake import samples
from tests.intake.samples import NEWS, read
from tests.news import received

DIRECT = "https://courier.example/dam?page=2"
QUOTED = "https%3a%2f%2fcourier.example%2fdam%3fpage%3d2"


@pytest.mark.parametrize(
    "link",
    [
        f"https://www.google.co.uk/url?sa=t&q={QUOTED}&usg=A",
        f"http://news.google.com/news/url?sa=t&url={QUOTED}",
        f"http://www.bing.com/news/apiclick.aspx?ref=FexRss&aid=&tid=64&url={QUOTED}&c=15",
        f"https://web.archive.org/web/20250304081500/{DIRECT}",
        f"http://web.archive.org/web/2025id_/https://www.google.com/url?url={QUOTED}",
        "https://courier-example.cdn.ampproject.org/v/s/courier.example/dam?page=2&amp_js_v=0.1",
        "https://www.google.com/amp/s/courier.example/dam?page=2",
    ],
)
def test_a_redirect_gives_way_to_the_publishers_link(link):
    for write in (samples.rss, samples.json_feed, samples.jsonl):
        rows = [[NEWS[0] | {"url": url, "source": None}] for url in (link, DIRECT)]
        (through,), (direct,) = (read(write(each).encode())[0] for each in rows)
        assert (through.url, through.id, through.masthead) == (DIRECT, direct.id, "courier")


@pytest.mark.parametrize(
    "link",
    [
        "https://www.google.com/url?url=javascript:alert(1)",
        f"https://acme.example/url?url={QUOTED}",
        "https://web.archive.org/about",
    ],
)
def test_other_links_stay(link):
    assert received({"title": "a", "url": link}).article.url == link


def test_a_row_that_names_its_source_keeps_its_link_and_so_its_id():
    link = f"https://web.archive.org/web/20250304081500/{DIRECT}"
    article = received({"title": "a", "url": link, "source": "Courier News"}).article
    assert (article.url, article.masthead) == (link, "courier")


def test_only_google_news_loses_the_publishers_name():
    row = {"title": "Dam - it fails - Acme", "publisher": {"title": "Acme"}}
    related = "<ol><li><a>Dam - it fails</a>&nbsp;<font>Acme</font></li><li><a>Flood</a> Post</li></ol>"
    for description, text in ((related, ""), ("It gave way.", "It gave way.")):
        article = received(row | {"url": "https://news.google.com/rss/a", "description": description}).article
        assert (article.title, article.text) == ("Dam - it fails", text)
    assert received(row | {"url": DIRECT}).article.title == row["title"]


def test_a_perigon_article_keeps_its_source():
    row = {"articleId": "9f2", "title": "a", "source": {"domain": "acme.example", "paywall": False}}
    (article,), _ = read(json.dumps({"status": 200, "numResults": 1, "articles": [row]}).encode())
    assert (article.id, article.source) == ("9f2", "acme.example")


@pytest.mark.parametrize("shape", ['{"articles": [%s, %s]}', "[\n%s,\n%s,\n]", "%s\n%s"])
@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"mayor\'s", "mayor's"),
        (r"A\ B \users", r"A\ B \users"),
        ("end\\", "end\\"),
        (r"\"a\" \\'", '"a" \\\''),
    ],
)
def test_a_stray_backslash_costs_nothing(shape, written, title):
    content = shape % (f'{{"title": "{written}", "n": 1}}', '{"title": "b",}')
    articles, faults = read(content.encode())
    assert ([article.title for article in articles], faults) == ([title, "b"], [])


def test_mending_changes_no_valid_json_wherever_it_is_cut():
    random = Random(0)
    pieces = ["\\", '"', "'", ",", " ", "]", "}", ":", "u", "a", "震", "\n"]
    for _ in range(2000):
        words = ["".join(random.choices(pieces, k=random.randrange(9))) for _ in range(3)]
        text = json.dumps({"a": words, "b": words[0]})
        start = text[: random.randrange(len(text))]
        assert (mended(text), mended(start)) == (text, start)


def test_a_wordpress_export_gives_only_public_news():
    def item(title, kind="post", status="publish", password=""):
        return f"""<item><title>{title}</title><link>https://courier.example/{title}</link>
            <content:encoded><![CDATA[[caption id="1"]<img src="a"> A dam[/caption]<p>It fell [sic].</p>]]>
            </content:encoded><wp:status><![CDATA[{status}]]></wp:status><wp:post_type>{kind}</wp:post_type>
            <wp:post_password>{password}</wp:post_password><wp:comment><wp:comment_content>A reader has much
            more to say about it</wp:comment_content></wp:comment></item>"""

    items = [item("a"), item("b", "page"), item("c", status="private"), item("d", password="x")]
    items += [item("e", status="future"), item("f", "wp_block"), item("g", "press_release")]
    export = f"""<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"
        xmlns:wp="http://wordpress.org/export/1.2/"><channel><wp:tag><wp:tag_name>x</wp:tag_name></wp:tag>
        {"".join(items)}</channel></rss>"""
    articles, faults = read(export.encode())
    assert ([(each.title, each.text) for each in articles], faults) == (
        [(t, "It fell [sic].") for t in "ag"],
        [],
    )
