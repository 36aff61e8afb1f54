"""A machine that runs short ends a command with one clear line, and blames no input."""

import gzip
import multiprocessing
import resource
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from storyforest.engine import batches
from storyforest.engine.lanes import Lanes
from storyforest.engine.pipeline import Pipeline
from tests.commands import BIN, invoke
from tests.data import CASES
from tests.limits import limited
from tests.news import DAM, SAMPLE, VOTE, write_jsonl
from tests.stores import opened

LONG = [{"id": number, "title": f"Report {number}", "text": "word " * 150_000} for number in range(7)]


def ingest(*arguments, status=0):
    return invoke("ingest", *arguments, "--profile", "fast", status=status)


@pytest.mark.parametrize("name", ["news.jsonl", "news.jsonl.gz", "news.zip", "folder"])
def test_no_room_for_temporary_files(tmp_path, name):
    lines = write_jsonl(tmp_path / "news.jsonl", LONG).read_bytes()
    (tmp_path / "folder").mkdir()
    for packed in ("news.jsonl.gz", "folder/news.jsonl.gz"):
        (tmp_path / packed).write_bytes(gzip.compress(lines, 1))
    with zipfile.ZipFile(tmp_path / "news.zip", "w") as archive:
        archive.writestr("news.jsonl", lines)
    with limited(resource.RLIMIT_FSIZE, 1_000_000):
        (line,) = ingest(tmp_path / name, "--store", tmp_path / "news.db", status=1).stderr.splitlines()
    assert line.startswith("error: There is no room for temporary files") and "TMPDIR" in line
    assert not (tmp_path / "news.db").exists()


def test_nor_is_a_workbook_blamed():
    tempfile.gettempdir()
    with limited(resource.RLIMIT_FSIZE, 100):
        said = ingest(CASES / "workbook.xls", "--dry-run", status=1).stderr
    assert said.startswith("error: There is no room for temporary files")


def test_a_backup_to_a_full_disk_leaves_nothing(tmp_path):
    ingest(SAMPLE, "--store", store := tmp_path / "news.db")
    (shelf := tmp_path / "shelf").mkdir()
    with limited(resource.RLIMIT_FSIZE, 100_000):
        (line,) = invoke("backup", shelf / "monday.db", "--store", store, status=1).stderr.splitlines()
    assert "monday.db" in line and "may be full" in line and list(shelf.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_output_to_a_full_disk(tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", [DAM])
    with Path("/dev/full").open("w") as full:
        command = [BIN / "storyforest", "ingest", news, "--dry-run"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "error: The output cannot be written: No space left on device.\n",
    )


def test_output_that_is_closed(tmp_path):
    command = [BIN / "storyforest", "ingest", write_jsonl(tmp_path / "news.jsonl", [DAM]), "--dry-run"]
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *command], stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_killed_analysis_process(tmp_path, monkeypatch):
    submit, others = Lanes.submit, set(multiprocessing.active_children())

    def submit_and_kill(lanes, batch):
        outcomes = submit(lanes, batch)
        for lane in set(multiprocessing.active_children()) - others:
            lane.kill()
        return outcomes

    monkeypatch.setattr(Lanes, "submit", submit_and_kill)
    news = write_jsonl(tmp_path / "news.jsonl", [DAM, VOTE])
    (line,) = ingest(news, "--store", tmp_path / "news.db", "--batch-size", 1, status=1).stderr.splitlines()
    assert line.startswith("error: A process that analyses articles was killed")


def test_more_forests_than_files_can_be_open(tmp_path):
    news = write_jsonl(tmp_path / "news.jsonl", [DAM | {"forest": f"desk {number}"} for number in range(30)])
    ingest(write_jsonl(tmp_path / "one.jsonl", [VOTE]), "--store", tmp_path / "news.db")
    with limited(resource.RLIMIT_NOFILE, len(list(Path("/dev/fd").iterdir())) + 25):
        assert ingest(news, "--store", tmp_path / "news.db").stdout == "30 new, 0 known, 0 rejected\n"


@pytest.fixture
def batch_sizes(monkeypatch):
    """The number of articles in each batch that is analysed."""
    sizes, start = [], Pipeline.start_analysis
    monkeypatch.setattr(
        Pipeline, "start_analysis", lambda it, batch: sizes.append(len(batch)) or start(it, batch)
    )
    return sizes


def test_long_articles_make_short_batches(tmp_path, monkeypatch, batch_sizes):
    monkeypatch.setattr(batches, "MAX_BATCH_BYTES", 2_000_000)
    ingest(write_jsonl(tmp_path / "news.jsonl", LONG), "--store", store := tmp_path / "news.db")
    assert batch_sizes == [3, 3, 1]
    assert invoke("reanalyse", "--store", store).stdout == "7 reanalysed\n"
    assert max(batch_sizes) == 3 and sum(batch_sizes) == 14


def test_beside_another_process_the_commits_are_short(tmp_path, monkeypatch, batch_sizes):
    monkeypatch.setattr("storyforest.shells.cli.ingestion.BATCH_SIZE", 1)
    monkeypatch.setattr(Lanes, "in_processes", lambda _: Lanes.in_threads(Pipeline(profile="fast").analyser))
    news, store = write_jsonl(tmp_path / "news.jsonl", [DAM, VOTE]), tmp_path / "news.db"
    ingest(news, "--store", store)
    with opened(store) as served:
        served.head()
        ingest(news, "--store", store, "--forest", "other")
    assert batch_sizes == [2, 1, 1]
