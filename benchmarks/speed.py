"""`ingest`, from its start to its exit, beside a reference that is timed loaded and warm."""

import gc
import os
import subprocess
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from timeit import repeat
from unittest.mock import patch

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.streams import PIPELINES, WIRE
from storyforest.analysis.lead import lead_of
from storyforest.engine.stores import open_store
from storyforest_models.encoder import load_encoder
from tests.commands import BIN
from tests.news import analyse, read_jsonl, write_jsonl

ARTICLES = 8000
CLUSTER_BATCH = 2048


def against_the_bare_encoder():
    rows = read_jsonl(WIRE)[:ARTICLES]
    ingest = _ingest(rows, "standard")
    leads = [lead_of(row["title"], row["text"]) for row in rows]
    encoder = _bare_torch_encoder()
    encoder.encode(leads[:256])
    start = perf_counter()
    encoder.encode(leads)
    bare = perf_counter() - start
    print(f"bare encoder {len(rows) / bare:.0f}/s: ingest has {bare / ingest:.2f} of its rate (aim: 0.85)")


def against_tf_idf():
    rows = read_jsonl(WIRE)
    ingest = _ingest(rows, "fast")
    reference = _tf_idf_seconds(rows)
    print(f"TfidfVectorizer {reference:.2f} s: ingest takes {ingest / reference:.1f} times that (aim: 8)")


def cluster_step_on_headlines():
    """The aim is the rate of `fast`: an eighth of TfidfVectorizer's on the wire."""
    pipeline, rows = PIPELINES["fast"], read_jsonl(WIRE.with_name("gnews.all.jsonl.gz"))
    gc.set_threshold(50_000)  # As the commands do.
    seconds = 0.0
    with TemporaryDirectory() as folder, closing(open_store(f"{folder}/store.db", "default")) as store:
        engine = pipeline.engine(store)
        for first in range(0, len(rows), CLUSTER_BATCH):
            messages = analyse(pipeline, rows[first : first + CLUSTER_BATCH])
            start = process_time()
            engine.apply(messages)
            seconds += process_time() - start
    wire = read_jsonl(WIRE)
    rate, aim = len(rows) / seconds, len(wire) / _tf_idf_seconds(wire) / 8
    print(f"the cluster step takes {rate:.0f} headlines a CPU-second: {rate / aim:.2f} of the aim, {aim:.0f}")


def runtimes():
    """The encoder alone on 160 leads, by turns, in the precision that this CPU is given."""
    import torch

    from storyforest_models.encoder import networks

    leads = [lead_of(row["title"], row["text"]) for row in read_jsonl(WIRE)[:160]]
    encoders = {"transformers": _bare_torch_encoder(), "as shipped": load_encoder(device="cpu")}
    with patch("storyforest_models.encoder.transformer.SOUND_IN_INT8", ()):
        encoders["without int8"] = load_encoder(device="cpu")
        with patch.object(networks, "OnnxBert", networks.Bert):
            encoders |= {name: load_encoder(device="cpu") for name in ("torch", "torch.compile")}
    network = encoders["torch.compile"]._network
    network._encode = torch.compile(network._encode, dynamic=True)
    seconds = {name: [] for name in encoders}
    for _ in range(4):  # ONNX Runtime starts in the first or the second, which the median leaves out.
        for name, encoder in encoders.items():
            start = process_time()
            encoder.encode(leads)
            seconds[name].append(process_time() - start)
    for name, (first, *rest) in seconds.items():
        ratio = median(seconds["transformers"][1:]) / median(rest)
        print(f"{name}: {ratio:.2f} of the rate of transformers; the first call takes {first:.1f} CPU-s")


def _bare_torch_encoder():
    with patch("storyforest_models.encoder.networks.is_plain_bert", return_value=False):
        return load_encoder(device="cpu")


def _tf_idf_seconds(rows):
    texts = [f"{row['title']}\n{row['text']}" for row in rows]
    return median(repeat(lambda: TfidfVectorizer().fit_transform(texts), number=1, repeat=3))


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
