"""The two sides of a comparison: groups of articles for the event linker, of events for the story linker."""

from collections.abc import Sequence
from dataclasses import dataclass

from storyforest.domain.gist import Gist
from storyforest.domain.membership import Member
from storyforest.domain.records import Event, Node, Story
from storyforest.domain.signature import Signature


@dataclass(slots=True)
class ArticleGroup:
    """Articles that the same-event SVM sees as one: a stored event, a new article or a part of an event.

    A stored event has an `id`. The other two list their `members`.
    """

    signature: Signature
    id: str = ""
    members: Sequence[Member] = ()


@dataclass(slots=True)
class EventGroup:
    """Events that the same-story SVM sees as one: a story, a part of a story, or a single new event."""

    nodes: Sequence[Node]  # In order of time.
    gist: Gist

    @classmethod
    def of(cls, record: Event | Story) -> "EventGroup":
        if isinstance(record, Story):
            return cls(record.nodes, record.gist)
        return cls([Node(record.id, record.start, record.end, record.articles)], record.gist)

    @property
    def articles(self) -> int:
        return sum(node.articles for node in self.nodes)
