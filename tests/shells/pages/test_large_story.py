"""A real story of 500 events in Chromium."""

import gzip
import json
import re
import shutil
from collections import Counter
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from storyforest.shells.library import Forest
from tests.news import VOTE
from tests.serving import serving
from tests.shells.pages.acts import PHONE, correct, get, overflows, post, story_form

EVENTS = 500
TOP_ROWS = ".events > li > .event"


@pytest.fixture(scope="module")
def large_store(tmp_path_factory, data, fast):
    """The longest Chinese timelines, merged into one story however they were grouped."""
    with gzip.open(data / "labelled" / "dtels.dev.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    longest = dict(Counter(row["story"] for row in rows).most_common(7))
    fields = ("id", "title", "text", "published_at", "source", "lang")
    path = tmp_path_factory.mktemp("large") / "news.db"
    with closing(Forest(str(path), "default", fast)) as forest:
        forest.add([{name: row[name] for name in fields} for row in rows if row["story"] in longest])
        first, *others = forest.stories(sort="size", limit=len(rows))
        for other in others:
            if forest.story(first.id, limit=1).event_count < EVENTS:
                forest.correct("merge_stories", story=first.id, other=other.id)
    return path


@pytest.fixture
def site(large_store, tmp_path, fast):
    with serving(shutil.copy(large_store, tmp_path), pipeline=fast) as address:
        yield address


@pytest.fixture
def story(site):
    story = get(site, f"stories/{get(site, 'stories?sort=size')['items'][0]['id']}")
    assert story["event_count"] >= EVENTS
    return story


def ids(rows):
    return rows.evaluate_all("rows => rows.map(row => row.dataset.event)")


def colours(page):
    return dict(
        page.evaluate("all('.event').map(row => [row.dataset.event, row.className.match(/b\\d/)[0]])")
    )


@pytest.mark.parametrize(
    ("device", "is_file"), [({}, False), (PHONE, False), (PHONE, True)], ids=["desktop", "phone", "file"]
)
def test_it_opens_as_a_dozen_turning_points_and_unfolds_in_place(
    site, story, visit, tmp_path, device, is_file
):
    address = f"{site}/stories/{story['id']}"
    if is_file:
        export = httpx.get(f"{site}/v1/stories/{story['id']}/export?format=html", timeout=60)
        (file := tmp_path / "story.html").write_bytes(export.content)
        address = file.as_uri()
    page = visit(address, **device)
    page.evaluate("window.unreloaded = true")
    dozen = get(site, f"stories/{story['id']}?limit=12")["events"]
    visible = page.locator(".event:visible")
    assert ids(visible) == [event["id"] for event in dozen]
    expect(page.locator("h1")).to_have_text(story["title"])
    expect(page.locator("#about")).to_contain_text(story["latest"])
    for branch in story["branches"]:
        expect(page.locator(".overview .label", has_text=branch["name"]).first).to_be_visible()
    labels = page.locator(".tick text").all_text_contents()
    assert len(set(labels)) == len(labels) > 2

    fullest = max(dozen, key=lambda event: event["folded"])
    summary = page.locator(f"#fold-{fullest['id']}")
    expect(summary).to_contain_text(re.compile(rf"^{fullest['folded']} "))
    summary.scroll_into_view_if_needed()
    top = summary.bounding_box()["y"]
    summary.tap() if device else summary.click()
    assert 12 < visible.count() <= 12 + 30
    assert summary.bounding_box()["y"] == pytest.approx(top, abs=1)
    inner = page.locator(f"#fold-{fullest['id']} + ol .event").first
    inner.click()
    expect(page.locator("#panel h2")).to_have_text(inner.locator(".title").text_content())
    page.keyboard.press("Escape")

    page.get_by_role("button", name="全部收起" if is_file else "Fold all", exact=True).click()
    expect(visible).to_have_count(12)
    page.get_by_role("button", name="全部展开" if is_file else "Unfold all").click()
    assert sorted(ids(visible)) == sorted(event["id"] for event in story["events"])
    assert not overflows(page)
    assert page.evaluate("Math.min(...all('.what').map(text => text.offsetWidth))") > 180
    assert page.evaluate("window.unreloaded")


def test_folds_open_by_keyboard_and_for_a_link_and_tell_a_screen_reader(site, story, visit):
    dozen = get(site, f"stories/{story['id']}?limit=12")["events"]
    owner = max(dozen, key=lambda event: event["folded"])
    page = visit(f"{site}/stories/{story['id']}")
    session = page.context.new_cdp_session(page)

    def heard():
        """The role of what has the focus, and whether it is said to be expanded."""
        focused = session.send("Runtime.evaluate", {"expression": "document.activeElement"})["result"]
        query = {"objectId": focused["objectId"], "fetchRelatives": False}
        (node,) = session.send("Accessibility.getPartialAXTree", query)["nodes"]
        states = {state["name"]: state["value"].get("value") for state in node["properties"]}
        return node["role"]["value"], states.get("expanded")

    expect(page.get_by_role("list", name="Events").get_by_role("link")).to_have_count(12)
    page.locator(f"#row-{owner['id']}").focus()
    assert heard() == ("link", None)
    page.keyboard.press("ArrowDown")
    assert heard() == ("DisclosureTriangle", False)
    page.keyboard.press("ArrowRight")
    assert heard() == ("DisclosureTriangle", True)
    page.keyboard.press("ArrowDown")
    (inner,) = ids(page.locator(".fold .event:focus"))
    expect(page.locator("[data-shows]")).to_have_attribute("data-shows", inner)
    expect(page.locator(".events [tabindex='0']")).to_have_count(1)
    for key in ("ArrowUp", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(f"#row-{owner['id']}")).to_be_focused()
    expect(page.locator(f"#row-{inner}")).to_be_hidden()

    slightest = min(story["events"], key=lambda event: event["significance"])
    page.goto(f"{site}/events/{slightest['id']}")
    expect(page.locator(f"#row-{slightest['id']}")).to_be_in_viewport()


def test_a_late_article_is_marked_and_moves_neither_the_row_being_read_nor_the_colours(site, story, visit):
    page = visit(f"{site}/stories/{story['id']}")
    dozen, before = ids(page.locator(TOP_ROWS)), colours(page)
    page.locator(".events > li:has(> .event) > .fold > details > summary").last.click()
    read = page.locator(f"#{page.locator('.fold .event:visible').first.get_attribute('id')}")
    read.click()
    top = read.bounding_box()["y"]

    # It is the earliest of all, and the branch that began last now begins with it.
    late = post(site, VOTE | {"published_at": "2010-01-01T00:00Z"})
    youngest = max(story["branches"], key=lambda branch: branch["started_at"])
    correct(site, "move_event", event=late["event"], story=story["id"])
    correct(site, "move_event", event=youngest["id"], parent=late["event"])
    expect(page.locator(f"#line-{youngest['id']}")).to_have_attribute("data-parent", late["event"])

    assert read.bounding_box()["y"] == pytest.approx(top, abs=1)
    expect(read).to_be_focused()
    assert set(dozen) <= set(ids(page.locator(TOP_ROWS)))
    leads = [branch["lead"] for branch in sorted(story["branches"], key=lambda it: -it["event_count"])[:3]]
    live, afresh = colours(page), colours(visit(f"{site}/stories/{story['id']}"))
    assert [live[id] for id in leads] == [before[id] for id in leads] != [afresh[id] for id in leads]
    assert ids(page.locator(".event.new")) == [late["event"]]
    expect(page.locator(".events .badge:visible")).to_have_text(["New"])
    page.locator(f".dots [data-event={late['event']}] circle").dispatch_event("click")
    expect(page.locator(".events .badge:visible")).to_have_count(0)


def test_a_date_keeps_the_branch_and_the_event_and_an_export_holds_what_is_shown(site, story, visit):
    branch = max(story["branches"][1:], key=lambda branch: branch["event_count"])
    page = visit(f"{site}/stories/{story['id']}")
    page.locator(".overview .label", has_text=branch["name"]).click()
    expect(page.locator(".event")).to_have_count(branch["event_count"])
    (chosen,) = ids(page.locator(TOP_ROWS).first)
    page.locator(TOP_ROWS).first.click()
    page.get_by_text("As of a date").click()
    page.get_by_label("The last day to show").fill(story["events"][-10]["started_at"][:10])
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".showing")).to_contain_text(re.compile("as it stood.*One branch", re.DOTALL))
    assert dict(httpx.URL(page.url).params).items() >= {("branch", branch["id"]), ("event", chosen)}
    expect(page.locator("[data-shows]")).to_have_attribute("data-shows", chosen)

    def exported(name):
        return httpx.get(site + page.locator(".menu a", has_text=name).get_attribute("href"), timeout=60)

    shown = sorted(ids(page.locator(".event")))
    assert sorted(event["id"] for event in exported("JSON").json()["events"]) == shown
    assert sorted(re.findall(r'id="row-(.*?)"', exported("HTML").text)) == shown
    assert re.search(
        r"截至 .* 的故事。\s*故事的一个分支", exported("HTML").text
    )  # In its articles' language.
    for name in ("CSV", "GraphML", "Mermaid"):
        assert re.search("Cut.*as it stood.*only the branch", exported(name).text), name


def test_a_branch_is_split_off_on_a_phone_and_comes_back_with_undo(site, story, visit):
    branch = min(story["branches"], key=lambda branch: branch["event_count"])
    page = visit(f"{site}/stories/{story['id']}", **PHONE)
    split = story_form(page, "Split the story")
    split.locator(".branch", has_text=branch["name"]).get_by_role("checkbox").check()
    assert not overflows(page)
    split.get_by_role("button").click()
    expect(page.locator(".event")).to_have_count(story["event_count"] - branch["event_count"])
    other = get(site, f"stories/{get(site, 'events/' + branch['id'])['story']}")
    assert {event["id"] for event in other["events"]} == set(branch["events"])
    expect(page.locator("#parting a")).to_have_text(other["title"])
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator(".event")).to_have_count(story["event_count"])
    expect(page.locator("#parting")).to_be_empty()
