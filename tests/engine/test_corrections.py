"""Editors' corrections, and that later articles leave them be."""

import json
from dataclasses import replace

import numpy as np
import pytest

from storyforest.domain.errors import BadCorrection, NotFound, StoryForestError
from storyforest.domain.messages import Corrected
from storyforest.engine.corrections import vet
from storyforest.engine.engine import Engine
from storyforest.engine.preview import Previewer
from storyforest.engine.reanalysis import reanalyse
from storyforest.views.reader import Reader
from tests.invariants import check_forest
from tests.news import DAM, DAM_AGAIN, VOTE, analyse, groups

DAM_THIRD = DAM | {
    "id": "dam-third",
    "title": "Thousands flee as Harrow dam bursts",
    "text": "Residents of three Harrow Valley villages spent Tuesday in Teller after the dam burst.",
    "published_at": "2024-03-05T11:00:00Z",
}


class Desk:
    def __init__(self, store, pipeline):
        self.store, self.pipeline, self.reader = store, pipeline, Reader(store)
        self.engine = Engine(store, pipeline.models)
        self.add(DAM, VOTE, DAM_AGAIN)

    def add(self, *rows, score=None):
        """With a score, both classifiers give it to every pair."""

        def judge(features, *_):
            return np.full(len(features), score)

        rash = Engine(self.store, replace(self.pipeline.models, same_event=judge, same_story=judge))
        counts = (self.engine if score is None else rash).apply(analyse(self.pipeline, rows))
        check_forest(self.store)
        return counts

    def correct(self, action, **fields):
        message = Corrected(
            forest="default", id=f"c{self.store.head().seq}", body={"action": action, **fields}
        )
        made = self.engine.correct(message)
        check_forest(self.store)
        head = self.store.head()
        assert self.engine.correct(message) == made and self.store.head() == head
        (last,) = map(json.loads, self.store.changes(head.seq - 1, 1))
        assert (last["type"], last["correction"]["action"]) == ("correction", action)
        return made

    def event(self, article):
        return self.reader.event(self.reader.article(article).event)


@pytest.fixture
def desk(store, pipeline):
    return Desk(store, pipeline)


def test_merged_events_keep_the_older_id_and_do_not_split(desk):
    desk.correct("merge_events", event="event-2", other="event-1")
    desk.add(DAM_THIRD)
    desk.add(VOTE | {"text": VOTE["text"] + " She takes office in May.", "updated_at": "2024-03-06"})
    assert desk.event("vote").id == desk.event("dam").id == desk.reader.event("event-2").id == "event-1"


def test_a_split_event_is_not_joined_again(desk):
    made = desk.correct("split_event", event="event-1", articles=["dam-again"])
    assert (made.story, made.event) == ("story-1", desk.event("dam-again").id)
    desk.add(DAM_THIRD, score=1.0)
    assert desk.event("dam").id != desk.event("dam-again").id


def test_a_moved_article_stays_and_takes_its_reprints(desk):
    desk.add(DAM | {"id": "dam-copy"})
    desk.correct("move_article", article="dam", event="event-2")
    desk.add(DAM_THIRD, score=1.0)
    assert {"dam", "dam-copy", "vote"} <= set(desk.event("vote").articles)
    assert desk.event("dam-again").id == "event-1" != desk.event("dam").id


def test_a_reprint_that_is_moved_alone_stands_for_itself(desk):
    desk.add(DAM | {"id": "dam-copy"})
    desk.correct("move_article", article="dam-copy", event="event-2")
    assert desk.reader.article("dam-copy").duplicate_of is None


def test_an_event_moved_out_of_a_story_stays_out(desk):
    desk.correct("merge_stories", story="story-2", other="story-1")
    assert len(groups(desk.store, "story")) == 1
    desk.correct("move_event", event="event-2")
    desk.add(DAM_THIRD, VOTE | {"id": "vote-again", "title": "Selwick picks Orlu", "text": ""}, score=1.0)
    assert desk.event("vote").story != desk.event("dam").story


def test_a_chosen_parent_holds(desk):
    desk.correct("move_event", event="event-2", parent="event-1")
    desk.add(VOTE | {"id": "vote-again", "title": "Selwick elects Orlu as mayor", "text": ""})
    assert (desk.event("vote").story, desk.event("vote").parent) == ("story-1", "event-1")


def test_a_name_outlasts_new_articles(desk):
    desk.correct("rename", id="story-1", title="The flood")
    desk.correct("rename", id="event-1", title="The breach")
    desk.add(DAM_THIRD)
    assert (desk.reader.story("story-1").title, desk.event("dam-third").title) == ("The flood", "The breach")


def test_no_version_brings_a_deleted_article_back(desk):
    desk.correct("delete_article", article="vote")
    assert desk.add(VOTE | {"updated_at": "2030-01-01"}).known == 1
    assert groups(desk.store) == {frozenset({"dam", "dam-again"})}


@pytest.mark.parametrize(
    ("correction", "error", "cause"),
    [
        ({"action": "merge_events", "event": "event-1", "other": "story-1"}, NotFound, "no event 'story-1'"),
        (
            {"action": "split_event", "event": "event-1", "articles": ["vote"]},
            BadCorrection,
            "not in event-1",
        ),
        ({"action": "split_event", "event": "event-2", "articles": ["vote"]}, BadCorrection, "would stay"),
        ({"action": "move_event", "event": "event-1", "parent": "event-2"}, BadCorrection, "comes before"),
    ],
)
def test_a_bad_correction_names_its_cause_and_changes_nothing(desk, correction, error, cause):
    message, head = Corrected(forest="default", id="c", body=correction), desk.store.head()
    for attempt in (lambda: desk.engine.correct(message), lambda: vet(desk.store, message.body)):
        with pytest.raises(error, match=cause):
            attempt()
    assert desk.store.head() == head


def test_a_preview_foretells_each_placing_and_stores_nothing(store, pipeline, sample):
    engine, previewer, reader = (
        Engine(store, pipeline.models),
        Previewer(store, pipeline.models),
        Reader(store),
    )
    actions, right = set(), 0
    for message in sample:
        head = store.head()
        preview = previewer.match(message)
        assert store.head() == head
        engine.apply([message])
        event = reader.event(reader.article(message.id).event)
        right += preview.event == (event.id if len(event.articles) > 1 else None)
        assert preview.story is None or reader.story(preview.story)
        actions.add(preview.action)
    assert right >= len(sample) - 2  # An article can change the topics, and a preview does not.
    assert actions >= {"start", "merge", "extend"}


def test_without_its_text_an_article_is_still_known_again(store, pipeline):
    engine = Engine(store, pipeline.models, keep_text=False)
    assert engine.apply(analyse(pipeline, [DAM, DAM_AGAIN])).new == 2
    mended = DAM_AGAIN | {"text": "Both are found.", "updated_at": "2024-03-06"}
    assert engine.place(analyse(pipeline, [DAM, mended])) == [("known", "dam"), ("updated", "dam-again")]
    assert Reader(store).article("dam").text == ""
    with pytest.raises(StoryForestError, match="without their text"):
        list(reanalyse(engine, pipeline.analyse, 8))
