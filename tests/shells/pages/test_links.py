"""Summaries and the entity graph in Chromium."""

from contextlib import closing

from playwright.sync_api import expect

from storyforest.shells.library import Forest
from tests.news import TALKS, VOTE
from tests.serving import serving


def test_a_story_shows_its_summary_and_its_links_and_a_link_leads_to_a_search(tmp_path, deep, visit):
    marked = TALKS | {"text": TALKS["text"].replace("fishing", "<i>fishing</i>"), "source": "<i>Wire</i>"}
    with closing(Forest(path := str(tmp_path / "news.db"), "default", deep)) as forest:
        forest.add([marked, VOTE])
        article = forest.article("talks")
    with serving(path, pipeline=deep) as site:
        page = visit(f"{site}/events/{article.event}")
        expect(page.get_by_text("Delegates from nine countries").last).to_be_visible()
        links = page.get_by_role("region", name="Who is linked to whom")
        expect(links.locator("svg")).to_contain_text("Ines Maro")
        links.locator("summary", has_text="Ines Maro").click()
        expect(links.locator("details[open] q")).to_contain_text("talks in Bergen")
        expect(page.locator("main i")).to_have_count(0)
        links.locator("details[open]").get_by_role("link", name="Search").click()
        expect(page.locator(".stories").get_by_text(TALKS["title"])).to_be_visible()
        expect(page.locator(".stories").get_by_text(VOTE["title"])).to_have_count(0)
