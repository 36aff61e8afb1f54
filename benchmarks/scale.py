"""The cluster step on Redis, with a small and a large window of the synthetic dense stream."""

import gc
import os
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.dense import dense_stream
from storyforest.domain.messages import Analysed, parse_message
from storyforest.engine.engine import Engine
from storyforest.engine.models import load_models
from storyforest.engine.stores import open_store
from storyforest.store.tables import Tables
from tests.services import redis_server

# Sizes are in tellings of the wire, so that the timings at each are of the same articles.
LARGE = (10,)
TO_A_MILLION = (10, 24, 48)
TIMED = 4096
BATCH = 256
FILLING_BATCH = 2048


def at_two_sizes():
    with redis_server() as url:
        against_one_telling(url, LARGE)


def to_a_million():
    """It takes hours, and Redis needs 4 GB."""
    with redis_server() as url:
        against_one_telling(url, TO_A_MILLION)


def against_one_telling(url, sizes):
    """One forest grows through the sizes, and at each is timed beside a new one of the smallest size."""
    from benchmarks.streams import analysed_wire

    wire, models = analysed_wire(), load_models()
    gc.set_threshold(50_000)  # As the workers do.
    without_forest = _resident()
    large = _Growing(url, "large", wire, models)
    large.grow_to(len(wire))
    with_one_telling = _resident()
    for size in sizes:
        large.grow_to(size * len(wire))
        each = (_resident() - with_one_telling) / (large.articles - len(wire))
        print(f"synthetic, {large.articles:,} articles")
        print(f"the owner has grown by {each / 1000:.1f} kB for each (aim: 6)")
        print(f"it holds {(_resident() - without_forest) / 1e9:.2f} GB for the forest (aim: 4)")
        small = _Growing(url, f"small-{size}", wire, models)
        small.grow_to(len(wire))
        # By turns, so that both meet the same machine.
        turns = [(small.timed_batch(), large.timed_batch()) for _ in range(TIMED // BATCH)]
        few, many = np.sum(turns, 0) / TIMED * 1000
        print(
            f"{many:.2f} ms an article, and {few:.2f} with {len(wire):,}: {many / few:.2f} times (aim: 1.3)"
        )
        del small
        lines = "".join(message.model_dump_json() + "\n" for message in large.take(BATCH))
        command, start = [sys.executable, "-m", "benchmarks.scale", url, "large"], perf_counter()
        subprocess.run(command, input=lines.encode(), check=True)
        print(f"a new owner starts, commits a batch and exits in {perf_counter() - start:.1f} s (aim: 30)")
        large = _Growing(url, "large", wire, models)


class _Growing:
    """A forest, and the dense stream from where the forest has got to."""

    def __init__(self, url, forest, wire, models):
        self._engine = Engine(open_store(url, forest), models)
        self.articles = Tables(self._engine.store).state.articles
        self._stream = dense_stream(wire, models.background, self.articles)

    def take(self, count):
        self.articles += count
        return list(islice(self._stream, count))

    def grow_to(self, articles):
        while self.articles < articles:
            self._engine.apply(self.take(min(FILLING_BATCH, articles - self.articles)))

    def timed_batch(self):
        batch, start = self.take(BATCH), perf_counter()
        self._engine.apply(batch)
        return perf_counter() - start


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
