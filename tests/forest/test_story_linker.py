"""Stories under a judge that knows each event's matter, and under the shipped one. All news is invented."""

from dataclasses import replace
from datetime import timedelta
from random import Random

import numpy as np
import pytest

from storyforest.domain.corrections import MergeStories
from storyforest.domain.gist import CHANNELS, FACET_SHIFT, agreement, make_gists
from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.forest import overlaps
from storyforest.forest.linker import JOIN, STAY
from storyforest.store.integrity import check
from storyforest.views.reader import Reader
from tests.invariants import check_forest
from tests.news import NOW, analyse, feed, groups
from tests.synthetic import WORDS


class Desk:
    """Each report is an event of its own, about the matter that the first letter of its id names."""

    def __init__(self, store, pipeline):
        self.store, self.pipeline = store, pipeline
        self.across = 0.0  # The score of two groups of different matters.
        self._random, self._written = Random(0), 0
        models = replace(
            pipeline.models, same_event=lambda rows, *_: np.zeros(len(rows)), same_story=self._judge
        )
        self.engine = Engine(store, models)

    def report(self, letters):
        for letter in letters:
            self._written += 1
            words = [WORDS[0], *self._random.sample(WORDS[ord(letter) * 10 :][:10], 6), WORDS[-self._written]]
            moment = NOW - timedelta(days=60) + timedelta(hours=self._written)
            row = {
                "id": f"{letter}{self._written}",
                "title": " ".join(words),
                "published_at": moment.isoformat(),
            }
            self._tables = self.engine.transact(
                lambda clusterer: clusterer.tables
            )  # The one that the engine keeps.
            self.engine.apply(analyse(self.pipeline, [row]))

    def stories(self):
        check_forest(self.store)
        assert not list(check(self.store))
        trees = Reader(self.store).all_trees()
        return {tree.id: "".join(sorted(event.articles[0][0] for event in tree.events)) for tree in trees}

    def _judge(self, features, group, candidates):
        assert np.isfinite(features).all()
        return np.array(
            [0.9 if self._matter(it) == self._matter(group) else self.across for it in candidates]
        )

    def _matter(self, group):
        letters = [self._tables.events[node.event].sample[0].id[0] for node in group.nodes]
        return max(sorted(letters), key=letters.count)


@pytest.fixture
def desk(store, fast):
    return Desk(store, fast)


def test_a_story_of_two_matters_splits_when_it_has_doubled_and_the_larger_part_keeps_the_id(desk):
    desk.across = 0.9
    desk.report("aabbbbb")
    assert desk.stories() == {"story-1": "aabbbbb"}
    desk.across = 0.0
    desk.report("b")
    assert desk.stories() == {"story-1": "bbbbbb", "story-2": "aa"}
    log = [change.decode() for change in desk.store.changes(0, 1000)]
    assert sum('"split_from":"story-1"' in change and '"story":"story-2"' in change for change in log) == 1


def test_two_stories_unite_once_the_judge_accepts_them_and_the_older_id_survives(desk):
    desk.report("aaabbb")
    assert desk.stories() == {"story-1": "aaa", "story-2": "bbb"}
    desk.across = 0.8
    desk.report("b")
    assert desk.stories() == {"story-1": "aaabbbb"}
    assert Reader(desk.store).story("story-2").id == "story-1"


@pytest.mark.parametrize(("at_first", "stories"), [(0.0, 2), (0.9, 1)])
def test_a_score_between_staying_and_joining_changes_nothing(desk, at_first, stories):
    desk.across = at_first
    desk.report("abab")
    desk.across = (STAY + JOIN) / 2
    desk.report("a" * 14)
    assert len(desk.stories()) == stories


def test_a_story_that_an_editor_has_merged_never_splits(desk):
    desk.report("ab")
    merge = MergeStories(action="merge_stories", story="story-1", other="story-2")
    desk.engine.correct(Corrected.of("default", merge))
    desk.across = JOIN
    desk.report("ab")
    desk.across = 0.0
    desk.report("aaaaaa")
    assert desk.stories() == {"story-1": "aaaaaaaabb"}


def test_a_story_larger_than_its_sample_is_split_whole(desk):
    desk.across = 0.9
    desk.report("aab" * 21)
    desk.across = 0.0
    desk.report("a")
    assert desk.stories() == {"story-1": "a" * 43, "story-2": "b" * 21}


MATTERS = {
    "lens": [
        "Norvane unveils a contact lens that measures blood sugar",
        "Drugmaker Helix licenses Norvane's blood sugar contact lens",
        "Norvane and Helix begin trials of glucose-sensing contact lens",
    ],
    "fine": [
        "Norvane fined 900 million euros in antitrust case over search results",
        "Norvane appeals against 900 million euro antitrust fine",
        "Court upholds antitrust fine against Norvane over search results",
    ],
    "drones": [
        "Norvane buys drone maker Skyreach to beam internet to remote areas",
        "Skyreach internet drone crashes on first test flight for Norvane",
        "Norvane shuts its Skyreach drone project after crash",
    ],
}


def test_a_shared_prominent_name_is_no_reason_to_join(store, pipeline):
    rows = [
        {
            "id": f"{matter}{number}",
            "title": title,
            "published_at": (NOW - timedelta(days=100 - 12 * number - shift)).isoformat(),
        }
        for shift, (matter, titles) in enumerate(MATTERS.items())
        for number, title in enumerate(titles)
    ]
    feed(Engine(store, pipeline.models), analyse(pipeline, rows))
    assert groups(store, "story") == {frozenset(f"{matter}{it}" for it in range(3)) for matter in MATTERS}


@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_overlaps_equal_the_plain_comparison(seed):
    random, count = np.random.default_rng(seed), 6
    owners = np.arange(count).repeat(20) << 32
    facts = np.unique(
        owners | random.integers(3, size=len(owners)) << FACET_SHIFT | random.integers(30, size=len(owners))
    )
    terms = owners | random.integers(60, size=len(owners))
    gists = make_gists(
        terms, random.random((len(terms), len(CHANNELS))), random.normal(size=(count, 8)), facts, 128
    )
    found = overlaps.overlaps_of(overlaps.pack(gists), 1)[0, 1:]
    likeness = gists[0].compare(gists[1:])
    expected = np.hstack([likeness.cosine, likeness.mine_found, likeness.theirs_found])
    assert np.allclose(found[:, : overlaps.AGREEMENT], expected, atol=1e-5)
    assert np.allclose(
        found[:, overlaps.AGREEMENT :], agreement(gists[:1], gists[1:], np.zeros(count - 1, int))
    )
