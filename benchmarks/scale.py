"""The cluster step on Redis, with a small and a large window of the synthetic dense stream."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from storyforest.domain.messages import Analysed, parse_message
from storyforest.engine.engine import Engine
from storyforest.engine.models import load_models
from storyforest.engine.stores import open_store
from tests.services import redis_server

SMALL, LARGE = 1, 10  # Tellings of the wire, so that both timings are of the same articles.
TIMED = 4096
BATCH = 256


def at_two_sizes():
    from benchmarks.dense import dense_stream
    from benchmarks.streams import analysed_wire

    wire, models = analysed_wire(), load_models()
    with redis_server() as url:
        engines = {size: Engine(open_store(url, str(size)), models) for size in (SMALL, LARGE)}
        streams = {size: dense_stream(wire, models.background) for size in engines}
        resident = []
        for size, engine in engines.items():
            for start in range(0, size * len(wire), 1024):
                engine.apply(list(islice(streams[size], min(1024, size * len(wire) - start))))
                if size == LARGE and start in (len(wire) // 1024 * 1024, size * len(wire) // 1024 * 1024):
                    resident.append(_resident())
        seconds = dict.fromkeys(engines, 0.0)
        for _ in range(TIMED // BATCH):
            for size, engine in engines.items():  # By turns, so that both meet the same machine.
                batch, start = list(islice(streams[size], BATCH)), perf_counter()
                engine.apply(batch)
                seconds[size] += perf_counter() - start
        for size in engines:
            each = seconds[size] / TIMED * 1000
            print(f"synthetic, {size * len(wire):,} in the window: {each:.2f} ms an article")
        print(f"ratio {seconds[LARGE] / seconds[SMALL]:.2f} (aim: 1.3, with a million)")
        grown = (resident[1] - resident[0]) / ((LARGE - 1) * len(wire))
        print(f"between the two, the owner grows by {grown / 1000:.1f} kB an article (aim: 6)")
        lines = "".join(message.model_dump_json() + "\n" for message in islice(streams[LARGE], BATCH))
        start = perf_counter()
        command = [sys.executable, "-m", "benchmarks.scale", url, str(LARGE)]
        subprocess.run(command, input=lines.encode(), check=True)
        print(f"a new owner starts, commits a batch and exits in {perf_counter() - start:.1f} s (aim: 30)")


def in_a_large_event():
    """Invented reports of one happening, each from another publisher, in a commit of its own."""
    from benchmarks.streams import PIPELINES
    from tests.big_event import reports
    from tests.news import analyse, feed

    pipeline, sizes, timed = PIPELINES["fast"], (5, 50, 5000), 25
    rows = [row | {"source": row["id"]} for row in reports(max(sizes) + timed)]
    messages = [_without_passages(it) for it in analyse(pipeline, rows)]
    always = replace(pipeline.models, same_event=lambda features, *_: np.ones(len(features)))
    engines = {size: Engine(open_store(":memory:", "default"), always) for size in sizes}
    for size, engine in engines.items():
        feed(engine, messages[:size])
    seconds = {size: [] for size in sizes}
    for turn in range(timed):
        for size, engine in engines.items():
            start = perf_counter()
            engine.apply([messages[size + turn]])
            seconds[size].append(perf_counter() - start)
    for size in sizes:
        print(f"an event of {size:,} or a few more: {median(seconds[size]) * 1000:.1f} ms an article")


def _without_passages(message):
    """So that none is taken for a reprint."""
    return Analysed.of(message.body, message.body.analysis.model_copy(update={"passages": []}))


def _resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _take_over(url, forest):
    engine = Engine(open_store(url, forest), load_models())
    batch, before = list(map(parse_message, sys.stdin.buffer)), _resident()
    engine.claim()
    engine.apply(batch)
    held = engine.transact(lambda clusterer: len(clusterer.window))
    print(
        f"a new owner holds {held:,} articles in {(_resident() - before) / held / 1000:.1f} kB each (aim: 6)"
    )


if __name__ == "__main__":
    _take_over(*sys.argv[1:])
