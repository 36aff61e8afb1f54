"""Summaries and facts in a forest: when they are made, and when they go."""

import random
from contextlib import closing

import pytest

from storyforest.domain.errors import ModelMismatch
from storyforest.engine.engine import Engine
from storyforest.engine.enricher import Enricher, due_stories
from storyforest.engine.reanalysis import reanalyse
from storyforest.shells.library import Forest
from storyforest.store.integrity import check
from storyforest.views.reader import Reader
from storyforest_models.summary.summariser import Summariser
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, export, feed


def due(store):
    return [story for stories in due_stories(store) for story in stories]


def event_of(store, article):
    reader = Reader(store)
    return reader.event(reader.article(article).event)


def assert_quoted(store):
    """Every sentence is from the present text of one of its event's articles."""
    for tree in export(store)[1]:
        for event in tree.events:
            for quote in event.summary:
                article = Reader(store).article(quote.article)
                assert article.event == event.id
                assert quote.text in " ".join(f"{article.title} {article.text}".split())


def test_placing_makes_none_and_then_each_event_quotes_what_its_ancestors_have_not(connect, pipeline, sample):
    engine = Engine(store := connect(), pipeline.models)
    feed(engine, sample)
    assert not any(event.summary for tree in export(store)[1] for event in tree.events)
    pipeline.enrich(engine)
    assert due(store) == list(check(store)) == []
    assert_quoted(store)
    for tree in export(store)[1]:
        said = {None: set()}
        for event in tree.events:
            own = {quote.text for quote in event.summary}
            assert 1 <= len(own) == len(event.summary) <= 3 and own.isdisjoint(said[event.parent])
            assert all(quote.source for quote in event.summary) and not event.facts
            said[event.id] = said[event.parent] | own


def test_a_changed_event_is_done_again_and_a_late_or_repeated_answer_is_dropped(store, pipeline):
    engine = Engine(store, pipeline.models)
    engine.apply(analyse(pipeline, [DAM, VOTE]))
    made = pipeline.enricher.make(store, due(store))
    engine.apply(analyse(pipeline, [DAM_AGAIN]))
    engine.enrich(made)
    assert event_of(store, "vote").summary and not event_of(store, "dam").summary
    assert due(store) == [event_of(store, "dam").story]
    pipeline.enrich(engine)
    head = store.head()
    engine.enrich(made)
    assert store.head() == head and event_of(store, "dam").summary


@pytest.mark.parametrize("change", [{"withdrawn": True}, {"text": "The talks were put off until May."}])
def test_the_words_of_a_withdrawn_or_corrected_article_go_in_the_same_commit(store, deep, change):
    engine = Engine(store, deep.models)
    engine.apply(analyse(deep, [TALKS]))
    deep.enrich(engine)
    assert "Ines Maro" in event_of(store, "talks").summary[0].text and Reader(store).stories(fact="Maro")
    engine.apply(analyse(deep, [TALKS | change | {"updated_at": "2024-03-06"}]))
    assert not any(event.summary or event.facts for tree in export(store)[1] for event in tree.events)
    assert Reader(store).stories(fact="Maro") == list(check(store)) == []


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_news_withdrawals_and_late_answers_leaves_true_quotes(store, pipeline, sample, seed):
    chance, engine, answers = random.Random(seed), Engine(store, pipeline.models), []
    coming = chance.sample(sample, 40)
    for start in range(0, len(coming), 5):
        gone = {"id": chance.choice(coming[: start + 5]).id, "withdrawn": True, "updated_at": "2025-12-01"}
        engine.apply(coming[start : start + 5])
        answers += pipeline.enricher.make(store, due(store))
        engine.apply(analyse(pipeline, [gone]))
        engine.enrich(chance.sample(answers, len(answers) // 2))
        assert_quoted(store)
    pipeline.enrich(engine)
    assert due(store) == list(check(store)) == []
    assert all(event.summary for tree in export(store)[1] for event in tree.events)


def test_a_story_that_fails_stays_due_and_holds_up_no_other(store, pipeline, monkeypatch):
    def summarise(self, events, real=Summariser.summarise):
        assert "vote" not in [report.id for event in events for report in event.reports]
        return real(self, events)

    monkeypatch.setattr(Summariser, "summarise", summarise)
    engine = Engine(store, pipeline.models)
    engine.apply(analyse(pipeline, [DAM, VOTE, TALKS]))
    engine.enrich(Enricher(pipeline.analyser.reader, None).make(store, due(store)))
    assert due(store) == [event_of(store, "vote").story]


def test_without_its_text_an_event_quotes_a_title(store, pipeline):
    engine = Engine(store, pipeline.models, keep_text=False)
    engine.apply(analyse(pipeline, [DAM]))
    pipeline.enrich(engine)
    assert [quote.text for quote in event_of(store, "dam").summary] == [DAM["title"]]


def test_a_deep_forest_has_facts_with_their_sentences_and_finds_by_them(location, deep):
    with closing(Forest(location, "facts", deep)) as forest:
        forest.add([TALKS, VOTE])
        (found,) = forest.stories(fact="ines maro citizenship")
        facts = {(it.subject, it.relation, it.object): it for it in forest.story(found.id).facts}
        fact = facts["Ines Maro", "country of citizenship", "Norway"]
        assert TALKS["text"].startswith(fact.sentence.text) and 0 < fact.confidence <= 1
        assert [event.id for event in forest.events(fact="Norway")] == fact.events
        assert forest.stories(fact="Maro Sweden") == []


def test_a_forest_keeps_its_profile_until_it_is_reanalysed(store, pipeline, deep):
    Engine(store, pipeline.models).apply(analyse(pipeline, [TALKS]))
    engine = Engine(store, deep.models)
    with pytest.raises(ModelMismatch, match="reanalyse --profile deep"):
        engine.apply(analyse(deep, [VOTE]))
    list(reanalyse(engine, deep.analyse, 8))
    deep.enrich(engine)
    assert event_of(store, "talks").facts and engine.apply(analyse(deep, [VOTE])).new == 1
