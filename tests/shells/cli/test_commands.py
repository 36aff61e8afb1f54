import gzip
import json
import os
import subprocess
import sys

import jsonschema
import pytest

from tests.commands import BIN, exported, invoke, storyforest
from tests.data import ROOT
from tests.news import DAM, SAMPLE, VOTE, read_jsonl, write_jsonl
from tests.services import free_port

HOSTILE = {
    "id": "odd/1",
    "title": "[bold red]Zebra[/] \x1b[2J escapes [/nope] zoo",
    "published_at": "2020-01-01",
}


@pytest.fixture(scope="module")
def ingested(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ingested")
    (folder / "sample.jsonl.gz").write_bytes(gzip.compress(SAMPLE.read_bytes()))
    lines = [
        json.dumps(HOSTILE),
        "",
        "{oops",
        json.dumps(VOTE | {"forest": "desk", "published_at": "2099-01-01"}),
    ]
    done = storyforest("ingest", "sample.jsonl.gz", "-", input="\n".join(lines), cwd=folder)
    return folder / "storyforest.db", done


def test_ingest_counts_and_reports_a_bad_line_by_its_number(ingested):
    _, done = ingested
    assert done.stdout == "82 new, 0 known, 1 rejected\n"
    assert "stdin:3: rejected: not JSON" in done.stderr and "stdin:4: warning" in done.stderr


def test_known_articles_need_no_encoder(ingested):
    done = invoke("ingest", SAMPLE, "--store", ingested[0], "--encoder", ingested[0].parent, "--json")
    assert json.loads(done.stdout) == {"new": 0, "known": 80, "updated": 0, "withdrawn": 0, "rejected": 0}


def test_the_exports_have_the_promised_fields_and_agree(ingested):
    articles, trees = exported("articles", ingested[0]), exported("trees", ingested[0])
    given, first = read_jsonl(SAMPLE)[0], articles[1]
    assert first == {name: given[name] for name in ("id", "title", "published_at", "source", "lang")} | {
        "publisher": given["source"],
        "url": None,
        "event": first["event"],
        "story": first["story"],
        "duplicate_of": None,
        "undated": False,
        "frame": first["frame"],
        "metadata": {"invented": True},
    }
    assert {"id", "parent", "title", "started_at", "articles", "source_count"} <= set(trees[0]["events"][0])
    in_trees = {
        (id, event["id"], tree["id"])
        for tree in trees
        for event in tree["events"]
        for id in event["articles"]
    }
    assert in_trees == {(article["id"], article["event"], article["story"]) for article in articles}
    assert [article["id"] for article in exported("articles", ingested[0], "--forest", "desk")] == ["vote"]


@pytest.mark.parametrize(("query", "events"), [("Harrowmere dams", 8), ("云岚", 7)])
def test_a_story_is_found_and_drawn_with_branches(ingested, query, events):
    environment = {"STORYFOREST_STORE": str(ingested[0])}
    (story,) = json.loads(
        invoke("stories", query, "--json", "--sort", "size", "--limit", 1, env=environment).stdout
    )
    assert story["title"] in invoke("stories", query, env=environment).stdout
    drawn = invoke("show", story["id"], env=environment).stdout
    assert drawn.count("─ 2025-") == story["event_count"] == events and "├─" in drawn


def test_show_says_why(ingested):
    article = json.loads(invoke("show", "sample-002", "--json", "--store", ingested[0]).stdout)
    assert article["matches"][0]["article"] == "sample-001" and article["matches"][0]["score"] > 0.5
    assert "Harrowmere" in invoke("show", "sample-002", "--store", ingested[0]).stdout
    assert "first event of its story" in invoke("show", article["event"], "--store", ingested[0]).stdout


def test_frames_are_shown_exported_and_filtered_on(ingested):
    articles = {each["id"]: each for each in exported("articles", ingested[0])}
    article = articles["sample-001"]
    assert article["frame"]["dead"]["count"] == 9 and article["frame"]["date"] == "2025-03-04"
    assert "When: 2025-03-04" in invoke("show", article["event"], "--store", ingested[0]).stdout
    assert "9 dead" in invoke("show", article["story"], "--store", ingested[0]).stdout

    def found(*filters):
        return [
            story["id"]
            for story in json.loads(invoke("stories", *filters, "--json", "--store", ingested[0]).stdout)
        ]

    assert found("--place", "eldwick") == found("--entity", "Calder Vale") == [article["story"]]
    assert found("云岚", "--category", "earthquake") and not found("云岚", "--category", "election")


def test_analyse_gives_spans_of_the_fields_as_they_were_sent(tmp_path, encoder):
    rows = [
        DAM | {"title": "  HARROW VALLEY DAM FAILS", "text": "\n " + (DAM["text"] + " ") * 8},
        {
            "id": "zh",
            "title": "青川县发生地震",
            "text": "青川县发生地震\n昨天，青川县发生５．６级地震，3人受伤。",
        },
        {"id": "bare", "text": "🙂 " + VOTE["text"]},
    ]
    path = write_jsonl(tmp_path / "news.jsonl", rows)
    reach = {}
    for options in ((), ("--whole", "--tagger", "etegan")):
        lines = [
            json.loads(line) for line in invoke("analyse", path, *options, cwd=tmp_path).stdout.splitlines()
        ]
        assert [(line["id"], line["lang"]) for line in lines] == [("dam", "en"), ("zh", "zh"), ("bare", "en")]
        for row, line in zip(rows, lines, strict=True):
            assert line["keywords"] and line["triggers"] and line["entities"]
            for span in line["triggers"] + line["entities"]:
                assert row[span["field"]][span["start"] : span["end"]] == span["text"] and span["type"]
        reach[bool(options)] = max(span["end"] for span in lines[0]["entities"])
    assert reach[False] < 800 < 1500 < reach[True]
    assert [file.name for file in tmp_path.iterdir()] == ["news.jsonl"]


def test_text_stays_text_in_a_terminal(ingested):
    article = exported("articles", ingested[0])[0]
    for command in (["stories", "zebra"], *(["show", article[name]] for name in ("id", "event", "story"))):
        printed = invoke(*command, "--store", ingested[0]).stdout
        assert "[bold red]Zebra[/]" in printed and "\x1b" not in printed


@pytest.mark.parametrize("arguments", [["--help"], ["stories", "dam"], ["show", "story-1"]])
def test_reading_does_not_import_torch(ingested, arguments):
    command = [sys.executable, "-X", "importtime", BIN / "storyforest", *arguments]
    imports = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=ingested[0].parent
    ).stderr
    assert " numpy\n" in imports and " torch\n" not in imports


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["stories"], "There is no store at storyforest.db"),
        (["ingest", "absent.jsonl"], "absent.jsonl cannot be read"),
        (["ingest", "table.csv"], "Its columns: rubric, words"),
        (["ingest", "dam.jsonl", "--store", "postgres://host"], "starts with redis://"),
        (["ingest", "dam.jsonl", "--models", "absent"], "does not exist"),
        (["evaluate", "triggers", "table.csv"], "table.csv:1: not JSON"),
        (["evaluate", "stream", "dam.jsonl"], "has an `event` or a `story` label"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, cause):
    write_jsonl(tmp_path / "dam.jsonl", [DAM])
    (tmp_path / "table.csv").write_text("rubric,words\na,b\n")
    assert cause in invoke(*arguments, status=1, cwd=tmp_path).stderr


def test_an_encoder_that_cannot_be_downloaded_comes_with_advice(tmp_path):
    nowhere = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    environment = os.environ | nowhere | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    done = storyforest("ingest", SAMPLE, status=1, cwd=tmp_path, env=environment)
    assert "cannot be downloaded" in done.stderr and "--encoder" in done.stderr


def test_the_published_schemas_are_current_and_fit_real_messages():
    schemas = json.loads(invoke("export", "schemas").stdout)
    for name, schema in schemas.items():
        path = ROOT / "docs" / "schemas" / f"{name}.json"
        assert json.loads(path.read_text()) == schema
    for article in (*read_jsonl(SAMPLE), {"id": 7, "title": "t", "published_at": 1709597700}):
        jsonschema.validate(article, schemas["article"])
