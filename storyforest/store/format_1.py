"""The records of format 1 that format 2 has changed. Only an upgrade reads them."""

from storyforest.domain.gist import Gist
from storyforest.domain.membership import Member
from storyforest.domain.record import Record
from storyforest.domain.records import Frame, Reason

REBUILT_INDEXES = ("word:", "event:", "story:")  # How their names start.
# The places of two fields that format 2 has dropped. Both held bytes, and the fields that follow them do not.
RAW_VECTOR = 2  # In an "original". Nothing read it; the centred vector is in the article's gist.
TITLE_HASHES = 7  # In an "entry". They are now made from the title when they are needed.


class Placement(Record):
    event: str
    links: dict[str, float]  # By the id of the other article.


class Event(Record):
    id: str
    members: list[Member]
    gist: Gist
    reason: Reason
    story: str
    parent: str | None
    title: str
    keywords: dict[str, str]
    words: list[str]
    frame: Frame
    edited: bool
    name: str
    topic: str | None
    heat: int
    marks: bytes


class Node(Record):
    event: str
    start: int
    end: int
    articles: int
    parent: str | None
    compatibility: float
    pinned: bool


class Story(Record):
    id: str
    nodes: list[Node]
    gist: Gist
    posted: dict[int, int]
    title: str
    keywords: dict[str, str]
    topic: str | None
    edited: bool
    name: str
    words: list[str]
    category: str
    latest: str
    source_count: int
    heat: int
    volume: list[int]
    marks: bytes
