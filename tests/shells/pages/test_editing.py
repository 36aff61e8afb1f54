"""An editor and an operator in Chromium."""

import re
from contextlib import closing

import httpx
from playwright.sync_api import expect

from storyforest.domain.corrections import Rename
from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.web.access import Access
from tests.news import DAM, DAM_AGAIN
from tests.serving import serving
from tests.shells.pages.acts import form, get, sign_in

MARKUP = (
    """</title></textarea></option>"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}} %(n)s"""
)


def pick(form, words, id):
    form.get_by_role("searchbox").fill(words)
    form.get_by_role("searchbox").press("Enter")
    form.get_by_role("listbox").select_option(id)


def test_corrections_of_an_event(site, visit):
    first = get(site, "articles/sample-001")
    events = get(site, f"stories/{first['story']}")["events"]
    page = visit(f"{site}/events/{first['event']}")
    rows, articles = page.locator(".events .title"), page.locator("#panel .articles li")
    size = len(events[0]["articles"])

    rename = form(page, "Rename")
    rename.get_by_label("Title").fill("The dam gives way")
    rename.get_by_role("button").click()
    expect(rows.first).to_have_text("The dam gives way")

    split = form(page, "Split")
    split.get_by_role("button").click()
    expect(split.get_by_role("alert")).to_have_text("Tick at least one.")
    split.get_by_role("checkbox").last.check()
    split.get_by_role("button").click()
    expect(rows).to_have_count(len(events) + 1)
    expect(articles).to_have_count(size - 1)

    merge = form(page, "Merge with another event")
    merge.get_by_role("listbox").select_option(get(site, f"articles/{events[0]['articles'][-1]}")["event"])
    merge.get_by_role("button").click()
    expect(articles).to_have_count(size)

    move = form(page, "Move an article")
    move.get_by_role("combobox").select_option("sample-002")
    pick(move, events[-1]["id"], events[-1]["id"])
    move.get_by_role("button").click()
    expect(articles).to_have_count(size - 1)
    assert get(site, "articles/sample-002")["event"] == events[-1]["id"]

    page.once("dialog", lambda dialog: dialog.accept())
    form(page, "Delete an article").get_by_role("button").click()
    expect(articles).to_have_count(size - 2)
    assert httpx.get(f"{site}/v1/articles/sample-001").status_code == 404


def test_corrections_of_a_story(site, visit):
    story = get(site, f"stories/{get(site, 'articles/sample-001')['story']}")
    last = story["events"][-1]
    parent = next(event for event in story["events"] if event["id"] != last["parent"])
    page = visit(f"{site}/events/{last['id']}")

    move = form(page, "Move under an earlier event")
    move.get_by_role("listbox").select_option(parent["id"])
    move.get_by_role("button").click()
    expect(page.locator(f"#row-{last['id']}")).to_have_attribute("data-parent", parent["id"])

    form(page, "Move to another story").get_by_role("button").click()  # A new one.
    expect(page).not_to_have_url(re.compile(rf"/{story['id']}\?"))
    expect(page.locator(".events .title")).to_have_text([last["title"]])

    page.get_by_text("Correct the story").click()
    merge = form(page, "Merge with another story", ".tools")
    pick(merge, "Eldwick", story["id"])
    merge.get_by_role("button").click()
    expect(page).to_have_url(f"{site}/stories/{story['id']}?event={last['id']}")
    expect(page.locator(".events .title")).to_have_count(len(story["events"]))


def test_a_reader_with_a_token_is_asked_for_one_that_writes(own_store, pipeline, visit):
    with serving(own_store, pipeline=pipeline, access=Access(["reading"], ["writing"])) as site:
        assert "A token is needed" in httpx.get(site).text
        page, other = (sign_in(visit(f"{site}/stories/story-1"), "reading") for _ in range(2))
        page.get_by_text("Correct the story").click()
        rename = form(page, "Rename", ".tools")
        rename.get_by_label("Title").fill("Renamed")
        page.once("dialog", lambda dialog: dialog.dismiss())
        rename.get_by_role("button").click()
        expect(rename.get_by_role("alert")).to_contain_text("can only read")
        asked, answers = [], iter(["writ\N{EN DASH}ing", "writing"])
        page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept(next(answers))))
        rename.get_by_role("button").click()
        expect(page.locator("h1")).to_have_text("Renamed")
        assert "needs a write token" in asked[0] and "stray character" in asked[1]
        expect(other.locator("h1")).to_have_text("Renamed")


def test_on_a_replica_a_correction_shows_when_its_owner_has_made_it(
    redis_url, kafka, pipeline, sample, visit
):
    topics = {
        f"{name}_topic": f"pages.{name}" for name in ("articles", "analysed", "updates", "rejected", "status")
    }
    with (
        closing(open_store(redis_url, "pages")) as store,
        serving(redis_url, forest="pages", kafka=Kafka(kafka, **topics)) as site,
    ):
        engine = Engine(store, pipeline.models)
        engine.apply(sample[:3])
        page = visit(f"{site}/stories/story-1")
        page.get_by_text("Correct the story").click()
        rename = form(page, "Rename", ".tools")
        rename.get_by_label("Title").fill("Renamed")
        rename.get_by_role("button").click()
        expect(page.locator("#notice")).to_contain_text("Accepted")
        engine.correct(Corrected.of("pages", Rename(action="rename", id="story-1", title="Renamed")))
        expect(page.locator("h1")).to_have_text("Renamed")

        page.get_by_role("link", name="Operations").click()
        expect(page.get_by_text("No cluster worker is reporting.")).to_be_visible()
        expect(page.locator("#cluster-lag")).not_to_contain_text("Does not apply")
        with serving(redis_url, forest="empty", kafka=Kafka(kafka, **topics)) as empty_site:
            page.goto(empty_site)
            expect(page.locator("pre").first).to_contain_text("storyforest publish")
            assert redis_url.removeprefix("redis://") not in page.content()


def test_ops_shows_what_was_measured(tmp_path, pipeline, visit):
    with serving(tmp_path / "news.db", pipeline=pipeline) as site:
        page = visit(f"{site}/ops")
        expect(page.locator("#delay-median")).to_contain_text("No articles")
        httpx.post(
            f"{site}/v1/articles", json=[DAM, DAM_AGAIN, {"id": "bare"}], timeout=60
        ).raise_for_status()
        for figure, value in {
            "intake-in": 3,
            "intake-rejected": 1,
            "analyse-out": 2,
            "cluster-in": 2,
        }.items():
            expect(page.locator(f"#{figure} .value")).to_have_text(str(value))
            expect(page.locator(f"#{figure} rect")).to_have_count(1)
        expect(page.locator("#cluster-lag")).to_contain_text("Does not apply without Kafka")
        expect(page.locator("#delay-p95 .value")).to_have_text(re.compile(r"[\d.]+ s"))
        expect(page.locator("#store-size .value")).to_have_text(re.compile(r"[\d.]+ [kM]B"))
        largest = get(site, "events?sort=size")["items"][0]
        expect(page.locator("#largest-event .value")).to_have_text(str(len(largest["articles"])))
        expect(page.locator("#rejections")).to_contain_text("title")
        expect(page.locator("#processes")).to_contain_text("cpu")
        expect(page.locator("#processes")).to_contain_text(get(site, "articles/dam")["model"])


def test_markup_and_script_links_stay_text_everywhere(site, tmp_path, visit):
    twin = get(site, "articles/sample-001")
    links = ["javascript:alert(1)", " JaVa\tScript:alert(1)", "data:text/html,<script>alert(1)</script>"]
    articles = [
        {"id": f"{MARKUP}?#/{number}", "title": f"Dam {MARKUP}", "text": twin["text"] + MARKUP, "url": url}
        | {"source": MARKUP, "published_at": twin["published_at"]}
        for number, url in enumerate(links)
    ]
    sent = httpx.post(
        f"{site}/v1/articles", json=[*articles, {"title": "x", "published_at": MARKUP}], timeout=60
    )
    placed = sent.json()["items"][0]
    for id in (placed["story"], placed["event"]):
        renaming = {"action": "rename", "id": id, "title": MARKUP}
        httpx.post(f"{site}/v1/corrections", json=renaming, timeout=60).raise_for_status()
    file = tmp_path / "story.html"
    file.write_bytes(httpx.get(f"{site}/v1/stories/{placed['story']}/export?format=html").content)

    # With the policy off, so that it is the escaping that is tested.
    page = visit(site, bypass_csp=True)
    alerts = []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))

    def check():
        expect(page.locator("body")).to_contain_text("<img src=x onerror=alert(1)>")
        expect(page.locator("main :is(img, script), [onerror]")).to_have_count(0)
        schemes = page.evaluate("[...document.links].map(link => link.protocol)")
        assert set(schemes) <= {"http:", "https:", "file:"}

    check()
    page.goto(f"{site}/events/{placed['event']}")
    check()
    page.locator(".events a").last.click()
    expect(page.locator("#panel h2")).not_to_have_text(MARKUP)
    expect(form(page, "Merge with another event").get_by_role("option").first).to_contain_text(MARKUP)
    page.locator(f"#row-{placed['event']}").click()
    page.locator(".articles li", has_text=MARKUP).first.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("<img src=x")
    check()
    phrase = '"{}"'.format(re.sub('["*]', "", MARKUP))  # A search refuses these two within a phrase.
    for address in (
        f"{site}/ops",
        file.as_uri(),
        str(httpx.URL(f"{site}/", params={"forest": MARKUP, "q": MARKUP})),
        str(httpx.URL(f"{site}/", params={"lang": MARKUP, "q": ["dam", phrase]})),
    ):
        page.goto(address)
        check()
    page.goto(f"{site}/ops")
    page.get_by_role("link", name="The whole article").click()
    expect(page.locator("h1")).to_have_text("A rejected article")
    check()
    page.goto(str(httpx.URL(f"{site}/", params={"since": MARKUP[25:]})))
    check()
    assert not alerts
