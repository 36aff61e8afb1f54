from collections import Counter
from hashlib import sha256

import numpy as np
import pytest
from msgspec.structs import replace

from storyforest.domain.errors import StoryForestError
from storyforest.domain.records import DAY, event_id
from storyforest.engine.pipeline import Pipeline
from storyforest.forest.parent_features import FEATURES, features_of
from storyforest.forest.tree import PARENTS_NEAR, PARENTS_THROUGHOUT
from storyforest.training import parents
from storyforest.training.edges import EventLabel, LabelledTree, StoryLabel
from storyforest_models.encoder import DEFAULT_ENCODER
from tests.data import ROOT
from tests.news import SAMPLE, read_jsonl, write_jsonl

FAST = Pipeline(profile="fast")


def sample_edges(parent_of):
    """The sample's stories, in which event number n has the parent `parent_of(n)`."""
    stories = {}
    for row in sorted(read_jsonl(SAMPLE), key=lambda row: row["published_at"]):
        stories.setdefault(row["story"], {}).setdefault(row["event"], []).append(row["id"])
    return [
        {
            "story": story,
            "events": [
                {"articles": ids, "parents": [parent_of(number) if number else "root"]}
                for number, ids in enumerate(events.values())
            ],
        }
        for story, events in stories.items()
        if len(events) > 3
    ]


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    edges = write_jsonl(tmp_path_factory.mktemp("edges") / "edges.jsonl", sample_edges(lambda _: 0))
    return parents.trees_in([edges, SAMPLE], "test", FAST)


@pytest.mark.parametrize("parent_of", [lambda n: n - 1, lambda _: 0, lambda _: "root"])
def test_a_desks_own_habit_is_learned(tmp_path, parent_of):
    files = [write_jsonl(tmp_path / "edges.jsonl", sample_edges(parent_of)), SAMPLE]
    parents.train_parent(files, DEFAULT_ENCODER, "cpu", tmp_path, "fast")
    trained = parents.evaluate_parent(files, Pipeline(models=tmp_path, profile="fast"))
    assert trained["accuracy"] > 0.9 > parents.evaluate_parent(files, FAST)["accuracy"]


def test_the_longest_tree_is_neither_flat_nor_a_chain(trees):
    longest = max(trees, key=lambda tree: len(tree.events))
    children = Counter(choice.chosen for choice in parents.choices_in([longest], FAST.models.parent))
    assert len(children) >= 3 and max(children.values()) >= 2


def test_features_do_not_depend_on_the_batch(trees):
    events = [event for tree in trees for event in tree.events[1:]]
    options = [tree.events[:number] for tree in trees for number in range(1, len(tree.events))]
    for event, some, rows in zip(events, options, features_of(events, options), strict=True):
        assert rows.shape == (len(some), len(FEATURES)) and np.isfinite(rows).all()
        assert np.array_equal(rows, features_of([event], [some])[0])


def test_a_long_story_offers_few_parents_and_always_its_first_event(trees):
    known = [event for tree in trees for event in tree.events]
    events = [
        replace(known[number % len(known)], id=event_id(number), start=number * DAY, end=number * DAY)
        for number in range(120)
    ]
    label = StoryLabel("long", [EventLabel(["any"], [0]) for _ in events])
    choices = parents.choices_in([LabelledTree(label, events)], FAST.models.parent)
    assert max(len(choice.options) for choice in choices) == PARENTS_NEAR + PARENTS_THROUGHOUT
    assert all(choice.credits[0] == 1 for choice in choices)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda story: story["events"][1].update(parents=[1]), "a parent that is not earlier"),
        (lambda story: story["events"][1].update(articles=["absent"]), "'absent', which no later file has"),
        (lambda story: story["events"][1].update(parents=[]), "must be JSON Lines of edges"),
        (
            lambda story: story["events"].insert(0, story["events"][-1] | {"parents": ["root"]}),
            "starts before",
        ),
        (lambda story: story.update(split="train"), "no story for the split 'test'"),
    ],
)
def test_bad_edges_are_refused(tmp_path, spoil, cause):
    story = sample_edges(lambda _: 0)[0]
    spoil(story)
    with pytest.raises(StoryForestError, match=cause):
        parents.evaluate_parent([write_jsonl(tmp_path / "edges.jsonl", [story]), SAMPLE], FAST)


def test_a_third_of_each_sets_shipped_edges_is_held_out():
    stories = read_jsonl(ROOT / "recipes/labels/edges.jsonl")
    for name in {story["set"] for story in stories}:
        own = [story for story in stories if story["set"] == name]
        own.sort(key=lambda story: sha256(story["story"].encode()).hexdigest())
        assert [story["split"] == "test" for story in own] == [row % 3 == 0 for row in range(len(own))]
