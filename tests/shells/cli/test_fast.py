"""The fast profile, which must work where the encoder and torch are not to be had."""

import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import pytest

import storyforest as library
from tests.commands import BIN, command, exported, invoke, storyforest
from tests.news import DAM, DAM_AGAIN, SAMPLE, VOTE, read_jsonl, write_jsonl
from tests.serving import wait_for

FAST = ("--profile", "fast")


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


def test_reanalysis_gives_a_fast_forest_its_summaries_and_takes_them_away(encoder, tmp_path):
    store = tmp_path / "news.db"
    with library.open(store, profile="fast") as forest:
        forest.add([DAM, DAM_AGAIN, VOTE])
    for profile in ("standard", "fast"):
        invoke("reanalyse", "--store", store, "--profile", profile)
        invoke("check", "--store", store)
        events = [event for tree in exported("trees", store) for event in tree["events"]]
        assert sorted(event["articles"] for event in events) == [["dam", "dam-again"], ["vote"]]
        assert {bool(event["summary"]) for event in events} == {profile == "standard"}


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
