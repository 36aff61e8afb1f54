import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from storyforest.analysis.concepts import MAX_SENTENCE_WORDS, MAX_WORDS, read_article
from storyforest.domain.article import Article
from storyforest.domain.errors import BadArticle
from storyforest.engine.engine import Engine
from storyforest.engine.models import load_models
from storyforest.engine.preview import Previewer
from storyforest.engine.stores import open_store
from storyforest.linking import second_opinion
from storyforest.linking.second_opinion import compare
from storyforest.store.tables import Tables
from storyforest_models.background import hash_terms
from tests.news import DAM, DAM_AGAIN, VOTE, analyse, export

OTHER_DAM = {
    "id": "other-dam",
    "title": "Kestrel Ridge dam fails",
    "text": "The Kestrel Ridge dam gave way late on Sunday after a landslide, flooding a mine downstream. "
    "Mayor Tom Adeyo said 150 people had been moved to a school in Brandt.",
    "published_at": "2024-03-11T08:00:00Z",
}
FIRE = {
    "title": "青岚市化工厂发生火灾致3人受伤",
    "text": "5日上午，青岚市一家化工厂起火，3名工人受伤。消防部门已将明火扑灭。",
}
FIRE_AGAIN = {
    "title": "青岚市一化工厂火灾 3人受伤",
    "text": "青岚市消防部门通报，5日化工厂火灾已被扑灭，3名工人受伤送医。",
}
OTHER_FIRE = {
    "title": "临沅县商场发生火灾 无人伤亡",
    "text": "12日夜间，临沅县一家商场的仓库起火，顾客已全部疏散。",
}


@pytest.fixture(scope="module")
def deep_models():
    return load_models(None, "deep")


@pytest.fixture
def compared(pipeline, deep_models):
    return lambda one, other: compare(Article(**one), Article(**other), pipeline.analyser, deep_models)


def scoring(*scores):
    return lambda features, subjects, candidates: np.resize(scores, len(candidates))


def certain(graphs, context):
    return np.full((len(graphs), 2), 0.987)


def links(store, id):
    return Tables(store).links[id]


@pytest.mark.parametrize(
    ("one", "same", "other"), [(DAM, DAM_AGAIN, OTHER_DAM), (FIRE, FIRE_AGAIN, OTHER_FIRE)]
)
def test_the_shipped_graph_tells_a_second_report_from_a_look_alike(compared, one, same, other):
    yes, no = compared(one, same), compared(one, other)
    assert (yes.verdict, no.verdict) == ("same", "different")
    assert yes.graph_score > max(0.5, no.graph_score + 0.1)
    assert compared(other, one).score == no.score


@pytest.mark.parametrize(
    ("one", "other"),
    [
        pytest.param(DAM, OTHER_DAM, marks=pytest.mark.xfail(strict=True, reason="the graph gives it 0.65")),
        (FIRE, OTHER_FIRE),
    ],
)
def test_the_shipped_graph_alone_refuses_a_look_alike(compared, one, other):
    assert compared(one, other).graph_score < 0.5


def test_concepts_show_words_as_written_and_quote_each_article(compared):
    result = compared(DAM, OTHER_DAM)
    concepts = result.agree + result.differ
    assert "dam" in {word for concept in concepts for word in concept.shared}
    assert {"Teller", "4,000"} & {word for concept in result.differ for word in concept.only_a}
    assert {"Adeyo", "Brandt"} & {word for concept in result.differ for word in concept.only_b}
    for concept in concepts:
        assert (concept.a_says or "") in DAM["title"] + DAM["text"]
        assert bool(concept.b_says) == bool(concept.shared or concept.only_b)
    assert not compared(DAM, DAM).differ and not compared(DAM, VOTE).agree


@pytest.mark.parametrize("other", [FIRE, {"title": "?!"}])
def test_the_svm_decides_across_languages_and_without_words(compared, other):
    result = compared(DAM, other)
    assert (result.verdict, result.score, result.graph_score) == ("different", result.svm_score, None)


def test_a_withdrawal_cannot_be_compared(compared):
    with pytest.raises(BadArticle, match="withdrawal"):
        compared(DAM, {"id": "gone", "withdrawn": True})


def test_without_a_second_opinion_the_svm_decides(pipeline):
    result = compare(Article(**DAM), Article(**VOTE), pipeline.analyser, pipeline.models)
    assert (result.verdict, result.score, result.graph_score) == ("different", result.svm_score, None)


@pytest.mark.parametrize("text", ["dam " * 200_000, "Dam fails. " * 80_000, "火灾" * 140_000, "dam"], ids=len)
def test_odd_texts_are_capped(compared, deep_models, text):
    reading = read_article(Article(text=text), "en", deep_models.background, range(2**32))
    assert len(reading.text.words) < MAX_WORDS + MAX_SENTENCE_WORDS
    assert compared({"text": text}, {"text": text}).score > 0.5


def test_a_sentence_that_the_profile_has_dropped_is_not_read(deep_models):
    article = Article(title="Dam fails", text="The dam is gone. Our newsroom thanks its donors.")
    reading = read_article(article, "en", deep_models.background, hash_terms(["dam", "fail"]).tolist())
    assert reading.sentences == ["Dam fails", "The dam is gone."]


@pytest.mark.parametrize(
    ("score", "keep_text", "stored"),
    [(0.3, True, 0.987), (0.05, True, 0.05), (0.9, True, 0.9), (0.3, False, 0.3)],
)
def test_only_unsure_pairs_with_text_are_reviewed_and_a_preview_agrees(
    pipeline, store, score, keep_text, stored
):
    models = replace(pipeline.models, same_event=scoring(score), second_opinion=certain)
    first, second = analyse(pipeline, [DAM, DAM_AGAIN])
    engine = Engine(store, models, keep_text)
    engine.apply([first])
    preview = Previewer(store, models).match(second)
    engine.apply([second])
    assert links(store, "dam-again") == preview.links == {"event-1": stored}


def test_the_budget_goes_to_the_likeliest_of_the_unsure_events(pipeline, store, monkeypatch):
    monkeypatch.setattr(second_opinion, "PAIRS_AN_ARTICLE", 1)
    *earlier, last = analyse(pipeline, [DAM, VOTE, OTHER_DAM, DAM_AGAIN])
    Engine(store, replace(pipeline.models, same_event=scoring(0), second_opinion=certain)).apply(earlier)
    models = replace(pipeline.models, same_event=scoring(0.15, 0.38, 0.45), second_opinion=certain)
    Engine(store, models).apply([last])
    assert list(links(store, "dam-again").values()) == [0.987, 0.38, 0.15]


def test_a_restart_changes_nothing_even_after_a_correction(pipeline, store, deep_models):
    models = replace(deep_models, same_event=scoring(0.3))
    corrected = OTHER_DAM | {"id": "dam", "published_at": DAM["published_at"], "updated_at": "2024-03-06"}
    messages = analyse(pipeline, [DAM, VOTE, corrected, DAM_AGAIN])
    unbroken, restarted = Engine(store, models), open_store(":memory:", "default")
    for message in messages:
        unbroken.apply([message])
        Engine(restarted, models).apply([message])
    assert links(store, "dam-again") == links(restarted, "dam-again") and export(store) == export(restarted)
    assert 0.3 not in links(store, "dam-again").values()


def test_the_standard_profile_loads_no_torch():
    code = "import sys, storyforest.engine.models as e; e.load_models(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
