"""The analyse step on one GPU. Most of it is Python, so it takes several processes to keep a card busy."""

import os
from multiprocessing import get_context
from time import time

import numpy as np

from benchmarks.streams import WIRE
from storyforest.engine.pipeline import Pipeline
from tests.news import analyse, read_jsonl

ARTICLES = 4096  # For each process.
COMPARED = 256


def analysers_on_one_card(device="cuda"):
    rows = read_jsonl(WIRE)[:ARTICLES]
    theirs, ours = (
        [it.body.analysis for it in analyse(Pipeline(device=each), rows[:COMPARED])]
        for each in (device, "cpu")
    )
    cosines = [_vector(one) @ _vector(other) for one, other in zip(theirs, ours, strict=True)]
    agreeing = np.mean([one.facts == other.facts for one, other in zip(theirs, ours, strict=True)])
    print(f"against the CPU: least cosine {min(cosines):.4f}; the same facts in {agreeing:.1%} of articles")

    context, cores = get_context("spawn"), os.cpu_count()
    for count in sorted({1, max(cores // 2, 1), cores}):
        with context.Manager() as manager, context.Pool(count) as pool:
            spans = pool.starmap(_analyse, [(rows, device, manager.Barrier(count))] * count, chunksize=1)
        starts, ends = zip(*spans, strict=True)
        rate = count * len(rows) / (max(ends) - min(starts))
        print(f"{count} processes: {rate:.0f} articles a second (aim: 5,000)")


def _analyse(rows, device, barrier):
    os.environ["OMP_NUM_THREADS"] = "1"
    pipeline = Pipeline(device=device)
    analyse(pipeline, rows[:COMPARED])
    barrier.wait()
    start = time()
    analyse(pipeline, rows)
    return start, time()


def _vector(analysis):
    return np.frombuffer(analysis.vector, "<f2").astype(float)
