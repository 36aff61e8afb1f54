import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from storyforest.analysis.lead import lead_of
from storyforest_models.encoder import load_encoder
from tests.commands import BIN
from tests.data import DATA
from tests.news import read_jsonl, write_jsonl

ARTICLES = 5000


def against_the_bare_encoder():
    """The encoder is timed loaded and warm, on all leads at once; `ingest`, from its start to its exit."""
    rows = read_jsonl(DATA / "streams" / "reuters.all.jsonl.gz")[:ARTICLES]
    with TemporaryDirectory() as folder:
        command = [BIN / "storyforest", "ingest", write_jsonl(Path(folder, "news.jsonl"), rows)]
        start = perf_counter()
        with subprocess.Popen(command, cwd=folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
        ingest = len(rows) / (perf_counter() - start)
        assert status == 0
        stored = Path(folder, "storyforest.db").stat().st_size
    leads = [lead_of(row["title"], row["text"]) for row in rows]
    encoder = load_encoder()
    encoder.encode(leads[:256])
    start = perf_counter()
    encoder.encode(leads)
    bare = len(rows) / (perf_counter() - start)
    print(f"bare encoder {bare:.0f}/s, ingest {ingest:.0f}/s: ratio {ingest / bare:.2f}")
    print(
        f"peak memory {usage.ru_maxrss / 2**20:.2f} GB; store {stored / len(rows) / 1024:.1f} KB an article"
    )
