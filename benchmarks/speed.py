"""`ingest`, from its start to its exit, beside a reference that is timed loaded and warm."""

import os
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from timeit import repeat

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.streams import WIRE
from storyforest.analysis.lead import lead_of
from storyforest_models.encoder import load_encoder
from tests.commands import BIN
from tests.news import read_jsonl, write_jsonl

ARTICLES = 10_000


def against_the_bare_encoder():
    rows = read_jsonl(WIRE)[:ARTICLES]
    ingest = _ingest(rows, "standard")
    leads = [lead_of(row["title"], row["text"]) for row in rows]
    encoder = load_encoder()
    encoder.encode(leads[:256])
    start = perf_counter()
    encoder.encode(leads)
    bare = perf_counter() - start
    print(f"bare encoder {len(rows) / bare:.0f}/s: ingest has {bare / ingest:.2f} of its rate (aim: 0.70)")


def against_tf_idf():
    rows = read_jsonl(WIRE)
    ingest = _ingest(rows, "fast")
    texts = [f"{row['title']}\n{row['text']}" for row in rows]
    reference = median(repeat(lambda: TfidfVectorizer().fit_transform(texts), number=1, repeat=3))
    print(f"TfidfVectorizer {reference:.2f} s: ingest takes {ingest / reference:.1f} times that (aim: 12)")


def on_headlines():
    """To be read beside `fast`: dense news should cost no more an article than the wire."""
    _ingest(read_jsonl(WIRE.with_name("gnews.all.jsonl.gz")), "fast")


def _ingest(rows, profile):
    with TemporaryDirectory() as folder:
        file = write_jsonl(Path(folder, "news.jsonl"), rows)
        start = perf_counter()
        with subprocess.Popen(
            [BIN / "storyforest", "ingest", file, "--profile", profile], cwd=folder
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - start
        assert status == 0
        stored = Path(folder, "storyforest.db").stat().st_size
    print(
        f"{profile} ingest {seconds:.1f} s, {len(rows) / seconds:.0f}/s; "
        f"peak memory {usage.ru_maxrss / 2**20:.2f} GB; store {stored / len(rows) / 1024:.1f} KB an article"
    )
    return seconds
