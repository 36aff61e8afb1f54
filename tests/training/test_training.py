import json

import numpy as np
import pytest

from storyforest.engine.engine import Engine
from storyforest.engine.pipeline import Pipeline
from storyforest.training.evaluation import score_stream
from storyforest.training.labelled import b_cubed, read_labelled
from storyforest.views.reader import Reader
from storyforest_models import ModelError
from storyforest_models.svm import Svm, recipe
from tests.commands import storyforest
from tests.data import ROOT
from tests.news import SAMPLE, feed

INVENTED = ROOT / "recipes" / "invented-news.jsonl"


def test_b_cubed_on_a_worked_example():
    assert b_cubed("aaab", "xxyy") == {"f1": 0.7059, "precision": 0.75, "recall": 0.6667}


def test_the_learned_kernels_find_a_ring_among_noise_and_survive_saving(tmp_path):
    points = np.random.default_rng(0).normal(size=(2500, 6))
    inside = (points[:, :2] ** 2).sum(1) < 1
    recipe.fit("abcdef", points[:2000], inside[:2000] * 1.0, np.ones(2000), np.eye(2)).save(tmp_path / "svm")
    svm = Svm.load(tmp_path / "svm", "abcdef")
    assert np.mean((svm.probability(points[2000:]) > 0.5) == inside[2000:]) > 0.95
    with pytest.raises(ModelError, match="other features"):
        Svm.load(tmp_path / "svm", "xyz")


def test_models_trained_on_a_users_labels_cluster_other_news(pipeline, tmp_path):
    for model in ("background", "same-event", "same-story"):
        storyforest("train", model, INVENTED, "--models", tmp_path)
    assert len(list(tmp_path.glob("*/weights.safetensors"))) == 3
    scores = json.loads(storyforest("evaluate", "stream", SAMPLE, "--models", tmp_path, "--json").stdout)
    assert scores["f1"] == scores["event"]["f1"] > 0.8 and scores["story"]["f1"] > 0.8


def test_the_fast_profile_keeps_dense_news_together(store, data):
    stream, fast = read_labelled(data / "labelled" / "gnews.dev.jsonl.gz"), Pipeline(profile="fast")
    crawl = [row for row in stream if row.block == stream[0].block]
    feed(Engine(store, fast.models), fast.analyse([row.received for row in crawl]))
    assert score_stream(crawl, Reader(store).all_articles())["f1"] >= 0.8


def test_a_tagger_is_scored_from_the_command_line(pipeline, data):
    scores = json.loads(
        storyforest("evaluate", "triggers", data / "triggers" / "cec.dev.jsonl.gz", "--json").stdout
    )
    assert scores["untyped_f1"] >= 0.79 and scores["f1"] > 0.596  # A lexicon's score.


@pytest.mark.parametrize(
    ("name", "level", "bar"), [("gva", "event", 0.89), ("allsides", "event", 0.92), ("ntrex", "event", 0.97)]
)
def test_the_shipped_models_reach_their_bars_on_real_news(store, pipeline, data, name, level, bar):
    stream = read_labelled(data / "labelled" / f"{name}.dev.jsonl.gz")
    feed(Engine(store, pipeline.models), pipeline.analyse([row.received for row in stream]))
    assert score_stream(stream, Reader(store).all_articles())[level]["f1"] >= bar
