"""Kinds of news that trip clustering. All of it, tests/cases included, is invented."""

import pytest

from storyforest.domain.records import DAY
from storyforest.engine.engine import Engine
from storyforest.intake.files import read_files
from storyforest.store.tables import Tables
from storyforest.topics.tracker import DAYS_A_WEEK
from storyforest.views.reader import Reader
from tests.data import CASES
from tests.invariants import check_forest
from tests.news import DAM, DAM_AGAIN, SAMPLE, VOTE, analyse, feed, groups, read_jsonl

WALL = (
    "You have reached your limit of free articles this month. Members of the Gazette Circle get unlimited "
    "access on every device, a weekend crossword, and invitations to our events. Already a member? Log in."
)
CHINESE_WALL = (
    "您的浏览器版本过低，部分功能无法正常显示。请升级到最新版本后重新打开本页面，感谢您的理解与支持。"
)


def case(name):
    return read_jsonl(CASES / f"{name}.jsonl")


def feed_case(name):
    return [row for _, row in read_files([CASES / f"{name}.xml"])]


def sets(*groups):
    return {frozenset(group.split()) for group in groups}


@pytest.fixture(params=[256, 1], ids=["together", "one at a time"])
def ingest(request, store, pipeline):
    engine = Engine(store, pipeline.models)

    def ingest(rows):
        feed(engine, analyse(pipeline, rows), request.param)
        check_forest(store)

    return ingest


def originals(store):
    return {a.id: a.duplicate_of for a in Reader(store).all_articles() if a.duplicate_of}


def test_reprints_are_marked_and_counted_by_publisher(store, ingest):
    ingest(case("reprints"))
    assert groups(store) == sets("r1 r2 r3 r4 r5")
    assert originals(store) == {"r2": "r1", "r3": "r1", "r4": "r1"}
    assert Reader(store).event("event-1").source_count == 3


def test_reprints_add_no_weight(store, pipeline, ingest):
    ingest([DAM] + [DAM | {"id": f"dam{number}", "source": f"paper {number}"} for number in range(40)])
    ingest([DAM_AGAIN])
    assert Tables(store).signatures["event-1"].size == 2
    week = Tables(store).indexed_articles["dam"].member.time // DAY // DAYS_A_WEEK
    assert Tables(store).schedules[str(week)].arrivals == 2
    assert len(groups(store)) == 1


def test_a_reprint_takes_the_place_of_a_withdrawn_original(store, ingest):
    ingest(case("reprints"))
    ingest([{"id": "r1", "withdrawn": True}])
    assert groups(store) == sets("r2 r3 r4 r5")
    assert originals(store) == {"r3": "r2", "r4": "r2"}


def test_reprints_stay_with_a_mended_original_and_leave_a_replaced_one(store, ingest):
    rows = case("reprints")
    ingest(rows)
    ingest([rows[0] | {"title": "Harrow Valley dam fails after rain", "updated_at": "2024-03-06"}])
    assert originals(store) == {"r2": "r1", "r3": "r1", "r4": "r1"}
    ingest([VOTE | {"id": "r1", "updated_at": "2024-03-07"}])
    assert groups(store, "story") == sets("r1", "r2 r3 r4 r5")
    assert originals(store) == {"r3": "r2", "r4": "r2"}


def test_a_form_filled_in_for_another_company_is_no_reprint(store, ingest):
    text = (
        "The board declared a regular quarterly dividend of 12 cents a share, unchanged from last quarter. "
        "The dividend is payable on April 15, to holders of record on March 31."
    )
    firms = ("Brandow Mills", "Kessock Foods")
    ingest(
        [
            DAM | {"id": firm[0], "title": f"{firm} declares quarterly dividend", "text": text}
            for firm in firms
        ]
    )
    assert not originals(store)


@pytest.mark.parametrize("briefing_at", ["2024-03-05T09:00:00Z", "2024-03-05T07:00:00Z"])
def test_a_round_up_joins_no_two_events_or_stories(store, ingest, briefing_at):
    rows = [row | {"published_at": briefing_at} if row["id"] == "u3" else row for row in case("roundup")]
    ingest(sorted(rows, key=lambda row: row["published_at"]))
    for level in ("event", "story"):
        assert {group - {"u3"} for group in groups(store, level)} - {frozenset()} == sets("u1 u4", "u2 u5")
    assert not originals(store)


@pytest.mark.parametrize("text", [None, WALL, CHINESE_WALL], ids=["listed", "unlisted", "Chinese"])
def test_a_body_that_repeats_under_unrelated_titles_is_no_evidence(store, ingest, text):
    ingest([row | {"text": text or row["text"]} for row in case("boilerplate")])
    assert groups(store) == groups(store, "story") == sets("b1", "b2", "b3", "b4", "b5")
    assert not originals(store)


def test_a_long_footer_joins_nothing_and_parts_nothing(store, ingest):
    rows = [DAM, VOTE | {"published_at": "2024-03-05T09:00:00Z"}, DAM_AGAIN]
    ingest([row | {"text": f"{row['text']} {WALL}"} for row in rows])
    assert groups(store) == groups(store, "story") == sets("dam dam-again", "vote")
    assert not originals(store)


def test_a_live_blogs_prefix_is_no_evidence(store, ingest):
    ingest(case("live-blog-prefix"))
    assert groups(store) == sets("v1 v2 v3 v4", "v5", "v6")


@pytest.mark.parametrize("title", ["News in brief", "Pellwick Diary"], ids=["listed", "unlisted"])
def test_a_standing_headline_is_no_evidence(store, ingest, title):
    ingest([row | {"title": title} for row in case("standing-headline")])
    assert len(groups(store)) == 5


def test_a_publishers_name_is_no_evidence(store, ingest):
    ingest(feed_case("publisher-in-headline"))
    assert len(groups(store, "story")) == 5


def test_two_publishers_behind_one_redirect_report_one_event(store, ingest):
    ingest(feed_case("links-through-a-redirect"))
    assert sorted(event.source_count for tree in Reader(store).all_trees() for event in tree.events) == [1, 2]


def test_a_date_in_the_future_moves_no_window(store, ingest):
    ingest(case("future-date"))
    assert groups(store) == sets("f1 f3", "f2")


def test_scripts_and_languages_match(store, ingest):
    ingest(case("scripts"))
    assert groups(store) == sets("s1 s2 s3", "s4")


def test_other_languages_join_through_the_encoder(store, ingest):
    reports = {
        "de": (
            "Staudamm im Harrow Valley gebrochen",
            "Nach einer Woche Regen ist am Dienstag der Staudamm im Harrow Valley gebrochen. Drei Dörfer "
            "wurden überflutet. Laut Gouverneurin Ines Maro wurden 4000 Menschen nach Teller gebracht, "
            "zwei werden vermisst.",
        ),
        "fr": (
            "Rupture du barrage de Harrow Valley",
            "Le barrage de Harrow Valley a cédé mardi après une semaine de pluie, inondant trois villages. "
            "Selon la gouverneure Ines Maro, 4000 personnes ont été évacuées vers Teller et deux sont "
            "portées disparues.",
        ),
        "es": (
            "Dana Orlu gana la alcaldía de Selwick",
            "Dana Orlu ganó el martes las elecciones a la alcaldía de Selwick con el 54 por ciento de los "
            "votos, y puso fin a doce años de gobierno de Civic Union. "
            "La participación fue del 61 por ciento.",
        ),
    }
    later = {"published_at": "2024-03-05T11:00:00Z"}
    ingest(
        [
            DAM,
            VOTE,
            *({"id": id, "title": title, "text": text} | later for id, (title, text) in reports.items()),
        ]
    )
    assert groups(store) == sets("dam de fr", "vote es")


def test_the_samples_first_reports_are_one_node_and_its_developments_are_their_own(store, pipeline, sample):
    feed(Engine(store, pipeline.models), sample)
    assert sets("sample-006 sample-007 sample-008") <= groups(store)
    rows = read_jsonl(SAMPLE)
    for development in ("dam-director-charged", "election-treasurer-arrested", "election-appeal-dismissed"):
        assert frozenset(row["id"] for row in rows if row["event"] == development) in groups(store)
