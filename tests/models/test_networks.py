"""Every way of running an encoder gives what `transformers` gives."""

import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file

from storyforest_models.encoder import DEFAULT_ENCODER
from storyforest_models.encoder.bert import Bert
from storyforest_models.encoder.int8_bert import Int8Bert
from storyforest_models.encoder.networks import AnyNetwork, load_network, read_config
from storyforest_models.encoder.onnx_bert import OnnxBert
from storyforest_models.encoder.transformer import TransformerEncoder

SIZES = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def saved(folder, kind, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, intermediate_size=32, **SIZES, **settings)
    model = transformers.AutoModel.from_config(config)
    for parameter in model.parameters():  # Biases start at zero, which would hide one that is left out.
        torch.nn.init.normal_(parameter, std=0.5)
    model.save_pretrained(folder)
    return read_config(folder)


@pytest.mark.parametrize("runner", [Bert, OnnxBert])
@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
def test_each_layers_states_are_those_of_transformers(tmp_path, monkeypatch, kind, runner):
    monkeypatch.setattr("storyforest_models.encoder.onnx_bert.TOKENS_BEFORE_START", 0)
    config = saved(tmp_path, kind)
    mask = torch.arange(9) < torch.tensor([9, 4, 2])[:, None]
    tokens = torch.randint(5, 50, mask.shape).masked_fill(~mask, config["pad_token_id"])
    with torch.inference_mode():
        expected = AnyNetwork(tmp_path, "cpu", torch.float32)(tokens, mask)
        found = runner(load_file(tmp_path / "model.safetensors"), config, "cpu", torch.float32)(tokens, mask)
    for ours, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close(ours[mask], theirs[mask], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("settings", "precision", "runner"),
    [
        ({}, torch.float32, OnnxBert),
        ({}, torch.bfloat16, Bert),
        ({"hidden_act": "relu"}, torch.float32, AnyNetwork),
    ],
)
def test_the_runner_fits_the_architecture_and_the_precision(tmp_path, settings, precision, runner):
    saved(tmp_path, "bert", **settings)
    network = load_network(tmp_path, "cpu", precision)
    assert type(network) is runner
    with torch.inference_mode():
        assert network(torch.tensor([[2, 7, 3]]), torch.ones(1, 3, dtype=torch.bool))[-1].dtype == precision


@pytest.mark.parametrize(
    ("has_vnni", "may_round", "runner"),
    [(True, True, Int8Bert), (True, False, OnnxBert), (False, True, OnnxBert)],
)
def test_only_a_measured_encoder_is_rounded_and_only_where_that_is_quick(
    tmp_path, monkeypatch, has_vnni, may_round, runner
):
    monkeypatch.setattr("torch.cpu._is_vnni_supported", lambda: has_vnni)
    saved(tmp_path, "bert")
    assert type(load_network(tmp_path, "cpu", torch.float32, may_round=may_round)) is runner


@pytest.mark.encoder
def test_in_int8_the_default_encoders_vectors_are_close_and_do_not_depend_on_the_batch(monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    texts = [
        "Two hurt in a fire.",
        "青川县发生地震，两人受伤。",
        "The dam at Voss burst on Monday, police said.",
    ]
    encoders = {}
    for has_vnni in (False, True):
        monkeypatch.setattr("torch.cpu._is_vnni_supported", lambda answer=has_vnni: answer)
        encoders[has_vnni] = TransformerEncoder(DEFAULT_ENCODER, "cpu")
    exact, rounded = (encoders[has_vnni].encode(texts).astype(float) for has_vnni in (False, True))
    assert (exact != rounded).any()
    assert (exact * rounded).sum(1).min() > 0.997
    assert (rounded == [encoders[True].encode([text])[0] for text in texts]).all()


def test_an_encoder_whose_file_has_other_names_for_its_sizes_is_read(tmp_path, tiny_encoder_folder):
    config = transformers.DistilBertConfig(vocab_size=200, dim=16, n_layers=1, n_heads=2, hidden_dim=32)
    transformers.DistilBertModel(config).save_pretrained(tmp_path)
    shutil.copy(tiny_encoder_folder / "tokenizer.json", tmp_path)
    assert TransformerEncoder(str(tmp_path), "cpu").encode(["two men hurt", "fire"]).shape == (2, 16)
