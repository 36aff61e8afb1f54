"""Searches, their counts and an entity's page, in Chromium."""

import csv
import re
from contextlib import closing
from datetime import date, timedelta
from random import Random

import httpx
import pytest
from playwright.sync_api import expect

from storyforest.engine.stores import open_store
from storyforest.shells.web.pages.charts import MAX_BARS, timeline_of
from storyforest.views import schemas
from storyforest.views.filters import Question, parse
from tests.news import analyse
from tests.serving import serving
from tests.shells.pages.acts import PHONE, get, overflows

VISITS = [
    {
        "id": "visit",
        "title": "Barack Obama visits the Quillon lighthouse",
        "text": "Barack Obama met Angela Merkel in Osaka on Monday. 😀 He wrote <u>zebrawood</u> & left. "
        "President Obama said that the lamp was bright.",
        "source": "BBC News",
        "published_at": "2025-03-10T10:00Z",
    },
    {
        "id": "speech",
        "title": "Barack Obama speaks on school meals",
        "text": "Barack Obama told teachers in Chicago that every pupil should get a free lunch.",
        "source": "<i>Wire</i>",
        "published_at": "2025-03-20T10:00Z",
    },
]


@pytest.fixture(scope="module")
def site(tmp_path_factory, fast, fast_sample):
    """Nothing here writes, so one server does."""
    path = tmp_path_factory.mktemp("searching") / "news.db"
    with closing(open_store(str(path), "default")) as store:
        fast.engine(store).apply([*fast_sample, *analyse(fast, VISITS)])
    with serving(path, pipeline=fast) as address:
        yield address


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def titles(site, path):
    return [item["title"] for item in get(site, path)["items"]]


def expect_articles(page, count):
    expect(page.locator(".timeline h2")).to_have_text(re.compile(rf"^{count} articles?$"))


def test_one_search_gives_stories_events_and_articles_and_back_restores_the_box(site, visit):
    page = visit(site)
    search(page, '"Conrad Bexley" OR 电池召回')
    for name in ("Stories", "Events", "Articles"):
        page.get_by_label("Results").get_by_role("link", name=name).click()
        found = titles(site, f'{name.lower()}?q="Conrad Bexley" OR 电池召回')
        assert found
        expect(page.locator(".stories h3")).to_have_text(found)
    assert set(page.locator("mark").all_inner_texts()) == {"Conrad Bexley", "电池召回"}

    search(page, "zebrawood")
    expect(page.locator(".snippet mark")).to_have_text("zebrawood")
    expect(page.locator(".snippet")).to_contain_text("<u>zebrawood</u> & left")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value('"Conrad Bexley" OR 电池召回')


def test_search_by_meaning(site, visit):
    page = visit(f"{site}/?show=articles")
    page.get_by_label("By meaning").check()
    search(page, 'Obama at the "Quillon lighthouse')
    expect(page).to_have_url(re.compile(r"about=Obama"))
    expect(page.locator(".stories h3").first).to_have_text(VISITS[0]["title"])
    page.get_by_label("By meaning").uncheck()
    search(page, "lunch")
    expect(page.locator(".stories h3")).to_have_text([VISITS[1]["title"]])


def test_mistakes_are_told_in_the_form(site, visit):
    page = visit(site)
    search(page, 'flood "<i>dam')
    expect(page.locator(".refusal")).to_contain_text("at character 7")
    expect(page.locator(".refusal mark")).to_have_text('"<i>dam')
    expect(page.get_by_role("searchbox")).to_be_focused()
    assert page.get_by_role("searchbox").evaluate("box => box.selectionStart") == 6

    assert page.goto(f"{site}/?since=2025-03-20&until=2025-03-10&source=News").status == 422
    expect(page.locator(".refusal")).to_contain_text("The dates are the wrong way round")
    page.get_by_role("link", name="Swap them").click()
    page.locator(".hint").get_by_role("link", name="BBC News").click()
    expect(page.locator(".stories h3")).to_have_text([VISITS[0]["title"]])


def test_every_filter_in_force_is_shown_and_can_be_removed(site, visit):
    topic = get(site, "topics")["items"][0]
    page = visit(f"{site}/?topic={topic['id']}&q=zebrawood&source=a&source=b&lang=zh")
    in_force = page.get_by_label("In force").get_by_role("link", name="Remove")
    expect(in_force).to_contain_text(["zebrawood", topic["title"][:20], "Publisher a", "or b", "Chinese"])
    for left in range(4, -1, -1):
        in_force.last.click()
        expect(in_force).to_have_count(left)
    expect(page).to_have_url(re.compile(r"/\??$"))


def test_a_click_on_a_count_narrows_the_search_to_those_articles(site, visit):
    page = visit(f"{site}/?q=Harrowmere&show=articles", timezone_id="Asia/Tokyo")
    days = get(site, "counts?q=Harrowmere")["items"]
    expect_articles(page, sum(day["articles"] for day in days))
    table = page.locator("[data-by=source]").get_by_role("link", name="CSV").get_attribute("href")
    _, *rows = csv.reader(httpx.get(site + table).text.splitlines())
    publishers = page.locator("[data-by=source] li")
    expect(publishers).to_have_text([" ".join(row) for row in rows[:6]])
    publishers.first.click()
    expect_articles(page, rows[0][1])
    page.go_back()

    bars = page.locator(".timeline svg a")
    bars.first.click()
    expect_articles(page, days[0]["articles"])
    hour = get(site, "counts?q=Harrowmere&by=hour")["items"][0]
    bars.first.focus()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect_articles(page, hour["articles"])
    search(page, "Harrowmere")  # The form keeps the hour.
    expect(page.locator(".stories h3")).to_have_count(hour["articles"])


def test_a_second_entity_narrows_and_does_not_widen(site, visit):
    page = visit(f"{site}/?entity=barack-obama&show=articles")
    expect_articles(page, 2)
    page.locator("[data-by=entity]").get_by_role("link", name="Angela Merkel").click()
    expect(page.locator(".stories h3")).to_have_text([VISITS[0]["title"]])
    expect(page.get_by_label("In force")).to_contain_text("Barack Obama")


def test_a_name_is_completed_and_leads_to_its_page(site, visit):
    page = visit(site)
    page.get_by_role("searchbox").fill("oba")
    expect(page.locator(".completions a").first).to_have_text("Barack Obama 2")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Barack Obama")
    expect(page.locator(".stories h3")).to_have_text(titles(site, "stories?entity=barack-obama"))
    page.get_by_role("link", name="2025-03-20: 1 article").click()
    expect(page.locator(".stories h3")).to_have_text([VISITS[1]["title"]])
    expect(page.locator("main i")).to_have_count(0)

    page.goto(f"{site}/entities/奥巴马")
    expect(page).to_have_url(f"{site}/entities/barack-obama")
    assert page.goto(f"{site}/entities/nobody-at-all").status == 404


def test_a_phone_in_chinese(site, visit):
    page = visit(site, locale="zh-CN", **PHONE)
    for path in ("/entities/barack-obama", "/?q=(" + "x" * 200, "/?show=events", "/?q=地震&show=articles"):
        page.goto(site + path)
        assert not overflows(page), path
    page.get_by_role("link", name="统计").tap()
    page.locator("[data-by=lang]").get_by_role("link", name="中文").tap()
    expect(page.get_by_label("当前条件")).to_contain_text("语言 中文")


def test_every_keyword_link_finds_its_article(site):
    for id in ("visit", "sample-001"):
        keywords = re.findall(r'href="/\?(q=[^"]*)"', httpx.get(f"{site}/articles/{id}").text)
        assert keywords
        for query in keywords:
            assert id in [it["id"] for it in get(site, f"articles?{query}&limit=200")["items"]], query


@pytest.mark.parametrize("span", [1, 3, 96, 97, 5000])
def test_a_timeline_has_each_day_in_the_bar_that_narrows_to_it(span):
    random = Random(span)
    days = {date(2020, 1, 1) + timedelta(random.randrange(span)): random.randint(1, 9) for _ in range(200)}
    counts = [schemas.Count(key=day.isoformat(), articles=days[day]) for day in sorted(days)]
    timeline = timeline_of(counts, "day", parse(Question))
    assert timeline.bars[-1].slot < timeline.slots <= MAX_BARS
    assert sum(bar.articles for bar in timeline.bars) == sum(days.values())
    for bar in timeline.bars:
        since, until = bar.narrowing["since"], bar.narrowing["until"]
        assert bar.articles == sum(each.articles for each in counts if since <= each.key <= until)
