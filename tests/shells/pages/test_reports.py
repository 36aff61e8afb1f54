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
