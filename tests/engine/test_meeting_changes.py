"""Undos, removals and previews after the forest has changed by itself, or under other models."""

from dataclasses import replace

import pytest

from storyforest.domain.errors import ModelMismatch
from storyforest.domain.messages import Analysed, Corrected
from storyforest.engine.engine import Engine
from storyforest.engine.preview import Previewer
from storyforest.engine.reanalysis import reanalyse
from storyforest.linking.models import not_asked
from storyforest.views.reader import Reader
from tests.engine.test_corrections import DAM_THIRD
from tests.engine.test_undo import always
from tests.forest.test_story_linker import Desk
from tests.invariants import check_forest
from tests.news import DAM, DAM_AGAIN, VOTE, analyse


def correct(engine, action, **fields):
    message = Corrected.of("default", {"action": action, **fields})
    engine.correct(message)
    return message.id


def test_undoing_a_split_keeps_the_id_and_name_of_an_older_story_that_took_in_the_part(store, fast):
    desk = Desk(store, fast)
    desk.report("caab")
    correct(desk.engine, "rename", id="story-1", title="The oldest")
    correct(desk.engine, "merge_stories", story="story-2", other="story-3")
    split = correct(desk.engine, "split_story", story="story-2", events=["event-4"])
    matter = desk._matter
    desk._matter = lambda group: matter(group).replace("c", "b")
    desk.report("c")
    assert desk.stories() == {"story-1": "bcc", "story-2": "aa"}
    correct(desk.engine, "undo", correction=split)
    assert desk.stories() == {"story-1": "aabcc"}
    assert {Reader(store).story(f"story-{number}").title for number in range(1, 5)} == {"The oldest"}


def test_the_models_of_another_encoder_neither_judge_nor_describe_what_a_deletion_leaves(store, fast):
    models = replace(fast.models, same_event=always(1.0))
    Engine(store, models).apply(analyse(fast, [DAM, DAM_AGAIN, DAM_THIRD]))
    (event,) = Reader(store).story("story-1").events
    assert event.article_count == 3 and event.frame.media_topic
    others = replace(models, same_event=not_asked, background=replace(models.background, encoder="other"))
    correct(Engine(store, others), "delete_article", article=DAM_THIRD["id"])
    (left,) = Reader(store).story("story-1").events
    assert (left.article_count, left.frame.media_topic) == (2, event.frame.media_topic)
    check_forest(store)


def test_a_previewer_forgets_what_it_read_before_a_reanalysis(store, fast):
    dam, vote, asked = (analyse(fast, [row])[0] for row in (DAM, VOTE, DAM_THIRD))
    engine = Engine(store, fast.models)
    misread = dam.body.analysis.model_copy(update={"vector": vote.body.analysis.vector})
    engine.apply([Analysed.of(dam.body, misread)])
    models = replace(fast.models, same_event=lambda rows, *_: abs(rows).sum(1))  # It shows any change.
    previewer = Previewer(store, models)
    before = previewer.match(asked)
    list(reanalyse(engine, fast.analyse, 10))
    assert previewer.match(asked) == Previewer(store, models).match(asked) != before


def test_nothing_is_corrected_or_withdrawn_until_a_reanalysis_is_finished(store, fast):
    engine = fast.engine(store)
    engine.apply(analyse(fast, [DAM, VOTE]))
    withdrawal = analyse(fast, [{"id": DAM["id"], "withdrawn": True}])
    next(reanalyse(engine, fast.analyse, 1))
    with pytest.raises(ModelMismatch, match="unfinished"):
        correct(engine, "merge_events", event="event-1", other="event-2")
    with pytest.raises(ModelMismatch, match="unfinished"):
        engine.apply(withdrawal)
    list(reanalyse(engine, fast.analyse, 1))
    correct(engine, "merge_events", event="event-1", other="event-2")
    assert engine.apply(withdrawal).withdrawn == 1
    check_forest(store)
