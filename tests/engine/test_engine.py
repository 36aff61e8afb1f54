from dataclasses import replace
from datetime import timedelta

import pytest

from storyforest.domain.errors import ModelMismatch, StaleWriter, StoreError
from storyforest.domain.messages import Analysed
from storyforest.engine import reanalysis
from storyforest.engine.engine import Counts, Engine
from storyforest.engine.stores import open_store
from storyforest.views.reader import Reader
from tests.invariants import check_forest, shapes
from tests.news import DAM, DAM_AGAIN, NOW, VOTE, analyse, export, feed, groups

LATER = NOW + timedelta(hours=1)


@pytest.fixture
def send(store, pipeline):
    engine = Engine(store, pipeline.models)
    return lambda *rows, at=NOW: engine.apply(analyse(pipeline, rows, at))


def titles(store):
    return {article.id: article.title for article in export(store)[0]}


def test_a_known_article_changes_nothing(store, send):
    assert send(DAM, VOTE, DAM) == Counts(new=2, known=1)
    head = store.head()
    assert send(DAM, VOTE, at=LATER) == Counts(known=2)
    assert store.head() == head


def test_a_correction_keeps_the_ids_and_an_older_version_cannot_undo_it(store, send):
    send(DAM | {"updated_at": "2024-03-05T09:00:00Z"})
    (before,) = export(store)[0]
    assert send(DAM | {"title": "Harrow dam bursts", "updated_at": "2024-03-05T11:00:00Z"}) == Counts(
        updated=1
    )
    assert send(DAM | {"updated_at": "2024-03-05T10:00:00Z"}, at=LATER) == Counts(known=1)
    (after,) = export(store)[0]
    assert (after.title, after.event, after.story) == ("Harrow dam bursts", before.event, before.story)


def test_the_same_content_with_a_later_date_still_outranks_what_lies_between(store, send):
    send(DAM | {"updated_at": "2024-03-05T09:00:00Z"})
    assert send(DAM | {"updated_at": "2024-03-05T11:00:00Z"}) == Counts(known=1)
    send(DAM | {"title": "Between", "updated_at": "2024-03-05T10:00:00Z"})
    assert titles(store) == {"dam": DAM["title"]}


def test_an_article_corrected_into_other_news_leaves_its_event(store, send):
    send(DAM, DAM_AGAIN)
    send(VOTE | {"id": "dam-again", "updated_at": LATER, "published_at": DAM_AGAIN["published_at"]}, at=LATER)
    assert len(groups(store, "story")) == 2
    assert not Reader(store).stories("missing collapse")
    check_forest(store)


def test_a_correction_into_another_event_does_not_fuse_their_stories(store, send):
    send(VOTE | {"id": "first"})
    send(DAM)
    reader = Reader(store)
    dam = reader.article("dam")
    send(DAM_AGAIN | {"id": "first", "updated_at": LATER, "published_at": VOTE["published_at"]}, at=LATER)
    assert (reader.article("first").event, reader.article("first").story) == (dam.event, dam.story)
    check_forest(store)


@pytest.mark.parametrize("updated_at", [None, "2099-01-01"])
def test_a_withdrawal_beats_a_version_dated_ahead_and_its_replay(store, send, updated_at):
    ahead = DAM | {"updated_at": "2099-01-01"}
    send(ahead)
    send({"id": "dam", "withdrawn": True, "updated_at": updated_at}, at=LATER)
    send(ahead, at=LATER + timedelta(hours=1))
    assert titles(store) == {}


def test_a_withdrawal_outlasts_replays_but_not_a_newer_version(store, send):
    send(DAM, VOTE)
    assert send({"id": "dam", "withdrawn": True}, {"id": "early", "withdrawn": True}) == Counts(
        withdrawn=1, known=1
    )
    assert send(DAM, DAM | {"id": "early"}, at=LATER) == Counts(known=2)
    assert list(titles(store)) == ["vote"] and not Reader(store).stories("dam")
    send(DAM | {"updated_at": LATER}, at=LATER)
    assert set(titles(store)) == {"dam", "vote"}
    check_forest(store)


def test_a_late_article_meets_those_of_its_own_time_and_moves_no_clock(store, send):
    for row in (
        DAM,
        VOTE | {"published_at": "2025-12-01"},
        VOTE | {"id": "future", "published_at": "2099-01-01"},
    ):
        send(row)
    send(DAM_AGAIN)
    assert frozenset({"dam", "dam-again"}) in groups(store)


def test_a_story_is_found_after_years(store, send):
    verdict = {
        "id": "verdict",
        "title": "Court blames operator for Harrow Valley dam failure",
        "text": "A court in Teller ruled that the operator of the Harrow Valley dam was to blame for "
        "its failure, which flooded three villages. Former governor Ines Maro welcomed the verdict.",
        "published_at": "2025-11-05",
    }
    send(DAM, DAM_AGAIN, VOTE)
    send(verdict)
    reader = Reader(store)
    assert reader.event(reader.article("verdict").event).parent == reader.article("dam").event


def test_an_archive_loaded_after_todays_news_gives_the_same_events(store, pipeline, sample, send):
    alone = open_store(":memory:", "default")
    feed(Engine(alone, pipeline.models), sample)
    send(VOTE | {"published_at": "2025-12-31"})
    feed(Engine(store, pipeline.models), sample)
    assert groups(store) == groups(alone) | {frozenset({"vote"})}


def test_two_writers_take_turns(connect, pipeline, sample):
    engines = [Engine(connect(), pipeline.models) for _ in range(2)]
    for turn in range(8):
        engines[turn % 2].apply(sample[10 * turn : 10 * turn + 10])
    assert len(export(connect())[0]) == len(sample)
    check_forest(connect())


def test_a_writer_that_is_overtaken_on_redis_starts_again(redis_url, pipeline, sample):
    ours, theirs = (open_store(redis_url, "overtaken") for _ in range(2))
    commit = ours.commit

    def overtaken(made):
        ours.commit = commit
        Engine(theirs, pipeline.models).apply(sample[:30])
        return commit(made)

    ours.commit = overtaken
    assert Engine(ours, pipeline.models).apply(sample[20:50]) == Counts(new=20, known=10)
    check_forest(ours)


def test_a_former_owner_cannot_write(connect, pipeline, sample):
    former, owner = Engine(connect(), pipeline.models), Engine(connect(), pipeline.models)
    former.claim()
    former.apply(sample[:5])
    owner.claim()
    with pytest.raises(StaleWriter, match="Another worker"):
        former.apply(sample[5:10])
    assert owner.apply(sample[:10]) == Counts(new=5, known=5)


@pytest.mark.parametrize("written", [False, True])
def test_after_a_failed_or_uncertain_commit_a_repeat_ends_as_a_calm_run(
    connect, store, pipeline, sample, written
):
    feed(Engine(store, pipeline.models), sample, 40)
    shaky = connect()
    engine, commit = Engine(shaky, pipeline.models), shaky.commit
    engine.apply(sample[:40])

    def fail(made):
        shaky.commit = commit
        if written:
            commit(made)
        raise StoreError("the line went dead")

    shaky.commit = fail
    with pytest.raises(StoreError):
        engine.apply(sample[40:])
    engine.apply(sample[40:])
    assert export(shaky) == export(store)


def test_another_encoder_is_refused_until_the_forest_is_reanalysed(store, pipeline, sample):
    def relabelled(message):
        return Analysed.of(message.body, message.body.analysis.model_copy(update={"encoder": "old"}))

    old_models = replace(pipeline.models, background=replace(pipeline.models.background, encoder="old"))
    Engine(store, old_models).apply([relabelled(message) for message in sample[:60]])
    before = shapes(export(store)[1])
    engine = Engine(store, pipeline.models)
    with pytest.raises(ModelMismatch, match="storyforest reanalyse"):
        engine.apply(sample[60:])
    next(reanalysis.reanalyse(engine, pipeline.analyse, 25))
    with pytest.raises(ModelMismatch, match="unfinished"):
        engine.apply(sample[60:])
    assert sum(reanalysis.reanalyse(engine, pipeline.analyse, 25)) == 60

    def structure(trees):
        return {
            id: {event: (at[0], at[2]) for event, at in events.items()} for id, (_, events) in trees.items()
        }

    assert structure(shapes(export(store)[1])) == structure(before)
    assert engine.apply(sample[60:]).new == 20
    check_forest(store)
