"""Some articles, or some events, that are compared as one."""

from collections.abc import Sequence
from dataclasses import dataclass

from storyforest.domain.gist import Gist
from storyforest.domain.membership import Member
from storyforest.domain.records import Event, Node, Story
from storyforest.domain.signature import Signature


@dataclass(slots=True)
class Group:
    """An event, known by its id; or else a new article or a part of an event, known by its members."""

    signature: Signature
    id: str = ""
    members: Sequence[Member] = ()


@dataclass(slots=True)
class EventGroup:
    """A story, a part of one, or a new event."""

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
