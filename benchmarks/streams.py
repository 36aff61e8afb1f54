"""The labelled streams, each analysed once however many benchmarks use it."""

from functools import cache

from storyforest.engine.engine import Engine
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.stores import open_store
from storyforest.training.evaluation import score_stream
from storyforest.training.labelled import read_labelled
from storyforest.views.reader import Reader
from tests.data import DATA
from tests.news import analyse, feed, read_jsonl

PIPELINE = Pipeline()
PIPELINES = {"standard": PIPELINE, "fast": Pipeline(profile="fast")}
WIRE = DATA / "streams" / "reuters.all.jsonl.gz"


def dev_file(name):
    return DATA / "labelled" / f"{name}.dev.jsonl.gz"


@cache
def labelled(name):
    return read_labelled(dev_file(name))


@cache
def analysed(name, profile="standard"):
    return in_order(PIPELINES[profile].analyse([row.received for row in labelled(name)]))


@cache
def analysed_wire(profile="standard"):
    return in_order(analyse(PIPELINES[profile], read_jsonl(WIRE)))


def in_order(messages):
    return sorted(messages, key=lambda message: (message.body.time, message.id))


def clustered(messages, batch_size=BATCH_SIZE, profile="standard"):
    store = open_store(":memory:", "default")
    feed(Engine(store, PIPELINES[profile].models), messages, batch_size)
    return store


def f1(name, store):
    scores = score_stream(labelled(name), Reader(store).all_articles())
    return ", ".join(
        f"{level} F1 {scores[level]['f1']:.3f}" for level in ("event", "story") if level in scores
    )
