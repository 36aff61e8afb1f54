"""Which files of an encoder are fetched, and how its vectors are pooled."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.errors import LocalEntryNotFoundError
from tokenizers import Tokenizer

from storyforest_models import ModelError
from storyforest_models.category import Categoriser
from storyforest_models.encoder import DEFAULT_ENCODER, load_encoder
from storyforest_models.weights import write_weights
from tests.deploy.tools import DEPLOY

PINNED = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
TEXTS = ["a fire", "storms flooded towns in the north", "北京发生地震"]
MODULES = [
    {"path": "", "type": "sentence_transformers.models.Transformer"},
    {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
]

pytestmark = pytest.mark.usefixtures("tiny_encoder")  # For its float32.


@pytest.fixture
def declaring(tiny_encoder_folder, tmp_path):
    def make(pooling):
        folder = shutil.copytree(tiny_encoder_folder, tmp_path / "model")
        (folder / "modules.json").write_text(json.dumps(MODULES))
        if pooling is not None:
            (folder / "1_Pooling").mkdir()
            (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
        return str(folder)

    return make


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub with an empty cache. It serves the files of its `folder`, and lists what it was `asked`."""

    def download(name, file, revision=None):
        download.asked.append((file, revision))
        source, target = download.folder / file, tmp_path / "cache" / (revision or "newest") / file
        if not source.exists():
            raise LocalEntryNotFoundError("The hub cannot be reached.")
        target.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(source, target)

    download.asked = []
    monkeypatch.setattr("storyforest_models.encoder.files.hf_hub_download", download)
    monkeypatch.setattr("storyforest_models.encoder.files.try_to_load_from_cache", lambda *_, **__: None)
    return download


def weighted_mean(states):
    return np.average(states, 0, np.arange(1, len(states) + 1))


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda it: it[0]),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, lambda it: it.mean(0)),
        ({"pooling_mode_max_tokens": True}, lambda it: it.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda it: it[-1]),
        ({"pooling_mode": "weightedmean"}, weighted_mean),
        (
            {"pooling_mode": ["cls", "mean_sqrt_len_tokens"]},
            lambda it: np.concatenate([it[0], it.sum(0) / len(it) ** 0.5]),
        ),
    ],
)
def test_a_model_is_read_with_the_pooling_that_it_declares(declaring, pooling, expected):
    folder = declaring(pooling)
    network = transformers.AutoModel.from_pretrained(folder).eval()
    tokenizer, encoder = Tokenizer.from_file(f"{folder}/tokenizer.json"), load_encoder(folder, "cpu")
    for text, vector in zip(TEXTS, encoder.encode(TEXTS), strict=True):
        with torch.no_grad():  # Alone, and so without padding.
            states = network(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0].numpy()
        np.testing.assert_allclose(vector, expected(states) / np.linalg.norm(expected(states)), atol=2e-3)


def test_the_first_token_keeps_the_fingerprint_of_the_weights(declaring, tiny_encoder):
    encoder = load_encoder(declaring({"pooling_mode_cls_token": True}), "cpu")
    assert encoder.fingerprint == tiny_encoder.fingerprint


def test_what_was_trained_on_first_tokens_refuses_mean_pooled_vectors(declaring, tiny_encoder, tmp_path):
    write_weights(tmp_path / "category" / "weights.safetensors", {}, {"encoder": tiny_encoder.fingerprint})
    pooled = load_encoder(declaring({"pooling_mode_mean_tokens": True}), "cpu")
    with pytest.raises(ModelError, match=f"in use is {tiny_encoder.fingerprint}-mean"):
        Categoriser.load(tmp_path, pooled.fingerprint)


@pytest.mark.parametrize(
    ("pooling", "words"),
    [(None, "lacks 1_Pooling/config.json"), ({"pooling_mode": "median"}, "median"), ([], "cannot be read")],
)
def test_a_declaration_that_cannot_be_followed_is_refused(declaring, pooling, words):
    with pytest.raises(ModelError, match=words):
        load_encoder(declaring(pooling), "cpu")


def test_the_default_encoder_is_fetched_at_its_pinned_revision(hub, tiny_encoder_folder, tmp_path):
    hub.folder = tiny_encoder_folder
    load_encoder(DEFAULT_ENCODER, "cpu")
    assert {revision for _, revision in hub.asked} == {PINNED}
    hub.folder = tmp_path
    with pytest.raises(ModelError, match=f"--revision {PINNED}"):
        load_encoder(DEFAULT_ENCODER, "cpu")
    assert PINNED in (DEPLOY / "Dockerfile").read_text()


def test_a_hub_models_pooling_is_fetched_and_never_guessed(hub, declaring, tiny_encoder_folder, tmp_path):
    hub.folder = tiny_encoder_folder
    with pytest.raises(ModelError, match=r"cannot be downloaded.*modules\.json"):
        load_encoder("someone/model", "cpu")
    declaring({"pooling_mode_mean_tokens": True})
    hub.folder = tmp_path / "model"
    assert load_encoder("someone/model", "cpu").fingerprint.endswith("-mean")


def test_the_default_encoders_fingerprint_is_the_released_one(pipeline):
    assert pipeline.analyser.reader.fingerprint == "ae6f20cc5dc43304"
