import csv
import io
import json
import re

import networkx
import pytest

import storyforest
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.training.labelled import read_labelled
from tests import commands
from tests.hostile import TITLES as HOSTILE_TITLES
from tests.news import analyse, feed


@pytest.fixture(scope="module")
def path(pipeline, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "news.db"
    hostile = [
        {"id": f"-{n}", "title": title, "source": "@SUM(A1)", "published_at": f"20{n + 10}-01-01"}
        for n, title in enumerate(HOSTILE_TITLES)
    ]
    store = open_store(str(path), "default")
    feed(Engine(store, pipeline.models), [*analyse(pipeline, hostile), *sample])
    store.close()
    return path


@pytest.fixture
def forest(path):
    with storyforest.open(path) as opened:
        yield opened


def rows_in(text):
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:])))


@pytest.mark.parametrize("what", ["articles", "trees"])
def test_no_cell_of_a_csv_is_a_formula(forest, what):
    rows = rows_in("".join(forest.export(what, "csv")))
    assert len(rows) == (80 + len(HOSTILE_TITLES) if what == "articles" else len(forest.events()))
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    assert f"'{HOSTILE_TITLES[0]}" in [row["title"] for row in rows]


def test_graphml_holds_the_trees_and_their_titles(forest):
    graph = networkx.parse_graphml("".join(forest.export("trees", "graphml")))
    assert set(graph.edges) == {(event.parent or event.story, event.id) for event in forest.events()}
    for event in forest.events():
        assert graph.nodes[event.id]["label"] == re.sub("[\0\x1b\ufffe]", " ", event.title)


def test_a_mermaid_label_holds_no_syntax(forest):
    first, *lines = "".join(forest.export("trees", "mermaid")).splitlines()
    assert first == "flowchart LR" and len(lines) == len(forest.events()) + len(forest.stories())
    labels = [re.fullmatch(r'  (?:\w+ --> )?\w+\(?\["(.*)"\]\)?', line)[1] for line in lines]
    assert not any(re.search(r'["<>&`%$;#\[\]{}|:]', re.sub(r"#\d+;", "", label)) for label in labels)
    assert HOSTILE_TITLES[1] in [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), each) for each in labels]


def test_a_cut_knows_nothing_that_came_later(forest):
    whole = forest.story(forest.article("sample-001").story)
    cut = forest.story(whole.id, until="2025-03-04T10:00Z")
    (event,) = cut.events
    assert event.articles == ["sample-001", "sample-002"] and cut.article_count == sum(cut.volume) == 2
    assert cut.title == event.title == forest.article("sample-001").title
    assert event.frame.dead.article in event.articles and cut.source_count == 2
    assert forest.story(whole.id, until="2030-01-01") == whole == forest.story(whole.id)
    with pytest.raises(storyforest.NotFound, match="had not begun"):
        forest.story(whole.id, until="2025-03-03")


def test_the_commands_give_what_python_gives(path, forest):
    def printed(*arguments):
        return commands.invoke(*arguments, "--store", path).stdout

    filters = {
        "sort": "trending",
        "lang": "en",
        "min_sources": 2,
        "since": "2025-03-10",
        "until": "2025-04-01",
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]
    events = forest.events(**filters)
    assert events and json.loads(printed("events", *flags, "--json")) == [
        e.model_dump(mode="json") for e in events
    ]
    assert [row["id"] for row in rows_in(printed("stories", *flags, "--csv"))] == [
        story.id for story in forest.stories(**filters)
    ]
    assert forest.topics()[0].keywords[0] in printed("topics")
    story = forest.article("sample-001").story
    assert printed("show", story, "--until", "2025-03-04").count("─ 2025-") == 1
    page = printed("export", "trees", "--story", story, "--format", "html")
    assert page.startswith("<!doctype html>") and forest.article("sample-002").title in page


def test_corrections_made_in_python_come_out_as_labels(pipeline, sample, tmp_path):
    store = open_store(str(tmp_path / "news.db"), "default")
    feed(Engine(store, pipeline.models), sample[:20])
    store.close()
    with storyforest.open(tmp_path / "news.db") as forest:
        assert not list(forest.export("labels"))
        event = forest.article("sample-001").event
        made = forest.correct("split_event", event=event, articles=["sample-002"])
        with pytest.raises(storyforest.StoryForestError, match="title"):
            forest.correct("rename", id=event)
        story = forest.story(made.story)
        (tmp_path / "labels.jsonl").write_text("".join(forest.export("labels")), encoding="utf-8")
        headline = forest.article("sample-002").title
        (only,) = forest.export("labels", query=f'title:"{headline}"')
        assert json.loads(only)["id"] == "sample-002"
        assert story.edited and len(forest.stories()) > 1
    labels = {row.received.id: row for row in read_labelled(tmp_path / "labels.jsonl")}
    assert {id: (row.event, row.story) for id, row in labels.items()} == {
        id: (each.id, story.id) for each in story.events for id in each.articles
    }
    assert labels["sample-001"].event != labels["sample-002"].event
    assert labels["sample-001"].received.article.text == sample[0].body.article.text
