"""A reader in Chromium."""

import re
from datetime import timedelta
from html import unescape

import httpx
import pytest
from playwright.sync_api import expect

from storyforest.shells.web.pages import panel, standalone
from storyforest.views import schemas
from tests.news import DAM, VOTE
from tests.serving import serving
from tests.shells.pages.acts import PHONE, correct, get, overflows
from tests.trees import random_events


def dam_story(site):
    id = httpx.get(f"{site}/v1/articles/sample-001").json()["story"]
    return httpx.get(f"{site}/v1/stories/{id}").json()


def test_search_open_a_tree_and_ask_why_an_article_is_there(site, visit):
    story = dam_story(site)
    page = visit(site)
    for name in ("Trending", "Latest"):
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    page.get_by_role("searchbox").fill("Harrowmere")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}/?q=Harrowmere")
    expect(page.locator(".stories").get_by_text("Corvane")).to_have_count(0)
    page.get_by_role("link", name=story["title"]).click()

    expect(page.locator(".events .title")).to_have_text([event["title"] for event in story["events"]])
    expect(page.locator(".overview circle")).to_have_count(len(story["events"]))
    event = next(it for it in reversed(story["events"]) if it["parent"] and len(it["articles"]) > 1)
    page.locator(f".overview [data-event={event['id']}] circle").click()
    expect(page.locator("#panel h2")).to_have_text(event["title"])
    expect(page.locator("#panel .articles li")).to_have_count(len(event["articles"]))
    expect(page.locator("#panel")).to_contain_text("It develops this earlier event")
    page.reload()
    expect(page.locator("#panel h2")).to_have_text(event["title"])

    page.get_by_role("link", name="Why it is here").last.click()
    article = httpx.get(f"{site}/v1/articles/{event['articles'][-1]}").json()
    expect(page.locator("h1")).to_have_text(article["title"])
    assert article["reason"]["action"] == "join"
    expect(page.locator("#reason")).to_have_text(article["reason"]["sentence"])


def test_filters_topics_and_pages(site, visit):
    everything = httpx.get(f"{site}/v1/stories", params={"sort": "size"}).json()["items"]
    page = visit(f"{site}/?sort=size&limit=4")
    titles = page.locator(".stories h3")
    page.get_by_role("link", name="Next page").click()
    expect(titles).to_have_text([story["title"] for story in everything[4:8]])

    page.get_by_text("Filters").click()
    page.get_by_label("Language").select_option("zh")
    page.get_by_label("Publishers, at least").fill("3")
    page.keyboard.press("Enter")
    found = httpx.get(f"{site}/v1/stories?lang=zh&min_sources=3&sort=size").json()["items"]
    assert 0 < len(found) < len(everything)
    expect(titles).to_have_text([story["title"] for story in found])

    page.get_by_role("link", name="Clear the search").click()
    topic = httpx.get(f"{site}/v1/topics").json()["items"][0]
    page.get_by_label("Topics").get_by_role("link", name=topic["title"]).click()
    found = httpx.get(f"{site}/v1/stories", params={"topic": topic["id"]}).json()["items"]
    expect(titles).to_have_text([story["title"] for story in found])


def test_new_articles_arrive_without_a_reload(tmp_path, pipeline, visit):
    with serving(tmp_path / "empty.db", forest="北方 desk", pipeline=pipeline) as site:

        def post(article):
            httpx.post(f"{site}/v1/articles?forest=北方 desk", json=article, timeout=60).raise_for_status()

        page = visit(f"{site}/?forest=北方 desk")
        expect(page.locator("pre").first).to_contain_text("empty.db --forest '北方 desk'")
        page.evaluate("window.unreloaded = true")
        page.get_by_role("searchbox").fill("half typ")
        post(VOTE)
        expect(page.locator("#latest h3")).to_have_text([VOTE["title"]])
        post(DAM)
        expect(page.locator("#latest h3")).to_have_count(2)
        expect(page.get_by_role("searchbox")).to_have_value("half typ")
        assert page.evaluate("window.unreloaded")

        page.locator("#latest").get_by_role("link", name=DAM["title"]).click()
        expect(page.locator("#panel .articles li")).to_have_count(1)
        page.evaluate("window.unreloaded = true")
        post(
            DAM | {"id": "later", "title": "Harrow Valley dam gives way", "published_at": "2024-03-05T09:00Z"}
        )
        expect(page.locator("#panel .articles li")).to_have_count(2)
        assert page.evaluate("window.unreloaded")
    expect(page.get_by_text("The server is not answering")).to_be_visible()


def test_times_and_a_cut_are_in_the_readers_zone(site, visit):
    """Two reports came before 10:00 UTC on the 4th, while it was the 3rd in Honolulu."""
    page = visit(f"{site}/stories/{dam_story(site)['id']}", timezone_id="Pacific/Honolulu")
    expect(page.locator(".events .when").first).to_have_text("3 Mar 2025")
    page.get_by_text("As of a date").click()
    page.get_by_label("The last day to show").fill("2025-03-03")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".showing")).to_contain_text("3 Mar 2025, 23:59")
    expect(page.locator("#about")).to_contain_text("2 articles")

    page.get_by_text("Follow or export").click()
    cut = page.get_by_role("link", name="JSON").get_attribute("href")
    assert httpx.get(site + cut).json()["article_count"] == 2
    for link in page.locator(".menu[open] a").all():
        assert httpx.get(site + link.get_attribute("href")).status_code == 200


def test_under_a_cut_a_panel_names_other_stories_as_they_stood(site):
    until = "2025-03-20"
    for story in get(site, "stories?limit=200")["items"]:
        correct(site, "rename", id=story["id"], title="Named with hindsight")
    later = {
        event["title"] for event in get(site, "events?limit=200")["items"] if event["started_at"][:10] > until
    }
    panels = "".join(
        httpx.get(
            f"{site}/stories/{it['story']}", params={"event": it["id"], "until": until, "panel": 1}
        ).text
        for it in get(site, f"events?until={until}&limit=200")["items"]
    )
    others = re.findall(r'href="/stories/[^"]*"', panels)
    assert later and others and all("until=" in link for link in others)
    assert not [title for title in ("hindsight", *later) if title in unescape(panels)]


def test_the_browsers_language_holds_until_the_reader_chooses(site, visit):
    page = visit(site, locale="zh-CN")
    page.get_by_role("searchbox", name="搜索").fill("地震")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("q="))
    page.locator(".stories h3 a").first.click()
    expect(page.locator("#about")).to_contain_text(re.compile(r"2025年\d+月\d+日.*篇报道"))
    page.get_by_role("link", name="English").click()
    page.get_by_role("link", name="Operations").click()
    expect(page.locator("h1")).to_have_text("Operations")


def test_a_phone_in_dark_mode(site, visit):
    story = dam_story(site)
    page = visit(site, color_scheme="dark", **PHONE)
    for path in ("/", "/?place=Eldwick", "/ops", "/articles/sample-002", f"/stories/{story['id']}"):
        page.goto(site + path)
        assert not overflows(page), path
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50
    expect(page.locator("#panel")).to_be_hidden()
    page.locator(".events a").last.tap()
    expect(page.get_by_role("heading", level=2, name=story["events"][-1]["title"])).to_be_in_viewport()
    page.get_by_role("link", name="Close").tap()
    expect(page.locator("#panel")).to_be_hidden()


def test_it_reads_without_scripts(site, visit):
    story = dam_story(site)
    page = visit(f"{site}/stories/{story['id']}", java_script_enabled=False)
    page.locator(".events a").last.click()
    expect(page.locator("#panel h2")).to_have_text(story["events"][-1]["title"])
    expect(page.locator("#panel time").first).to_contain_text("UTC")


def test_one_branch_alone_and_a_long_list_of_articles(site, visit, monkeypatch):
    monkeypatch.setattr(panel, "ARTICLES", 2)
    story = dam_story(site)
    branch = story["branches"][-1]
    page = visit(f"{site}/stories/{story['id']}?branch={branch['id']}")
    titles = [event["title"] for event in story["events"] if event["id"] in branch["events"]]
    expect(page.locator(".events .title")).to_have_text(titles)
    table = httpx.get(site + page.locator("a", has_text="CSV").get_attribute("href")).text
    assert table.count("Cut: only the branch") == len(table.splitlines()) - 1 == len(titles)
    page.get_by_role("link", name="Show the whole story").click()

    page.locator(".events a").first.click()
    page.get_by_role("link", name="Later articles").click()
    third = httpx.get(f"{site}/v1/articles/{story['events'][0]['articles'][2]}").json()
    expect(page.locator("#panel .articles li").first).to_contain_text(third["title"])


def test_an_article_without_a_title_goes_by_its_opening(site):
    untitled = {"id": "a/b c", "text": VOTE["text"], "url": "https://www.selwick.example/1"}
    event = httpx.post(f"{site}/v1/articles", json=untitled, timeout=60).json()["items"][0]["event"]
    listed = httpx.get(f"{site}/events/{event}", follow_redirects=True).text
    assert re.search(r'href="https://www.selwick.example/1"[^>]*>Dana Orlu won', listed)
    assert "<span>selwick.example</span>" in listed
    assert "<h1>Dana Orlu won" in httpx.get(site + re.search(r'"(/articles/.*?)"', listed)[1]).text


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_300_events_by_keyboard_in_a_standalone_file(tmp_path, visit, device):
    events = random_events(1, 300)
    start = events[0].started_at
    story = schemas.Story.model_construct(
        id="story-1", title="Invented", keywords=[], started_at=start, ended_at=start + timedelta(days=999),
        event_count=300, article_count=999, source_count=1, events=events, facts=[],
        latest="Invented", branches=[], cut=None,
    )  # fmt: skip
    (file := tmp_path / "story.html").write_text(standalone(story, []), "utf-8")
    page = visit(f"{file.as_uri()}#event-0", **device)
    assert not overflows(page)
    assert page.locator(".events .what").first.bounding_box()["width"] > 180

    page.keyboard.press("Escape")
    page.evaluate("all('.fold > details').forEach(fold => fold.open = true)")
    rows = page.evaluate("all('.event').map(row => [row.dataset.event, row.dataset.parent])")
    assert len(rows) == 300
    last, _ = rows[-1]
    id, parent = next(row for row in reversed(rows) if row[1])
    first_sibling = next(sibling for sibling, its_parent in rows if its_parent == parent)
    ups = [("ArrowUp", above) for above, _ in reversed(rows[rows.index([id, parent]) : -1])]
    for key, id in [("End", last), *ups, ("ArrowLeft", parent), ("ArrowRight", first_sibling)]:
        page.keyboard.press(key)
        expect(page.locator(f"#row-{id}")).to_be_focused()
        expect(page.locator(f"#row-{id}")).to_be_in_viewport()
        expect(page.locator("#panel [data-shows]")).to_have_attribute("data-shows", id)
    expect(page.locator(".events a[tabindex='0']")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator("#panel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(f"#row-{first_sibling}")).to_be_focused()


def test_an_error_is_a_page_that_names_the_cause(site):
    for path, status, text in [
        ("/stories/story-999", 404, "This story is not here"),
        ("/nowhere", 404, "Nothing is here"),
        ("/?since=soon", 422, "change what you gave for “From”"),
        ("/?until=2025-03-05&zone=../x", 422, "is not a time zone"),
        ("/?cursor=x", 422, "wrong, or out of date"),
        ("/stories/story-1?until=1999-01-01", 404, "had not begun"),
    ]:
        response = httpx.get(site + path)
        assert response.status_code == status, path
        assert "<h1>" in response.text and text in response.text, path
