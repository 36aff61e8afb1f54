"""The fast profile, which must work where the encoder and torch are not to be had."""

import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import storyforest as library
from storyforest.training.evaluation import evaluate_stream
from storyforest.training.labelled import read_labelled
from tests.commands import BIN, exported, storyforest
from tests.data import ROOT
from tests.news import DAM, DAM_AGAIN, SAMPLE, VOTE, analyse, read_jsonl, write_jsonl
from tests.store.maintenance.helpers import command
from tests.workers.processes import wait_for

FAST = ("--profile", "fast")
INVENTED = ROOT / "recipes" / "invented-news.jsonl"


def test_it_ingests_checks_and_compares_without_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    done = storyforest("ingest", SAMPLE, *FAST, "--batch-size", 16, **options)
    assert done.stdout == "80 new, 0 known, 0 rejected\n"
    storyforest("check", **options)
    compared = storyforest("compare", "sample-001", "sample-002", *FAST, "--json", **options)
    assert json.loads(compared.stdout)["verdict"] == "same"
    dam = write_jsonl(tmp_path / "dam.jsonl", [DAM])
    refused = storyforest("ingest", dam, "--profile", "standard", cwd=tmp_path, status=1)
    assert "--profile fast" in refused.stderr


def test_reanalysis_gives_a_fast_forest_its_summaries_and_takes_them_away(pipeline, tmp_path):
    store = tmp_path / "news.db"
    with library.open(store, profile="fast") as forest:
        forest.add([DAM, DAM_AGAIN, VOTE])
    for profile in ("standard", "fast"):
        storyforest("reanalyse", "--store", store, "--profile", profile)
        storyforest("check", "--store", store)
        events = [event for tree in exported("trees", store) for event in tree["events"]]
        assert sorted(event["articles"] for event in events) == [["dam", "dam-again"], ["vote"]]
        assert {bool(event["summary"]) for event in events} == {profile == "standard"}


def test_the_lexicon_says_what_happened_in_both_languages(fast):
    quake = {
        "title": "四川发生5.6级地震",
        "text": "3月5日，四川发生地震，3人受伤。",
        "published_at": "2024-03-05",
    }
    shooting = quake | {
        "title": "Man shot in Chicago",
        "text": "A man was shot in Chicago on Monday, police said.",
    }
    accounts = [message.body.analysis.account for message in analyse(fast, [quake, shooting])]
    assert [(it.category, it.trigger, it.place, str(it.date)) for it in accounts] == [
        ("earthquake", "地震", "四川", "2024-03-05"),
        ("attack", "shot", "Chicago", "2024-03-04"),
    ]


def test_a_reading_does_not_depend_on_its_batch(fast):
    rows = [
        *read_jsonl(SAMPLE),
        {"title": "???"},
        {"title": "字"},
        {"text": "x" * 5000},
        {"title": "Ёж уснул"},
    ]
    together = [message.body.analysis for message in analyse(fast, rows)]
    assert together == [analyse(fast, [row])[0].body.analysis for row in rows]
    assert all(np.isfinite(np.frombuffer(it.vector, "<f2")).all() for it in together)


def test_its_analysing_process_has_ended_when_ingest_returns(tmp_path):
    done = command("ingest", SAMPLE, *FAST, "--batch-size", 16, "--store", tmp_path / "news.db")
    assert done == "80 new, 0 known, 0 rejected\n"
    assert not multiprocessing.active_children()


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_its_analysing_process_ends_when_ingest_is_killed(tmp_path):
    rows = [row | {"id": f"{row['id']} {copy}"} for copy in range(50) for row in read_jsonl(SAMPLE)]
    ingest = [BIN / "storyforest", "ingest", write_jsonl(tmp_path / "news.jsonl", rows), *FAST]
    with subprocess.Popen(ingest, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wait_for(lambda: len(children.read_text().split()) > 1, seconds=60)
        process.kill()
        assert process.communicate(timeout=60)[0] == b""  # It returns when no child holds the pipes.


def test_its_models_can_be_trained_on_a_users_news(pipeline, tmp_path):
    for model in ("lexicon", "background", "same-event", "same-story"):
        storyforest("train", model, INVENTED, *FAST, "--models", tmp_path)
    assert len(list(tmp_path.glob("fast/*/weights.safetensors"))) == 4
    scores = json.loads(
        storyforest("evaluate", "stream", SAMPLE, *FAST, "--models", tmp_path, "--json").stdout
    )
    assert scores["event"]["f1"] > 0.75


@pytest.mark.parametrize(("name", "bar"), [("gva", 0.90), ("allsides", 0.92), ("dtels", 0.86)])
def test_its_shipped_models_reach_their_bars_on_real_news(fast, data, name, bar):
    stream = read_labelled(data / "labelled" / f"{name}.dev.jsonl.gz")
    assert evaluate_stream(stream, fast, 256, lambda _: None)["event"]["f1"] >= bar
