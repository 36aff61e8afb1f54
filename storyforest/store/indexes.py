"""The ordered indexes that queries read, and how each record appears in them.

A story or an event has a card, which holds all that it is sorted and bounded by. The card is filed once in
each order, and once under its path. A word's index holds paths alone, so a story that grows rewrites only
its cards. An event's path starts with its story's, so one row serves the search for either.
"""

from typing import Literal, NamedTuple, get_args

from storyforest.store.records import DAY, Entry, Event, Story

ARTICLES = "articles"  # Oldest first.
LATEST = "latest"  # Stories, the most recently active first.

Level = Literal["story", "event"]
Order = Literal["latest", "size", "trending"]
Rows = set[tuple[str, str]]

# Beyond any date or count, so that times before 1970, and reversed orders, are positive too.
_OFFSET = 10**12
RANK_LENGTH = 13
# The orders of time are shelved by how long after its start a card ranks. On each shelf, the cards that
# start before a date then begin at a known place, however much has happened since.
_REACHES = (2 * DAY, 16 * DAY, 128 * DAY, _OFFSET)


class Card(NamedTuple):
    path: str
    start: int
    end: int
    articles: int
    sources: int
    heat: int

    @classmethod
    def parse(cls, text: str) -> "Card":
        path, start, end, articles, sources, heat = text.split(" ")
        return cls(path, int(start), int(end), int(articles), int(sources), int(heat))

    @property
    def id(self) -> str:
        return self.path.split("/")[-2]

    def value(self, order: Order) -> int:
        return self.end if order == "latest" else self.articles if order == "size" else self.heat

    def place(self, order: Order) -> str:
        """Where it comes in an order. No other card has this place."""
        return rank(self.value(order)) + self.path


def rank(value: int) -> str:
    """Sorts the greatest first."""
    return f"{max(_OFFSET - value, 0):0{RANK_LENGTH}}"


def path_of(story: str, event: str | None = None) -> str:
    return f"{story}/{event}/" if event else f"{story}/"


def shelves(level: Level, order: Order) -> dict[str, int]:
    """The indexes that make up an order, each with its reach."""
    reaches = (_OFFSET,) if order == "size" else _REACHES
    return {f"{level}:{order}:{number}": reach for number, reach in enumerate(reaches)}


def card_index(level: Level) -> str:
    return f"{level}:cards"


def word_index(word: str) -> str:
    return f"word:{word}"


def id_in(member: str) -> str:
    """The article or story that a member of ARTICLES or LATEST stands for."""
    return member.split(" ", 1)[1]


def rows_of(record: Entry | Event | Story | None) -> Rows:
    match record:
        case Entry(member=member):
            return {(ARTICLES, f"{_OFFSET + member.time:013} {member.id}")}
        case Event():
            return _filed("event", path_of(record.story, record.id), record)
        case Story():
            return _filed("story", path_of(record.id), record) | {(LATEST, f"{rank(record.end)} {record.id}")}
    return set()


def _filed(level: Level, path: str, record: Event | Story) -> Rows:
    card = Card(path, record.start, record.end, record.articles, record.source_count, record.heat)
    text = " ".join(map(str, card))
    rows = {(word_index(word), path) for word in record.words}
    rows.add((card_index(level), text))
    for order in get_args(Order):
        value = card.value(order)
        shelf = next(name for name, reach in shelves(level, order).items() if value - card.start <= reach)
        rows.add((shelf, rank(value) + text))
    return rows
