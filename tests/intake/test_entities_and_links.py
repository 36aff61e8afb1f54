"""Numbered entities that stand for no character, and entries with several links."""

import pytest

import storyforest
from storyforest.intake.files import read_bytes
from tests.news import DAM

ENDLESS = "&#" + "9" * 5000


def rows_of(entries, lang=""):
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{lang}">{entries}</feed>'
    return [row for _, row in read_bytes(feed.encode())]


@pytest.mark.parametrize("entity", [ENDLESS, ENDLESS + ";"])
def test_an_endless_number_is_stored_and_searched_as_text(tmp_path, entity):
    with storyforest.open(tmp_path / "news.db", profile="fast") as forest:
        added = forest.add(DAM | {"title": f"Dam fails {entity}", "text": f"{DAM['text']} {entity} Otters."})
        assert (added.new, added.rejected, added.failed) == (1, {}, {})
        assert entity in forest.article("dam").text
        assert [article.id for article in forest.articles("otters")] == ["dam"]


@pytest.mark.parametrize("entity", [ENDLESS + ";", "&#99999999;", "&#xD800;", "&#x110000;"])
def test_nor_does_one_cost_a_feed_its_entries(entity):
    rows = rows_of(f"<entry><title>Dam {entity} fails</title></entry><entry><title>Caf&#233;</title></entry>")
    assert [row["title"][-4:] for row in rows] == ["ails", "Café"]


@pytest.mark.parametrize(
    ("lang", "links"),
    [
        ("", '<link href="{}/own"/><link href="{}/fr" hreflang="fr"/>'),
        ("", '<link href="{}/fr" hreflang="fr"/><link href="{}/own"/>'),
        ("en-GB", '<link href="{}/fr" hreflang="fr"/><link href="{}/own" hreflang="en"/>'),
        ("", '<link href="{}/own" hreflang="en"/><link href="{}/fr" hreflang="fr"/>'),
        ("", '<link href="{}/pdf" type="application/pdf"/><link href="{}/own"/><link href="{}/print"/>'),
    ],
)
def test_of_several_links_the_first_page_that_is_no_translation_is_taken(lang, links):
    (row,) = rows_of(
        f"<entry><title>Dam fails</title>{links.replace('{}', 'https://a.example')}</entry>", lang
    )
    assert row["url"] == "https://a.example/own"
