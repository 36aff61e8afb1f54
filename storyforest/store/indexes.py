"""The ordered indexes that queries read, and how each record appears in them.

A story or an event has a card, which holds all that it is sorted and bounded by. The card is filed once in
each order, and once under its path. An event's path starts with its story's. Words are not indexed here;
see `views.search`.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Literal, get_args

from msgspec import Struct, json
from msgspec.structs import astuple

from storyforest.domain.membership import Member, Membership
from storyforest.domain.records import DAY, Applied, Enrichment, Event, IndexedArticle, Story
from storyforest.store.contract import PAGE, Store

ARTICLES = "articles"  # Oldest first.
LATEST = "latest"  # Stories, the most recently active first.
MEMBERS = "members"  # Each article as JSON, after the id of its event.
CORRECTIONS = "corrections"  # Newest first.
EDITED = "edited"  # The ids of the stories that have a constraint.
DUE = "due"  # The paths of the events whose summaries and facts are to be made.

Level = Literal["story", "event"]
Order = Literal["latest", "size", "trending"]
Rows = set[tuple[str, str]]

# Beyond any date or count, so that times before 1970, and reversed orders, are positive too.
_OFFSET = 10**12
RANK_LENGTH = 13
# The orders of time are shelved by how long after its start a card ranks. On each shelf, the cards that
# start before a date then begin at a known place, however much has happened since.
_REACHES = (2 * DAY, 16 * DAY, 128 * DAY, _OFFSET)


class Card(Struct, array_like=True, gc=False):
    """What a story or an event is sorted and filtered by. It is stored in the index's rows."""

    path: str
    start: int
    end: int
    articles: int
    sources: int
    heat: int

    @property
    def id(self) -> str:
        return self.path.split("/")[-2]

    def value(self, order: Order) -> int:
        return self.end if order == "latest" else self.articles if order == "size" else self.heat


parse_card = json.Decoder(Card).decode
_parse_member = json.Decoder(Member).decode
_encode = json.Encoder().encode


def card_prefix(path: str) -> str:
    return f'["{path}"'


def place_of(value: int, path: str) -> str:
    """How a card's row in an order begins. No other card has this place."""
    return rank(value) + card_prefix(path)


def rank(value: int) -> str:
    """A number as a string that sorts the greatest first."""
    return str(max(_OFFSET - value, 0)).zfill(RANK_LENGTH)


def path_of(story: str, event: str | None = None) -> str:
    return f"{story}/{event}/" if event else f"{story}/"


def shelves(level: Level, order: Order) -> dict[str, int]:
    """The indexes that make up an order, each with its reach."""
    reaches = (_OFFSET,) if order == "size" else _REACHES
    return {f"{level}:{order}:{number}": reach for number, reach in enumerate(reaches)}


def card_index(level: Level) -> str:
    return f"{level}:cards"


def topic_index(level: Level, topic: str) -> str:
    """The name of the index that lists the paths of a topic's stories or events."""
    return f"{level}:topic:{topic}"


def id_in(member: str) -> str:
    """The id in a row of ARTICLES, LATEST or CORRECTIONS."""
    return member.split(" ", 1)[1]


def members_of(store: Store, event: str, expected: int) -> Iterator[Member]:
    """An event's members as last committed, in no order. `expected`, their number, only sizes the read."""
    prefix = f"{event}/"
    rows = chain.from_iterable(store.scan(MEMBERS, min(expected + 1, PAGE), after=prefix))
    return (_parse_member(row[len(prefix) :]) for row in takewhile(lambda row: row.startswith(prefix), rows))


def rows_of(record: object) -> Rows:
    """The (index, row) pairs that a record is listed under. A commit writes the difference between two."""
    match record:
        case None:
            pass
        case Membership(member=member):
            fields = astuple(member) if member.counted_as else astuple(member)[:-1]
            return {(MEMBERS, f"{record.event}/{_encode(fields).decode()}")}
        case IndexedArticle(member=member):
            return {(ARTICLES, f"{_OFFSET + member.time:013} {member.id}")}
        case Event():
            return _filed("event", path_of(record.story, record.id), record)
        case Story():
            listed = {(LATEST, f"{rank(record.end)} {record.id}"), *[(EDITED, record.id)] * record.edited}
            return _filed("story", path_of(record.id), record) | listed
        case Enrichment() if record.is_due:
            return {(DUE, path_of(record.story, record.event))}
    return set()


def correction_rows(id: str, made: Applied | None) -> Rows:
    return {(CORRECTIONS, f"{rank(made.number)} {id}")} if made else set()


def _filed(level: Level, path: str, record: Event | Story) -> Rows:
    start = record.start
    card = Card(path, start, record.end, record.articles, record.source_count, record.heat)
    text = _encode(card).decode()
    rows = {(card_index(level), text)}
    for order, names, reaches in _SHELVES[level]:
        value = card.value(order)
        rows.add((names[bisect_left(reaches, value - start)], rank(value) + text))
    if record.topic:
        rows.add((topic_index(level, record.topic), path))
    return rows


def _shelves_by_order(level: Level) -> list[tuple[Order, list[str], list[int]]]:
    """Each order, with its shelves' names and their reaches."""
    return [(it, list(shelves(level, it)), list(shelves(level, it).values())) for it in get_args(Order)]


_SHELVES = {level: _shelves_by_order(level) for level in get_args(Level)}
