"""The shipped heads on the real encoder."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from storyforest_models import ModelError
from storyforest_models.reader import load_reader
from storyforest_models.reader.neural import Heads, NeuralReader

ENGLISH = "Bomb kills twelve\nA bomb killed twelve people in Kabul on Tuesday, President Ashraf Ghani said."
CHINESE = "四川发生地震\n昨天下午，四川省雅安市发生6.1级地震，造成4人死亡，14人受伤。"


@pytest.fixture(scope="module")
def reader(encoder):
    return NeuralReader(encoder)


def written(text, spans):
    return {text[span.start : span.end]: span for span in spans}


def roles_of(text, trigger):
    return {words: span.type for words, span in written(text, trigger.arguments).items()}


def test_an_english_lead(reader):
    [reading] = reader.read([ENGLISH], ["en"])
    killed = written(ENGLISH, reading.triggers)["killed"]
    assert killed.type == "Killing"
    assert (
        roles_of(ENGLISH, killed).items()
        >= {"twelve people": "participant", "Kabul": "place", "Tuesday": "time"}.items()
    )
    assert written(ENGLISH, reading.entities)["Ashraf Ghani"].type == "person"
    assert (reading.category, reading.characters) == ("attack", len(ENGLISH))


@pytest.mark.parametrize(
    ("text", "died"), [(CHINESE, "死亡"), (CHINESE.replace("发", "發").replace("伤", "傷"), "受傷")]
)
def test_a_chinese_lead_in_either_script(reader, text, died):
    [reading] = reader.read([text], ["zh"])
    triggers = written(text, reading.triggers)
    assert "participant" in roles_of(text, triggers[died]).values()
    assert roles_of(text, triggers["地震"]).items() >= {"昨天下午": "time", "四川省雅安市": "place"}.items()
    assert reading.category == "earthquake"


def test_a_mixed_batch_keeps_its_order_and_the_encoders_vectors(reader):
    texts = [CHINESE, "Un séisme a frappé le Népal.", ENGLISH]
    readings = reader.read(texts, ["zh", "und", "en"])
    assert np.array_equal([reading.vector for reading in readings], reader.encode(texts))
    assert [bool(reading.triggers or reading.entities) for reading in readings] == [True, False, True]
    assert reader.read([], []) == []


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_odd_texts_give_spans_within_what_was_read(reader, lang):
    texts = [
        "",
        " \n",
        ".",
        "a",
        "\0地震\0",
        "\u200b",
        "😀 fire 😀" * 90,
        "𠀀" * 3000,
        "<s></s>",
        ENGLISH * 9,
        CHINESE * 9,
    ]
    readings = reader.read(texts, [lang] * len(texts)) + [reader.read([text], [lang])[0] for text in texts]
    for text, reading in zip(texts * 2, readings, strict=True):
        arguments = [span for trigger in reading.triggers for span in trigger.arguments]
        for span in (*reading.triggers, *reading.entities, *arguments):
            assert 0 <= span.start < span.end <= reading.characters <= len(text)
            assert 0 <= span.score <= 1


@pytest.mark.parametrize("tagger", ["agged", "etegan"])
def test_either_tagger_reads_both_languages(encoder, reader, tagger):
    forced = NeuralReader(encoder, tagger=tagger)
    english, chinese = forced.read([ENGLISH, CHINESE], ["en", "zh"])
    assert "killed" in written(ENGLISH, english.triggers)
    assert "死亡" in written(CHINESE, chinese.triggers)
    assert forced.version != reader.version


def test_the_heads_halve_their_batch_when_memory_runs_out(reader, monkeypatch):
    find = Heads._find

    def cramped(self, passages):
        if len(passages) > 1:
            raise torch.OutOfMemoryError
        return find(self, passages)

    monkeypatch.setattr(Heads, "_find", cramped)
    texts = [ENGLISH, "Police arrested a man.", ENGLISH]
    found = [
        written(text, reading.triggers)
        for text, reading in zip(texts, reader.read(texts, ["en"] * 3), strict=True)
    ]
    assert ["arrested" in triggers for triggers in found] == [False, True, False]


def test_the_shipped_heads_refuse_another_encoder(tiny_encoder_folder):
    with pytest.raises(ModelError, match="storyforest train"):
        load_reader(str(tiny_encoder_folder), "cpu")


def test_the_entry_point_imports_no_torch():
    code = (
        "import sys, storyforest_models.reader, storyforest_models.category; sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
