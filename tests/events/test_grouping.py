"""The document graph, with the classifier's scores given by hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from storyforest.events.grouping import EventGrouper
from storyforest.profile import CHANNELS
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Member
from tests.synthetic import entry_of, profile_of


class Graph:
    def __init__(self, store):
        self.ledger = Ledger(store)
        self.grouper = EventGrouper(self.ledger)

    def add(self, id, **links):
        number = self.ledger.next_number("articles")
        member = Member(number, id, number, "")
        self.ledger.entries.put(id, entry_of(member, id))
        self.grouper.place(member, links)

    def events(self):
        return {
            event.id: "".join(member.id for member in event.members) for event in self.ledger.events.changed()
        }


@pytest.fixture
def graph(store):
    return Graph(store)


def test_when_an_article_joins_two_events_the_older_id_survives(graph):
    graph.add("a")
    graph.add("b", a=0.35)
    graph.add("c", b=0.9)
    graph.add("d", a=0.9, b=0.9, c=0.9)
    assert graph.events() == {"event-1": "abcd"}
    assert graph.ledger.resolve("event-2") == "event-1"


def test_a_bridge_does_not_fuse_events_that_were_found_to_differ(graph):
    graph.add("a")
    graph.add("b", a=0.9)
    graph.add("x", a=0.0, b=0.0)
    graph.add("y", x=0.9, a=0.0, b=0.0)
    graph.add("z", a=0.9, b=0.9, x=0.8, y=0.8)
    assert graph.events() == {"event-1": "abz", "event-2": "xy"}


def test_louvain_splits_an_event_that_has_grown_two_halves_and_the_larger_keeps_the_id(graph):
    graph.add("a")
    graph.add("b", a=0.9)
    graph.add("c", a=0.9, b=0.9)
    graph.add("w", c=0.5)
    assert graph.events() == {"event-1": "abcw"}
    graph.add("x", w=1.0, a=0.1)
    graph.add("y", w=1.0, x=1.0, a=0.1)
    graph.add("z", w=1.0, x=1.0, y=1.0, b=0.1)
    assert sorted(graph.events().values()) == ["abc", "wxyz"]


def test_when_the_only_bridge_is_withdrawn_the_largest_part_keeps_the_id(graph):
    graph.add("a")
    graph.add("b", a=0.9)
    graph.add("c", b=0.9)
    graph.add("d", c=0.9)
    graph.grouper.remove("b")
    assert graph.events() == {"event-1": "cd", "event-2": "a"}


@pytest.mark.parametrize(
    ("reports", "days_later", "is_alike", "joins"),
    [(60, 2, False, False), (60, 2, True, True), (60, 0, False, True), (20, 2, False, True)],
)
def test_only_a_large_quiet_event_asks_a_latecomer_to_be_like_it_as_a_whole(
    graph, reports, days_later, is_alike, joins
):
    graph.add("0")
    for number in range(1, reports):
        graph.add(str(number), **{str(number - 1): 0.9})
    number = graph.ledger.next_number("articles")
    late = Member(number + days_later * DAY, "late", number, "")
    entry = entry_of(late, "late")
    if not is_alike:
        entry = replace(entry, profile=profile_of([500], np.ones((1, len(CHANNELS))), np.ones(384)))
    graph.ledger.entries.put("late", entry)
    graph.grouper.place(late, {"0": 0.6, "1": 0.6})
    assert (graph.grouper.home("late").id == graph.grouper.home("0").id) == joins
