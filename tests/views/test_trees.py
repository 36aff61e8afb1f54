"""Titles, folded trees, cuts and topics, as a user gets them."""

import csv
import io
import json
from collections import defaultdict
from contextlib import closing

import networkx
import pytest

import storyforest
from storyforest.engine.stores import open_store
from storyforest.forest.coverage import READ_EVENTS
from storyforest.forest.descriptions import describe_story
from storyforest.forest.stories import GIST_EVENTS
from storyforest.store.tables import Tables
from storyforest.views.filters import Scope
from storyforest.views.reader import TURNING_POINTS, Reader
from tests import synthetic
from tests.commands import command
from tests.news import DAM, SAMPLE, read_jsonl

ARTICLES = sorted(read_jsonl(SAMPLE), key=lambda row: row["published_at"])
NOON = "2025-03-04T10:00Z"  # The dam's story has two articles by then.


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A store whose story-1 has 300 events."""
    path = str(tmp_path_factory.mktemp("large") / "news.db")
    with closing(open_store(path, "default")) as store:
        synthetic.grow(store, 3000, 1000)
    return path


@pytest.fixture
def forest():
    with storyforest.open(":memory:", profile="fast") as opened:
        opened.add(ARTICLES)
        yield opened


def counting_events(store, monkeypatch):
    read, get = [], store.get
    monkeypatch.setattr(
        store, "get", lambda kind, keys: (kind == "event" and read.extend(keys)) or get(kind, keys)
    )
    return read


def test_a_limit_reads_only_what_it_shows_and_unfolds(large, monkeypatch):
    with closing(open_store(large, "default")) as store:
        reader = Reader(store)
        whole = reader.story("story-1")
        read = counting_events(store, monkeypatch)
        tree = reader.story("story-1", Scope(limit=12))
        assert set(read) == {it.id for it in tree.events} | {it.lead for it in tree.branches}
        assert 12 + tree.folded + sum(it.folded for it in tree.events) == whole.event_count == 300
        assert [it.name for it in tree.branches] == [it.name for it in whole.branches]
        assert whole.cut is None and tree.cut.limit == 12
        for event in tree.events:
            assert event.significance == reader.event(event.id).significance
            below = reader.story("story-1", Scope(under=event.id, limit=3))
            assert (below.events[0].id, below.events[0].parent) == (event.id, None)
            assert sum(1 + it.folded for it in below.events) == below.cut.event_count > event.folded


def test_describing_a_story_reads_a_bounded_number_of_its_events(large, monkeypatch):
    with closing(open_store(large, "default")) as store:
        tables, read = Tables(store), counting_events(store, monkeypatch)
        describe_story(tables, story := tables.stories["story-1"], ())
        assert len(read) <= GIST_EVENTS + 2 * READ_EVENTS + 2 and sum(story.volume) == story.articles


def test_show_opens_a_large_story_folded(large):
    def shown(*arguments):
        return command("show", "story-1", "--store", large, *arguments)

    whole = json.loads(shown("--json"))
    opening = shown()
    assert opening.count("[event-") == TURNING_POINTS and "To unfold" in opening
    assert all(branch["name"] in opening for branch in whole["branches"])
    assert shown("--all").count("[event-") == len(whole["events"]) == 300
    assert (
        shown("--limit", "3").count("[event-")
        == len(json.loads(shown("--limit", "3", "--json"))["events"])
        == 3
    )


def test_titles_hardly_change_as_articles_arrive():
    titles = defaultdict(list)
    with storyforest.open(":memory:", profile="fast") as forest:
        for article in ARTICLES:
            forest.add(article)
            for story in forest.stories():
                if titles[story.id][-1:] != [story.title]:
                    titles[story.id].append(story.title)
        assert forest.story(forest.article("sample-001").story).title == forest.article("sample-001").title
    assert max(map(len, titles.values())) <= 2


def test_a_clean_headline_wins_and_reprints_add_no_significance():
    with storyforest.open(":memory:", profile="fast") as forest:
        forest.add(DAM | {"title": "Harrow Valley dam fails after ...", "source": "First"})
        (alone,) = forest.events()
        forest.add(
            [DAM | {"id": f"copy {n}", "title": alone.title, "source": f"Site {n}"} for n in range(40)]
        )
        (copied,) = forest.events()
        assert copied.source_count == 41 and copied.significance == alone.significance == 1
        text = "Three villages flooded when the Harrow Valley dam failed, said Governor Ines Maro in Teller."
        forest.add(DAM | {"id": "own", "text": text, "source": "Second", "published_at": "2024-03-05T09:00Z"})
        (event,) = forest.events()
        assert event.title == DAM["title"] and event.significance > 1


def test_nothing_after_a_cut_shows_in_any_export(forest):
    first = forest.article("sample-001")
    before = forest.story(first.story, until=NOON)
    forest.correct("rename", id=first.story, title="Dam burst leaves 21 dead")
    forest.correct("rename", id=first.event, title="Flood leaves 21 dead")
    cut = forest.story(first.story, until=NOON)
    assert (cut.title, cut.latest, cut.branches[0].name) == (first.title,) * 3
    assert cut.events[0].significance == before.events[0].significance
    assert cut.events[0].significance < forest.event(first.event).significance
    for format in ("jsonl", "csv", "graphml", "mermaid", "html"):
        assert "21 dead" not in "".join(forest.export("trees", format, story=first.story, until=NOON))
    for line in forest.export("articles", story=first.story, until=NOON):
        assert (
            json.loads(line)["frame"]
            == cut.events[0].frame.model_dump(mode="json")
            != first.frame.model_dump(mode="json")
        )
    assert forest.story(first.story, until="2999-01-01").title == "Dam burst leaves 21 dead"
    with pytest.raises(storyforest.NotFound, match="It began at 2025-03-04"):
        forest.story(first.story, until="2025-01-01")


@pytest.mark.parametrize("kind", ["until", "limit", "under", "branch"])
def test_an_export_holds_only_its_part_and_says_so(forest, kind):
    whole = forest.story(forest.article("sample-001").story)
    fork = whole.branches[-1].id
    scope = {kind: {"until": NOON, "limit": 2}.get(kind, fork)}
    part = forest.story(whole.id, **scope)
    ids, said = [event.id for event in part.events], part.cut.sentence
    assert len(ids) < whole.event_count

    def exported(what, format):
        return "".join(forest.export(what, format, story=whole.id, **scope))

    assert json.loads(exported("trees", "jsonl")) == part.model_dump(mode="json")
    articles = [json.loads(line) for line in exported("articles", "jsonl").splitlines()]
    assert {(it["event"], it["cut"]) for it in articles} == {(id, said) for id in ids}
    table = list(csv.DictReader(io.StringIO(exported("trees", "csv")[1:])))
    assert [(row["id"], row["cut"]) for row in table] == [(id, said) for id in ids]
    usual = next(forest.export("trees", "csv", story=whole.id)).strip()
    assert exported("trees", "csv").startswith(usual + ",") and "cut" not in usual
    graph = networkx.parse_graphml(exported("trees", "graphml"))
    assert set(graph) == {whole.id, *ids} and graph.nodes[whole.id]["cut"] == said
    lines = exported("trees", "mermaid").splitlines()
    assert len(lines) == 2 + len(ids) and "Cut" in lines[1]
    assert 'class="showing"' in exported("trees", "html")


def test_a_part_that_the_story_lacks_is_refused(forest):
    story, other = forest.stories()[:2]
    with pytest.raises(storyforest.NotFound, match="has no event"):
        forest.story(story.id, under=forest.story(other.id).events[0].id)
    for wrong in ({"limit": 0}, {"limt": 3}):
        with pytest.raises(storyforest.StoryForestError, match=r"limi?t"):
            forest.story(story.id, **wrong)


@pytest.mark.parametrize("until", [None, "2025-03-05", "2025-03-20"])
def test_a_topic_is_named_for_the_stories_that_it_leads_to(forest, until):
    topics = forest.topics(until=until)
    assert topics
    for topic in topics:
        found = {story.id for story in forest.stories(topic=topic.id, until=until)}
        assert {story.id for story in topic.stories} <= found
        assert topic.title == forest.story(topic.stories[0].id, until=until).title
        if until:
            assert all(story.ended_at.date().isoformat() <= until for story in topic.stories)
