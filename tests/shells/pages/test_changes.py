"""Stories that are cut, corrected, split, merged and deleted under a reader's eyes.

Corrections put the invented articles where they belong, so no test hangs on what a model makes of them.
"""

from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from storyforest.shells.kafka.admin import create_topics
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.library import Forest
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE
from tests.serving import serving
from tests.shells.pages.acts import correct, form, get, post, story_form
from tests.workers.processes import WorkerProcess, wait_for

LATER_VOTE = VOTE | {"published_at": "2024-04-01T08:00Z"}
LATER_TALKS = TALKS | {"published_at": "2024-05-01T08:00Z"}


@pytest.fixture
def site(tmp_path, fast):
    with serving(tmp_path / "news.db", pipeline=fast) as address:
        yield address


@pytest.fixture
def chain(site):
    """The id of a story, and those of its three events, each of which develops the one before."""
    placed = [post(site, article) for article in (DAM, LATER_VOTE, LATER_TALKS)]
    first, second, third = (each["event"] for each in placed)
    correct(site, "move_event", event=second, parent=first)
    correct(site, "move_event", event=third, parent=second)
    return placed[0]["story"], first, second, third


def test_nothing_after_a_cut_is_on_the_page_or_in_the_panel(site, chain, visit):
    story, first, *_ = chain
    update = post(site, DAM_AGAIN | {"title": "Harrow toll is 21 dead", "published_at": "2024-03-07T08:00Z"})
    correct(site, "move_article", article=update["id"], event=first)
    for id in (story, first):
        correct(site, "rename", id=id, title="Named with hindsight")
    later = ["hindsight", "21 dead", "Selwick", "Bergen"]

    page = visit(f"{site}/?q=Harrow")
    page.get_by_role("link", name="Named with hindsight").first.wait_for()
    page.goto(f"{site}/?until=2024-03-05")
    assert not [word for word in later if word in page.content()]
    page.locator(".stories").get_by_role("link", name=DAM["title"]).click()
    expect(page.locator("h1")).to_have_text(DAM["title"])
    expect(page.locator(".corrections")).to_have_count(0)  # Their pickers list today's stories.
    panel = httpx.get(f"{page.url}&event={first}&panel=1").text
    assert DAM["title"] in panel
    assert not [word for word in later if word in page.content() + panel]


def test_a_cut_before_the_start_leads_to_the_first_day(site, chain, visit):
    page = visit(f"{site}/stories/{chain[0]}?until=2020-01-01&zone=Pacific/Honolulu")
    expect(page.locator("h1")).to_have_text("This story had not begun by then")
    page.get_by_role("link", name="Show its first day").click()
    expect(page.locator("h1")).to_have_text(DAM["title"])
    assert "until=2024-03-04" in page.url


def test_deleting_the_last_article_ends_on_a_page_that_leads_on(site, visit):
    page = visit(f"{site}/stories/{post(site, DAM)['story']}")
    page.once("dialog", lambda dialog: dialog.accept())
    form(page, "Delete an article").get_by_role("button").click()
    expect(page.locator("h1")).to_have_text("This story is not here")
    expect(page.locator("#notice")).to_contain_text("The article is deleted.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#notice")).to_contain_text("will return when it is sent again")
    page.get_by_role("link", name="See what was corrected").click()
    expect(page.locator(".corrected b")).to_have_text(["Correction undone", "Article deleted"])


def test_a_further_report_marks_its_event_and_itself_as_new(site, chain, visit):
    _, first, *_ = chain
    page = visit(f"{site}/events/{first}")
    correct(site, "move_article", article=post(site, DAM_AGAIN)["id"], event=first)
    expect(page.locator("#panel .articles .new")).to_contain_text(DAM_AGAIN["title"])
    expect(page.locator(f"#row-{first}").get_by_text("New", exact=True)).to_be_visible()
    expect(page.locator(".events .badge:visible")).to_have_count(1)


def test_a_story_that_splits_or_merges_while_it_is_open_says_so_and_leads_on(site, chain, visit):
    story, first, _, third = chain
    staying, leaving = visit(f"{site}/events/{first}"), visit(f"{site}/events/{third}")
    correct(site, "split_story", story=story, events=[third])
    other = get(site, f"events/{third}")["story"]
    expect(leaving).to_have_url(f"{site}/stories/{other}?event={third}")
    expect(leaving.locator("#parting")).to_contain_text("is now in this story")
    expect(leaving.locator("#parting a")).to_have_attribute("href", f"{site}/stories/{story}")
    expect(staying.locator("#parting")).to_contain_text("have left for another story")
    staying.locator("#parting a").click()
    expect(staying.locator("h1")).to_have_text(TALKS["title"])

    correct(site, "merge_stories", story=story, other=other)
    expect(staying).to_have_url(f"{site}/stories/{story}?event={third}")
    expect(staying.locator("#parting")).to_contain_text("has merged with this one")


def test_a_move_takes_the_developments_and_is_undone_from_the_page_that_it_leads_to(site, chain, visit):
    story, _, second, _ = chain
    page = visit(f"{site}/events/{second}")
    move = form(page, "Move to another story")
    expect(move).to_contain_text("Its developments go with it.")
    move.get_by_role("button").click()
    expect(page.locator(".events .title")).to_have_text([VOTE["title"], TALKS["title"]])
    expect(page.locator("#notice")).to_contain_text("Moved, with its developments.")
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(f"{site}/stories/{story}?event={second}")
    expect(page.locator(".event")).to_have_count(3)
    expect(page.locator("#notice")).to_contain_text("Undone.")


def test_a_name_is_cleared_and_the_lists_undo_any_correction(site, chain, visit):
    story = chain[0]
    unrelated = {"id": "x", "title": "Comet seen over Quillon", "published_at": "2020-01-01"}
    correct(site, "rename", id=post(site, unrelated)["story"], title="Elsewhere")
    own_title = get(site, f"stories/{story}")["title"]
    page = visit(f"{site}/stories/{story}")
    for given, shown in (("Named", "Named"), ("", own_title)):
        rename = story_form(page, "Rename")
        rename.get_by_label("Title").fill(given)
        rename.get_by_role("button").click()
        expect(page.locator("h1")).to_have_text(shown)

    page.get_by_text("Correct the story").click()
    page.get_by_role("link", name="See what was corrected").click()
    made = page.locator(".corrected li")
    expect(made).to_have_count(4)
    made.filter(has_text="Cleared the name").get_by_role("button", name="Undo").click()
    expect(page.locator(".undone")).to_contain_text("Cleared the name")
    assert get(site, f"stories/{story}")["title"] == "Named"
    page.get_by_role("link", name="All corrections").click()
    expect(made).to_have_count(6)
    page.get_by_role("link", name="中文").click()
    expect(made.first).to_contain_text("撤销更正")


def test_errors_are_in_an_editors_words_and_a_second_try_corrects_once(site, chain, visit):
    story, *_, third = chain
    page = visit(f"{site}/stories/{story}")
    split = story_form(page, "Split the story")
    button, alert, boxes = (
        split.get_by_role("button"),
        split.get_by_role("alert"),
        split.locator("[name=events]"),
    )
    expect(boxes).to_have_count(3)
    button.click()
    expect(alert).to_have_text("Tick at least one.")
    split.locator(".branch input").check()
    button.click()
    expect(alert).to_contain_text("No event would stay")
    split.locator(".branch input").uncheck()
    split.locator(f"[value={third}]").check()

    page.route("**/v1/corrections", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway"), times=1)
    button.click()
    expect(alert).to_have_text("The server cannot do this just now. Try again in a moment.")
    page.route(
        "**/v1/corrections", lambda route: (route.fetch(), route.abort()), times=1
    )  # Made, unanswered.
    button.click()
    expect(alert).to_have_text("The server cannot be reached. Check your connection, and try again.")
    button.click()
    expect(page.locator("#notice")).to_contain_text("Corrected.")
    assert [made["action"] for made in get(site, "corrections")["items"]].count("split_story") == 1


def test_the_language_filter_offers_the_forests_languages(site, visit):
    post(site, DAM)
    post(site, VOTE)
    post(site, {"title": "Le barrage de Harrow a cédé après une semaine de pluie", "lang": "fr"})
    page = visit(site)
    expect(page.locator("[name=lang] option")).to_have_text(["Any", "English", "French"])


def test_a_correction_and_its_undo_go_through_kafka(kafka, redis_url, fast, tmp_path, visit):
    names = {f"{it}_topic": f"undo.{it}" for it in ("articles", "analysed", "updates", "rejected", "status")}
    names |= {"cluster_group": "undo.cluster"}
    settings = Kafka(kafka, partitions=1, **names)
    create_topics(settings, *settings.topics)
    flags = [f"--kafka-{name.replace('_', '-')}={value}" for name, value in names.items()]
    with closing(Forest(redis_url, "undo", fast)) as forest:
        forest.add(DAM)
    with serving(redis_url, forest="undo", kafka=settings) as site:
        page = visit(f"{site}/stories/story-1")
        rename = story_form(page, "Rename")
        rename.get_by_label("Title").fill("Renamed")
        rename.get_by_role("button").click()
        expect(page.locator("#notice")).to_contain_text("Accepted")
        expect(page.get_by_role("button", name="Undo")).to_be_hidden()  # There is nothing to undo yet.

        with WorkerProcess(
            tmp_path / "log", "cluster", "--kafka", kafka, "--store", redis_url, *flags
        ) as owner:
            wait_for(lambda: get(site, "corrections")["items"], owner)
            expect(page.locator("h1")).to_have_text("Renamed")
            page.get_by_role("button", name="Undo").click()
            expect(page.locator("h1")).to_have_text(DAM["title"])
            expect(page.locator("#notice")).to_contain_text("Undone.")
