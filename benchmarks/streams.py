"""The labelled streams, each analysed once however many benchmarks use it."""

from functools import cache

from storyforest.engine.engine import Engine
from storyforest.pipeline import BATCH_SIZE, Pipeline
from storyforest.query.reader import Reader
from storyforest.store import open_store
from storyforest.training.evaluation import score_stream
from storyforest.training.labelled import read_labelled
from tests.data import DATA
from tests.news import feed

PIPELINE = Pipeline()


def dev_file(name):
    return DATA / "labelled" / f"{name}.dev.jsonl.gz"


@cache
def labelled(name):
    return read_labelled(dev_file(name))


@cache
def analysed(name):
    return in_order(PIPELINE.analyse([row.received for row in labelled(name)]))


def in_order(messages):
    return sorted(messages, key=lambda message: (message.body.time, message.id))


def clustered(messages, batch_size=BATCH_SIZE):
    store = open_store(":memory:", "default")
    feed(Engine(store, PIPELINE.models), messages, batch_size)
    return store


def f1(name, store):
    scores = score_stream(labelled(name), Reader(store).all_articles())
    return ", ".join(
        f"{level} F1 {scores[level]['f1']:.3f}" for level in ("event", "story") if level in scores
    )
