"""The shipped models of the standard profile, on real news."""

import json

import pytest

from storyforest.engine.engine import Engine
from storyforest.training.evaluation import score_stream
from storyforest.training.labelled import read_labelled
from storyforest.views.reader import Reader
from tests.commands import invoke
from tests.news import feed

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("name", "level", "bar"), [("gva", "event", 0.89), ("allsides", "event", 0.92), ("ntrex", "event", 0.97)]
)
def test_the_shipped_models_reach_their_bars_on_real_news(store, pipeline, data, name, level, bar):
    stream = read_labelled(data / "labelled" / f"{name}.dev.jsonl.gz")
    feed(Engine(store, pipeline.models), pipeline.analyse([row.received for row in stream]))
    assert score_stream(stream, Reader(store).all_articles())[level]["f1"] >= bar


def test_a_tagger_is_scored_from_the_command_line(encoder, data):
    scores = json.loads(
        invoke("evaluate", "triggers", data / "triggers" / "cec.dev.jsonl.gz", "--json").stdout
    )
    assert scores["untyped_f1"] >= 0.79 and scores["f1"] > 0.596  # A lexicon's score.
