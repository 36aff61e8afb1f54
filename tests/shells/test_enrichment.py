"""Comparisons, summaries and facts, as commands, routes and workers give them."""

import json

import httpx

from storyforest.domain.messages import parse_message
from storyforest.engine.engine import Engine
from storyforest.views.reader import Reader
from storyforest_workers.enrich import EnrichStep
from storyforest_workers.step import Incoming
from tests.commands import invoke
from tests.news import DAM, DAM_AGAIN, NOW, TALKS, VOTE, analyse, write_jsonl
from tests.serving import serving, wait_for


def test_the_commands_compare_a_file_with_a_stored_article_and_show_summaries(deep, tmp_path):
    invoke("ingest", write_jsonl(tmp_path / "a.jsonl", [DAM, TALKS]), "--profile", "deep", cwd=tmp_path)
    (tmp_path / "b.txt").write_text(f"{DAM_AGAIN['title']}\n\n{DAM_AGAIN['text']}")
    shown = invoke("compare", "dam", "b.txt", cwd=tmp_path).stdout
    assert "same event" in shown.lower() and "Teller" in shown
    assert "several" in invoke("compare", "dam", "a.jsonl", cwd=tmp_path, status=1).stderr
    assert "no article 'lost'" in invoke("compare", "dam", "lost", cwd=tmp_path, status=1).stderr
    story = invoke("stories", "--fact", "Bergen Norway", cwd=tmp_path).stdout
    (id,) = [word for word in story.split() if word.startswith("story-")]
    assert "opened the fishing talks" in invoke("show", id, "--summaries", cwd=tmp_path).stdout


def test_the_server_compares_and_enriches_after_it_has_answered(location, deep):
    with (
        serving(location, forest="deep served", pipeline=deep) as address,
        httpx.Client(base_url=f"{address}/v1", timeout=60) as api,
    ):
        api.post("/articles", json=[DAM, TALKS]).raise_for_status()
        (found,) = wait_for(lambda: api.get("/stories", params={"fact": "Bergen"}).json()["items"])
        story = api.get(f"/stories/{found['id']}").json()
        assert story["facts"][0]["sentence"]["article"] == story["events"][0]["summary"][0]["article"]
        same = api.post("/compare", json={"a": "dam", "b": DAM_AGAIN}).json()
        other = api.post("/compare", json={"a": VOTE, "b": "dam"}).json()
        assert (same["verdict"], other["verdict"]) == ("same", "different")
        assert same["agree"] and other["differ"]
        assert api.post("/compare", json={"a": "dam", "b": "lost"}).status_code == 404
        assert api.post("/compare", json={"a": "dam", "b": {}}).status_code == 422


def test_the_worker_only_reads_and_answers_once_however_often_it_is_told(store, pipeline):
    engine, sent = Engine(store, pipeline.models), []
    engine.apply(analyse(pipeline, [DAM, VOTE]))
    values = [*store.changes(0, 100), json.dumps({"seq": "?"}).encode()]
    batch = [Incoming("updates", 0, offset, NOW, value) for offset, value in enumerate(values)]
    step, head = EnrichStep(store, pipeline, "analysed", sent.extend), store.head()
    first, second = step.handle(batch), step.handle(batch)
    assert (first.given, second.given, len(first.rejected), store.head()) == (2, 0, 1, head)
    engine.enrich([parse_message(each.value) for each in sent])
    assert all(event.summary for tree in Reader(store).all_trees() for event in tree.events)
