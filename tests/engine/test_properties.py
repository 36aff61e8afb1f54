"""Random histories, judged at random, so that merges, splits and corrections are common."""

import zlib
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from random import Random

import numpy as np
import pytest

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import BadCorrection
from storyforest.domain.messages import Analysed, Corrected
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.linking import window
from storyforest.store.tables import Tables
from storyforest.views.reader import Reader
from tests.invariants import check_forest
from tests.news import NOW, export


def erratic(skew):
    def judge(features, subjects, candidates):
        # The features are hashed too, so that any difference in them changes the forest.
        chances = [zlib.crc32(row.round(6).tobytes()) / 2**32 for row in features]
        return np.array(chances) ** skew

    return judge


@pytest.fixture
def models(pipeline):
    return replace(pipeline.models, same_event=erratic(2.5), same_story=erratic(6))


def history(sample, seed, revisions=True):
    """Batches in which ids recur with other texts and times, or are withdrawn."""
    random = Random(seed)
    messages = []
    for turn in range(160):
        body = random.choice(sample).body
        fields = {
            "id": f"a{random.randrange(100) if revisions else turn}",
            "published_at": NOW
            - timedelta(days=random.choice((1, 2, 3, 40, 400)), hours=random.randrange(3)),
            "withdrawn": revisions and random.random() < 0.1,
        }
        if not fields["withdrawn"]:  # Without a version, other news under a known id is another article.
            fields["metadata"] = {"version": turn + 1}
        received = ReceivedArticle(
            article=body.article.model_copy(update=fields), received_at=NOW + timedelta(0, turn)
        )
        # Texts recur too. Without its passages, a repeat is no reprint and goes to the judge.
        analysis = body.analysis.model_copy(update={"passages": []} if turn % 3 else {})
        messages.append(Analysed.of(received, None if fields["withdrawn"] else analysis))
    cuts = sorted(random.sample(range(1, len(messages)), 15))
    return [messages[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@pytest.mark.parametrize("seed", range(12))
def test_invariants_hold_after_every_commit_and_a_replay_changes_nothing(store, models, sample, seed):
    engine = Engine(store, models)
    batches = history(sample, seed)
    for batch in batches:
        engine.apply(batch)
        check_forest(store)
    messages = [message for batch in batches for message in batch]
    withdrawn = {message.id for message in messages if message.kind == "withdrawal"}
    latest = {message.id: message.body.article.title for message in messages if message.id not in withdrawn}
    assert {article.id: article.title for article in export(store)[0]} == latest
    head = store.head()
    assert engine.apply(messages).known == len(messages)
    assert store.head() == head


def test_every_id_ever_given_leads_somewhere(store, models, sample):
    retired = set()
    for seed in range(4):
        engine = Engine(store.of(f"seed {seed}"), replace(models, same_event=erratic(1.3)))
        reader, events, stories = Reader(engine.store), set(), set()
        for batch in history(sample, seed, revisions=False):
            engine.apply(batch)
            articles = list(reader.all_articles())
            events |= {article.event for article in articles}
            stories |= {article.story for article in articles}
        assert {reader.event(id).id for id in events} == {article.event for article in articles}
        assert {reader.story(id).id for id in stories} == {article.story for article in articles}
        retired |= (events | stories) - {id for article in articles for id in (article.event, article.story)}
    assert {id.partition("-")[0] for id in retired} == {"event", "story"}


def some_correction(random, articles):
    one, other = random.choices(articles, k=2)
    neighbour = random.choice([article for article in articles if article.story == one.story])
    return random.choice(
        [
            {"action": "merge_events", "event": one.event, "other": other.event},
            {"action": "merge_stories", "story": one.story, "other": other.story},
            {"action": "move_article", "article": one.id, "event": other.event},
            {"action": "move_event", "event": one.event, "story": random.choice((None, other.story))},
            {"action": "move_event", "event": one.event, "parent": other.event},
            {"action": "split_event", "event": one.event, "articles": [one.id]},
            {"action": "split_story", "story": one.story, "events": [one.event, neighbour.event]},
            {"action": "rename", "id": random.choice((one.event, one.story)), "title": f"After {other.id}"},
            {"action": "rename", "id": random.choice((one.event, one.story)), "title": None},
            {"action": "delete_article", "article": one.id},
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_corrections_keep_the_invariants_and_clustering_undoes_none(store, models, sample, seed):
    random, engine, reader = Random(seed), Engine(store, models), Reader(store)
    for batch in history(sample, seed, revisions=seed % 2 == 1):
        trees, is_held = export(store)[1], Tables(store).is_held
        held = [event for tree in trees for event in tree.events if is_held(event.id)]
        held_trees = [tree for tree in trees if is_held(tree.id)]
        engine.apply(batch)
        articles = {article.id: article for article in reader.all_articles()}
        for event in held:
            assert {articles[id].event for id in event.articles if id in articles} <= {event.id}
        homes = [
            {articles[id].story for event in tree.events for id in event.articles if id in articles}
            for tree in held_trees
            if seed % 2 == 0  # Else an article may be withdrawn, and come back as news.
        ]
        assert all(len(home) == 1 for home in homes) and len(set().union(*homes)) == len(homes)
        for _ in range(2):
            correction = some_correction(random, list(reader.all_articles()))
            with suppress(BadCorrection):
                engine.correct(Corrected(forest="default", id=str(random.random()), body=correction))
            check_forest(store)


@pytest.mark.parametrize("capacity", [1000, 20])
def test_either_store_with_restarts_matches_an_unbroken_run(
    connect, store, models, sample, monkeypatch, capacity
):
    monkeypatch.setattr(window, "CAPACITY", capacity)
    monkeypatch.setattr(window, "PAGE_SIZE", 8)
    unbroken = Engine(store, models)
    for batch in history(sample, capacity):
        unbroken.apply(batch)
        Engine(connect(), models).apply(batch)
    assert export(connect()) == export(store)


def test_the_order_within_a_batch_does_not_matter(store, models, sample):
    other = open_store(":memory:", "default")
    Engine(store, models).apply(sample)
    Engine(other, models).apply(Random(0).sample(sample, len(sample)))
    assert export(other) == export(store)
