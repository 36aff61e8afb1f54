"""Every recipe on a toy corpus, from records to files to figures."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from storyforest_models import ModelError
from storyforest_models.arguments.recipe import evaluate_arguments, train_arguments
from storyforest_models.category import Categoriser
from storyforest_models.category.recipe import train_category
from storyforest_models.entities.recipe import evaluate_entities, train_entities
from storyforest_models.pos.recipe import evaluate_pos, train_pos
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.corpus import read_windows, trigger_documents
from storyforest_models.tagging.lexicon import Lexicon
from storyforest_models.tagging.training_loop import Schedule
from storyforest_models.triggers.recipe import RECIPES, evaluate_triggers, train_triggers
from storyforest_models.triggers.tagger import Tagger
from storyforest_models.word2vec import Word2vec, hash_word
from storyforest_models.word2vec.recipe import train_word2vec

WORDS = {
    "en": (
        ["today", "at dawn"],
        ["Oslo", "Lima"],
        ["crews", "two pupils"],
        {"fled": "move", "were hurt": "harm"},
    ),
    "zh": (["昨天", "今日"], ["在北京", "在上海"], ["工人", "居民学生"], {"撤离": "move", "受伤": "harm"}),
}
QUICK = Schedule(epochs=12, learning_rate=1e-2)


def toy_records(lang, count=48, seed=0):
    chance = random.Random(seed)
    times, places, people, actions = WORDS[lang]
    gap = " " if lang == "en" else ""
    records = []
    for _ in range(count):
        parts = [chance.choice(list(words)) for words in (times, places, people, actions)]
        text = gap.join(parts) + ("." if gap else "。")
        spans = [
            {"start": text.index(part), "end": text.index(part) + len(part), "event_id": 0} for part in parts
        ]
        arguments = [
            span | {"role": role} for span, role in zip(spans, ("Time", "Place", "Victim"), strict=False)
        ]
        pos = [
            [span["start"], span["end"], tag]
            for span, tag in zip(spans, ("ADV", "PROPN", "NOUN", "VERB"), strict=True)
        ]
        triggers = [spans[3] | {"type": actions[parts[3]]}]
        records.append({"lang": lang, "text": text, "triggers": triggers, "arguments": arguments, "pos": pos})
    return records


@pytest.fixture(autouse=True)
def quick_schedules(monkeypatch):
    for schedule in ("pos.recipe.", "entities.recipe.", "arguments.recipe.", "arguments.recipe.MENTION_"):
        monkeypatch.setattr(f"storyforest_models.{schedule}SCHEDULE", QUICK)


def train_toy_tagger(architecture, lang, encoder, folder):
    records = toy_records(lang)
    train_word2vec(records, lang, folder)
    if lang == "en":
        train_pos(records, encoder, folder)
    recipe = RECIPES[architecture, lang]
    # Without the lexicon, which would know the toy's answers by itself.
    recipe = replace(recipe, design=replace(recipe.design, lexicon=False), schedule=QUICK, variants=1)
    return train_triggers(records, encoder, folder, recipe=recipe)


@pytest.mark.parametrize(("architecture", "lang"), RECIPES)
def test_a_tagger_learns_and_padding_changes_nothing(architecture, lang, tiny_encoder, tmp_path):
    train_toy_tagger(architecture, lang, tiny_encoder, tmp_path)
    records = toy_records(lang, 12, seed=1)
    assert evaluate_triggers(records, tiny_encoder, tmp_path, architecture)["f1"] > 0.9

    tagger, _ = Tagger.load(architecture, lang, tmp_path, tiny_encoder)
    joined = [record | {"doc_id": "long"} for record in records[1:]]
    short, long, *_ = (
        each.passage for each in read_windows(trigger_documents([records[0], *joined]), lang, tiny_encoder)
    )
    alone, padded = Batch([short]), Batch([short, long])
    assert padded.width > alone.width
    with torch.no_grad():
        scores = [
            tagger.network(
                batch, batch.pad([tagger.lexicon.recall(each.contexts) for each in batch.passages])
            )
            for batch in (alone, padded)
        ]
        torch.testing.assert_close(
            scores[0][0, : len(short)], scores[1][0, : len(short)], atol=1e-4, rtol=1e-4
        )
        assert tagger.find(alone)[0] == tagger.find(padded)[0]


def test_a_file_with_other_types_is_scored_untyped(tiny_encoder, tmp_path):
    train_toy_tagger("etegan", "zh", tiny_encoder, tmp_path)
    records = toy_records("zh", 12)
    for record in records:
        record["triggers"][0]["type"] = "unheard of"
    scores = evaluate_triggers(records, tiny_encoder, tmp_path)
    assert not scores["typed"]
    assert scores["f1"] == scores["untyped_f1"] > 0.9


def test_a_tagger_refuses_another_encoder_and_other_word_vectors(tiny_encoder, tmp_path):
    train_toy_tagger("etegan", "zh", tiny_encoder, tmp_path)
    train_word2vec(toy_records("zh", 20, seed=2), "zh", tmp_path)
    with pytest.raises(ModelError, match="other word vectors"):
        Tagger.load("etegan", "zh", tmp_path, tiny_encoder)
    tiny_encoder.fingerprint = "another"
    with pytest.raises(ModelError, match="storyforest train"):
        Tagger.load("etegan", "zh", tmp_path, tiny_encoder)


@pytest.mark.parametrize(
    "records",
    [
        [],
        [{"lang": "fr", "text": "feu", "triggers": []}],
        [{"lang": "zh", "text": "地震"}],
        [{"lang": "zh", "text": "地震", "triggers": []}],
        [{"lang": "zh", "text": "地震", "triggers": [{"start": 0, "end": 9, "type": "quake"}]}],
    ],
)
def test_bad_records_are_refused(records, tiny_encoder, tmp_path):
    with pytest.raises(ModelError):
        train_triggers(records, tiny_encoder, tmp_path)


def test_parts_of_speech_entities_and_english_arguments_are_learned(tiny_encoder, tmp_path):
    records = toy_records("en")
    train_pos(records, tiny_encoder, tmp_path)
    assert evaluate_pos(records, tiny_encoder, tmp_path)["accuracy"] > 0.9
    sentences = [record["text"].rstrip(".").split() for record in records]
    places = [next(place for place, word in enumerate(words) if word.istitle()) for words in sentences]
    docred = [
        {"sents": [words], "vertexSet": [[{"sent_id": 0, "pos": [place, place + 1], "type": "LOC"}]]}
        for words, place in zip(sentences, places, strict=True)
    ]
    train_entities(docred, tiny_encoder, tmp_path)
    assert evaluate_entities(docred, tiny_encoder, tmp_path)["recall"] > 0.9
    train_arguments(records, tiny_encoder, tmp_path)
    assert evaluate_arguments(records, tiny_encoder, tmp_path)["f1"] > 0.8


def test_chinese_arguments_are_learned(tiny_encoder, tmp_path):
    train_arguments(toy_records("zh"), tiny_encoder, tmp_path)
    assert evaluate_arguments(toy_records("zh", 12, seed=1), tiny_encoder, tmp_path)["f1"] > 0.9


def test_a_user_can_add_a_category(tmp_path):
    class MarksOpera:
        fingerprint = "fake"

        def encode(self, texts):
            return np.array([["opera" in text.split(), 1] for text in texts], np.float16)

    train_category(
        [{"title": f"opera {number}", "category": "music"} for number in range(5)], MarksOpera(), tmp_path
    )
    categoriser, _ = Categoriser.load(tmp_path, "fake")
    vectors = MarksOpera().encode(["opera tonight", "a quake"])
    np.testing.assert_allclose(categoriser.scores(vectors).sum(1), 1, rtol=1e-5)
    assert [category == "music" for category, _ in categoriser.choose(vectors)] == [True, False]


def test_words_of_like_contexts_get_like_vectors(tmp_path, monkeypatch):
    for name, value in {"SUBSAMPLING": 1, "BATCH_PAIRS": 32}.items():
        monkeypatch.setattr(f"storyforest_models.word2vec.recipe.{name}", value)
    chance = random.Random(0)
    topics = [["fire", "smoke", "blaze"], ["vote", "poll", "ballot"]]
    train_word2vec([{"text": " ".join(chance.choices(topic, k=40))} for topic in topics * 10], "en", tmp_path)
    model = Word2vec.load("en", tmp_path)
    *rows, unknown = model.rows_of(np.array([hash_word(word) for word in ("fire", "Smoke", "vote", "zebra")]))
    fire, smoke, vote = model.vectors[rows]
    assert fire @ smoke > 0.5 > fire @ vote
    assert unknown == len(model.vectors)


def test_the_lexicon_recalls_each_contexts_share_of_tags():
    lexicon = Lexicon.count([np.array([[7], [7], [7], [7], [9]], np.uint32)], [np.array([3, 1, 3, 0, 0])])
    seen, outside, unseen = lexicon.recall(np.array([[7], [9], [8]], np.uint32))[:, 0]
    np.testing.assert_allclose(seen, [3, 1, 0, 2 / 4.5, 1 / 4.5, 0, np.log(5)], atol=1e-3)
    assert not outside.any()
    assert not unseen.any()
