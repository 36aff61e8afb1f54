import json

import numpy as np
import pytest

from storyforest.training import clustering, variants
from storyforest.training.labelled import b_cubed
from storyforest_models import ModelError, reader
from storyforest_models.svm import Svm, recipe
from tests.commands import invoke
from tests.data import ROOT
from tests.news import SAMPLE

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


@pytest.fixture(scope="module")
def short_recipe(pipeline):
    """The recipe with fewer lessons and steps. Each model reads the same news, so a reading is kept."""
    shipped, readings = pipeline.analyser.reader, {}
    read_anew = shipped.read

    def read(texts, langs):
        asked = list(zip(texts, langs, strict=True))
        if new := [pair for pair in dict.fromkeys(asked) if pair not in readings]:
            readings.update(zip(new, read_anew(*map(list, zip(*new, strict=True))), strict=True))
        return [readings[pair] for pair in asked]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shipped, "read", read)
        patch.setattr(reader, "load_reader", lambda *_: shipped)
        patch.setattr(clustering, "load_encoder", lambda *_: shipped)
        patch.setattr(recipe, "MIN_STEPS", 300)
        for name in ("HANDFULS", "HEADED_HANDFULS", "LOOK_ALIKE_HANDFULS", "NAME_FEEDS"):
            patch.setattr(variants, name, getattr(variants, name) // 6)
        yield


@pytest.mark.long
def test_models_trained_on_a_users_labels_cluster_other_news(short_recipe, tmp_path):
    for model in ("background", "same-event", "same-story"):
        invoke("train", model, INVENTED, "--models", tmp_path)
    assert len(list(tmp_path.glob("*/weights.safetensors"))) == 3
    scores = json.loads(invoke("evaluate", "stream", SAMPLE, "--models", tmp_path, "--json").stdout)
    assert scores["f1"] == scores["event"]["f1"] > 0.8 and scores["story"]["f1"] > 0.8


def test_the_fast_profiles_models_can_be_trained_on_a_users_news(short_recipe, tmp_path):
    options = ("--profile", "fast", "--models", tmp_path)
    for model in ("lexicon", "background", "same-event", "same-story"):
        invoke("train", model, INVENTED, *options)
    assert len(list(tmp_path.glob("fast/*/weights.safetensors"))) == 4
    assert json.loads(invoke("evaluate", "stream", SAMPLE, *options, "--json").stdout)["event"]["f1"] > 0.75
