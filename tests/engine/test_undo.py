"""Undoing corrections, splitting stories, names, and the list of what was corrected."""

import json
from dataclasses import replace

import numpy as np
import pytest

import storyforest
from storyforest.domain.errors import BadCorrection, NotFound
from storyforest.domain.messages import Corrected
from storyforest.engine.corrections import vet
from storyforest.engine.engine import Engine
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from storyforest.views.changes import Following, read_changes
from storyforest.views.corrections import CorrectionSearch, find_corrections
from storyforest.views.reader import Reader
from tests.engine.test_corrections import DAM_THIRD
from tests.invariants import check_forest
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, groups

VOTE_AGAIN = VOTE | {"id": "vote-again", "title": "Selwick elects Orlu as its mayor", "text": ""}


def always(score):
    return lambda features, *_: np.full(len(features), score)


class Desk:
    """Each article starts as an event and a story of its own, numbered in the order of adding."""

    def __init__(self, store, fast):
        self.store, self.fast, self.reader, self.made = store, fast, Reader(store), 0

    def add(self, *rows, same_event=0.0, same_story=0.0):
        models = replace(self.fast.models, same_event=always(same_event), same_story=always(same_story))
        for row in rows:
            counts = Engine(self.store, models).apply(analyse(self.fast, [row]))
        return counts

    def correct(self, action, **fields):
        self.made += 1
        message = Corrected(forest="default", id=f"c{self.made}", body={"action": action, **fields})
        Engine(self.store, self.fast.models).correct(message)
        check_forest(self.store)
        assert not list(check(self.store))
        return message.id

    def undo(self, id):
        return self.correct("undo", correction=id)

    def event(self, article):
        return self.reader.event(self.reader.article(article).event)

    def updates(self, after):
        return read_changes(self.store, Following(), after, 1000).items


@pytest.fixture
def desk(store, fast):
    desk = Desk(store, fast)
    desk.add(DAM, VOTE)
    return desk


def test_merged_events_part_and_later_articles_go_where_they_belong(desk):
    merge = desk.correct("merge_events", event="event-2", other="event-1")
    desk.add(DAM_AGAIN, VOTE_AGAIN, VOTE | {"id": "vote-copy"}, same_event=1.0)
    assert len(groups(desk.store)) == 1
    seq = desk.store.head().seq
    desk.undo(merge)
    assert set(desk.reader.event("event-1").articles) == {"dam", "dam-again"}
    assert set(desk.reader.story("story-2").events[0].articles) == {"vote", "vote-again", "vote-copy"}
    revived = [(it.event or it.story, it.split_from) for it in desk.updates(seq) if it.revived]
    assert revived == [("story-2", "story-1"), ("event-2", "event-1")]


def test_merged_stories_part_and_later_events_go_where_they_belong(desk):
    merge = desk.correct("merge_stories", story="story-1", other="story-2")
    desk.add(DAM_AGAIN, VOTE_AGAIN, same_story=1.0)
    assert len(groups(desk.store, "story")) == 1
    desk.undo(merge)
    stories = [desk.event(id).story for id in ("dam", "dam-again", "vote", "vote-again")]
    assert stories == ["story-1", "story-1", "story-2", "story-2"]


@pytest.mark.parametrize("kind", ["event", "story"])
@pytest.mark.parametrize("pairs", [((2, 3), (1, 2)), ((1, 2), (1, 3))])
def test_the_first_of_two_merges_is_undone_alone(desk, kind, pairs):
    desk.add(TALKS)
    action = {"event": "merge_events", "story": "merge_stories"}[kind]
    first, second = (desk.correct(action, **{kind: f"{kind}-{a}"}, other=f"{kind}-{b}") for a, b in pairs)
    find, ids = getattr(desk.reader, kind), [f"{kind}-{number}" for number in (1, 2, 3)]
    desk.undo(first)
    parted = ids[pairs[0][1] - 1]
    assert [find(id).id for id in ids] == [id if id == parted else ids[0] for id in ids]
    assert find(ids[0]).edited
    desk.undo(second)
    assert [(find(id).id, find(id).article_count, find(id).edited) for id in ids] == [
        (id, 1, False) for id in ids
    ]


def test_a_split_story_never_unites_again_and_the_log_says_where_it_came_from(desk):
    desk.add(DAM_AGAIN)
    for other in ("story-2", "story-3"):
        desk.correct("merge_stories", story="story-1", other=other)
    seq = desk.store.head().seq
    desk.correct("split_story", story="story-1", events=["event-1", "event-3"])
    assert (desk.event("dam").story, desk.event("vote").story) == ("story-1", "story-4")
    assert [(it.story, it.split_from) for it in desk.updates(seq) if it.split_from] == [
        ("story-4", "story-1")
    ]
    desk.add(DAM_THIRD, VOTE_AGAIN, TALKS, same_story=1.0)
    assert desk.event("dam").story != desk.event("vote").story


def test_a_branch_moves_with_its_developments(desk):
    desk.add(VOTE | {"id": "later", "title": "Orlu is sworn in", "text": "", "published_at": "2024-03-20"})
    desk.correct("move_event", event="event-2", parent="event-1")
    desk.correct("move_event", event="event-3", parent="event-2")
    move = desk.correct("move_event", event="event-2")
    assert desk.event("dam").story != desk.event("vote").story == desk.event("later").story
    assert desk.event("later").parent == "event-2"
    desk.undo(move)
    assert [event.parent for event in desk.reader.story("story-1").events] == [None, "event-1", "event-2"]


def test_a_name_holds_nothing_and_outlasts_a_merge_by_the_linker(desk):
    desk.correct("rename", id="event-2", title="The vote")
    desk.correct("rename", id="story-2", title="Selwick")
    assert not any(map(Tables(desk.store).is_held, ("event-2", "story-2")))
    desk.add(DAM_AGAIN, same_event=1.0)
    assert len(groups(desk.store)) == 1
    assert (desk.event("dam").title, desk.reader.story("story-1").title) == ("The vote", "Selwick")


def test_names_are_cleared_and_undone_one_by_one(desk):
    def story(id="story-1"):
        return desk.reader.story(id).title, desk.reader.story(id).edited

    plain = story()
    first, second = (desk.correct("rename", id="story-1", title=title) for title in ("One", "Two"))
    desk.correct("rename", id="story-2", title="Other")
    merge = desk.correct("merge_stories", story="story-1", other="story-2")
    assert story("story-2") == ("Two", True)
    desk.undo(merge)
    assert story("story-2") == ("Other", True)
    clearing = desk.correct("rename", id="story-1", title=None)
    assert story() == plain
    desk.undo(second)
    desk.undo(clearing)
    assert story() == ("One", True)
    desk.undo(first)
    assert story() == plain


def test_once_its_deletion_is_undone_an_article_can_be_sent_again(desk):
    deletion = desk.correct("delete_article", article="vote")
    assert desk.add(VOTE).known == 1
    desk.undo(deletion)
    assert desk.add(VOTE).new == 1


def test_an_undo_that_cannot_be_made_says_why_and_changes_nothing(desk):
    rename = desk.correct("rename", id="story-1", title="One")
    undo = desk.undo(rename)
    merge = desk.correct("merge_stories", story="story-1", other="story-2")
    split = desk.correct("split_story", story="story-1", events=["event-2"])
    head = desk.store.head()
    for id, error, cause in (
        (rename, BadCorrection, "already been undone"),
        (undo, BadCorrection, "Make the correction again"),
        (merge, BadCorrection, f"First undo correction {split}"),
        ("nothing", NotFound, "no correction 'nothing'"),
    ):
        with pytest.raises(error, match=cause):
            desk.undo(id)
        with pytest.raises(error, match=cause):
            vet(desk.store, Corrected(forest="f", id="c", body={"action": "undo", "correction": id}).body)
    assert desk.store.head() == head
    desk.undo(split)
    desk.undo(merge)
    assert desk.event("vote").story == "story-2"


def test_the_list_is_paged_newest_first_and_follows_a_story_through_a_merge(desk):
    def listed(**search):
        return find_corrections(desk.store, CorrectionSearch(**search))

    desk.add(TALKS)
    rename = desk.correct("rename", id="story-2", title="Selwick")
    deletion = desk.correct("delete_article", article=TALKS["id"])
    merge = desk.correct("merge_stories", story="story-1", other="story-2")
    undo = desk.undo(rename)
    first = listed(limit=3)
    rest = listed(limit=3, cursor=first.next_cursor)
    assert [it.id for it in first.items + rest.items] == [undo, merge, deletion, rename]
    assert [it.can_undo for it in first.items + rest.items] == [False, True, True, False]
    assert (rest.next_cursor, rest.items[0].undone_by, rest.items[0].story) == (None, undo, "story-1")
    assert first.items[0].sentence == "Undid this: Renamed story-2 to “Selwick”."
    assert first.items[2].story is None and TALKS["title"] not in first.model_dump_json()
    assert [it.id for it in listed(story="story-1").items] == [undo, merge, rename]
    logged = [json.loads(change).get("correction_id") for change in desk.store.changes(0, 1000)]
    assert list(filter(None, logged)) == [rename, deletion, merge, undo]


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        (
            "split_event",
            {"event": "event-1", "articles": []},
            "Choose the articles that are to leave the event.",
        ),
        ("split_story", {"story": "story-1"}, "Choose the events that are to leave the story."),
        ("split_story", {"story": "story-1", "events": "event-1"}, "Give 'events' as a list of ids."),
        ("split_story", {"story": "story-1", "events": ["event-1"]}, "No event would stay in story-1."),
        ("split_story", {"story": "story-1", "events": ["e"] * 401}, "At most 400 events can leave at once."),
        ("rename", {"id": "story-1", "title": "x" * 301}, "A title can have at most 300 characters."),
        ("undo", {"correction": "c", "why": "slip"}, "There is no 'why' in undo."),
        ("redo", {}, "Say what to do: the action is merge_events,"),
    ],
)
def test_a_mistake_is_named_in_an_editors_words(action, fields, words):
    with storyforest.open(":memory:", profile="fast") as forest:
        if words.startswith("No event"):
            forest.add(DAM)
        with pytest.raises(BadCorrection) as caught:
            forest.correct(action, **fields)
        assert str(caught.value).startswith(words) and forest.corrections() == []
