"""The encoder's pass as the heads see it."""

import numpy as np
import pytest
import torch

from storyforest_models.encoder.transformer import MAX_CHARACTERS
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.layers import Projection
from storyforest_models.tagging.passage import read_passage
from storyforest_models.tagging.sentences import cut_windows, sentence_ends

TEXTS = ["a fire", "", "北京发生地震", "storms flooded towns " * 20, "two hurt", "ok"]


def test_the_pass_with_states_gives_the_same_vectors(tiny_encoder):
    encoded = dict(tiny_encoder.encode_tokens(TEXTS))
    assert np.array_equal([encoded[row].vector for row in range(len(TEXTS))], tiny_encoder.encode(TEXTS))
    assert encoded[2].offsets.tolist() == [[place, place + 1] for place in range(6)]
    assert encoded[2].states.shape == (6, 64)


def test_reading_stops_between_words(tiny_encoder):
    for text in ("storms flooded town " * 20, "a " + "storms flooded town " * 20):
        [(_, encoded)] = tiny_encoder.encode_tokens([text])
        assert 100 < encoded.characters == tiny_encoder.reach(text) < len(text)
        assert " " in text[encoded.characters - 1 : encoded.characters + 1]
    assert tiny_encoder.reach("short") == 5
    assert tiny_encoder.reach("ж" * 5000) == MAX_CHARACTERS


def test_a_batch_is_halved_when_memory_runs_out(tiny_encoder, monkeypatch):
    expected = tiny_encoder.encode(TEXTS)
    forward, sizes = tiny_encoder._forward, []

    def cramped(tokens, with_states):
        sizes.append(len(tokens))
        if len(tokens) * len(tokens[0]) > 200:
            raise torch.OutOfMemoryError
        return forward(tokens, with_states)

    monkeypatch.setattr(tiny_encoder, "_forward", cramped)
    np.testing.assert_allclose(tiny_encoder.encode(TEXTS), expected, atol=1e-3)
    assert sizes == [4, 2, 1, 5]


def test_one_text_that_does_not_fit_is_an_error(tiny_encoder, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(tiny_encoder, "_forward", full)
    with pytest.raises(torch.OutOfMemoryError):
        tiny_encoder.encode(TEXTS)


@pytest.mark.parametrize("training", [True, False])
def test_a_unit_is_the_projected_mean_of_its_tokens(tiny_encoder, training):
    [(_, encoded)] = tiny_encoder.encode_tokens(["two men hurt."])
    passage = read_passage("two men hurt.", "en", encoded)
    projection = Projection(64, 5, dropout=0).train(training)
    projection.standardise_for([passage])
    units = projection(Batch([passage]))[0]
    for unit, (first, end) in enumerate([(0, 3), (3, 6), (6, 10), (10, 11)]):
        states = (encoded.states[first:end] - projection.mean) * projection.scale
        torch.testing.assert_close(units[unit], projection.linear(states.mean(0)), atol=1e-4, rtol=1e-4)


def test_abbreviations_end_no_sentence():
    text = "Blast\nMr. Li of the U.S. Navy left at 5 p.m. today. He is well. 地震。好"
    assert [text[end : end + 2] for end in sentence_ends(text)] == ["Mr", "He", "地震", "好"]


@pytest.mark.parametrize(
    "text", ["Two men were hurt in the blast. " * 30, "word " * 200, "x" * 3000, "地震。" * 99, ""]
)
def test_windows_cover_a_text_and_each_is_read_whole(tiny_encoder, text):
    windows = [text[start:end] for start, end in cut_windows(text, tiny_encoder.reach)]
    assert "".join(windows) == text
    for window in windows:
        assert tiny_encoder.reach(window) >= len(window.rstrip())
        assert window.rstrip()[-1] == text.rstrip()[-1]
