"""The document graph, with the classifier's scores given by hand."""

import pytest

from storyforest.events.grouping import EventGrouper
from storyforest.store.ledger import Ledger
from storyforest.store.records import Member
from tests.synthetic import entry_of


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
