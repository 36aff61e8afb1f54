"""The briefing and share of voice, in a browser."""

import httpx
from playwright.sync_api import expect

from tests.news import DAM


def test_a_search_leads_to_its_briefing_and_that_to_what_comes_next(site, visit):
    page = visit(f"{site}/?q=dam&show=events&sort=size")
    page.locator(".orders").get_by_role("link", name="Briefing").click()
    expect(page.locator(".total")).to_have_text("Nothing new")
    page.get_by_role("link", name="The last day with such news").click()
    expect(page.get_by_role("heading", name="Stories that moved")).to_be_visible()
    expect(page.locator("article").first).to_contain_text("Follows from:")
    page.get_by_role("link", name="For email").click()
    expect(page.get_by_text("Stories that moved")).to_have_css("text-transform", "uppercase")

    page.goto(f"{site}/briefing?q=dam&since=2025-01-01&show=events&ui=zh")
    httpx.post(f"{site}/v1/articles", json=DAM, timeout=60, verify=False).raise_for_status()
    page.get_by_role("link", name="此后的消息").click()
    expect(page.locator(".total")).to_have_text("1 个故事 · 1 篇报道")
    expect(page.locator("article")).to_contain_text(DAM["title"])


def test_a_search_is_compared_with_another_on_one_chart(site, visit):
    page = visit(f"{site}/?q=Harrowmere&lang=en")
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Search 2").fill('"election')
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("alert")).to_contain_text("at character 1")
    page.get_by_label("Search 2").fill("election")
    page.get_by_role("button", name="Compare").click()
    asked = {"compare": ["Harrowmere", "election"], "lang": "en"}
    found = httpx.get(f"{site}/v1/shares", params=asked, timeout=60, verify=False).json()
    expect(page.locator("td:nth-child(2)")).to_have_text([str(it["articles"]) for it in found["totals"]])
    expect(page.locator(".timeline .part")).to_have_count(sum(bool(it["articles"]) for it in found["items"]))
    page.locator(".timeline svg a").first.click()
    expect(page.get_by_label("From")).to_have_value(found["items"][0]["key"])
    expect(page.get_by_label("Search 2")).to_have_value("election")
