"""What a forest stores. Times are whole seconds since 1970."""

from datetime import UTC, datetime
from datetime import date as Date
from json import loads
from typing import Literal

from msgspec import field
from msgspec.structs import astuple
from pydantic import JsonValue

from storyforest.domain.analysis import Account, Predicate
from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.corrections import CORRECTION, Correction
from storyforest.domain.fingerprint import Fingerprint
from storyforest.domain.gist import Gist
from storyforest.domain.membership import Member, originals_among
from storyforest.domain.record import Record

DAY = 86400
# Room for a story's number where it is packed with another. It is large after a restore; see `resumption`.
STORY_BITS = 44
STORY_MASK = (1 << STORY_BITS) - 1
KEYWORDS = 16  # Of an article.


class State(Record):
    """A forest's settings and counters. Each forest has one."""

    profile: str = "standard"
    encoder: str = ""
    # The last number given to each kind of thing. None is used twice.
    articles: int = 0
    events: int = 0
    stories: int = 0
    topics: int = 0
    relayed: int = 0  # The last change known to have reached `news.updates`.
    textless: bool = False  # Some article was stored without its text.
    corrections: int = 0  # The last number given to one.
    revived_at: int = 0  # The last change before an undo last gave a story its id back.
    reanalysed_at: int = 0  # The last change before an article last got a new analysis or publisher.
    origin: str = ""  # A hash of its first article, which tells it from other stores' forests of its name.


class FieldChange(Record, order=True):
    """The last change of one of an article's own fields."""

    sent_at: float
    json: str  # Of its value, which is null if it was removed.


class StoredArticle(Record):
    """An article as it is stored: its current version as JSON, and what is kept of its analysis.

    A withdrawn article stays as a tombstone, which has no text and no language.
    """

    json: str
    lang: str = ""
    model: str = ""  # The version of the heads that analysed it.
    deleted: bool = False  # By an editor, and so for good.
    digest: str = ""  # Of its content, if `json` leaves the text out.
    predicates: list[Predicate] = []
    # How its versions are told from other articles with its id; see `engine.identity`.
    given_id: str = ""  # The id that it came with, if another article had that.
    fingerprint: Fingerprint | None = None  # Kept if `json` lacks the text, or if it has a `given_id`.
    earlier: list[int] = []  # The `Fingerprint.content` of its other versions.
    restated_at: datetime | None = None  # When its own fields, or its `updated_at`, were last received.
    first_number: int = 0  # The `Member.number` of its first version, if it has been placed again since.
    field_changes: dict[str, FieldChange] = {}  # They stand over what any version came with.

    def own_fields(self, article: Article) -> dict[str, JsonValue]:
        """As readers see them. `article` is its own, which callers have parsed already."""
        if not self.field_changes:
            return article.metadata
        changed = {name: loads(change.json) for name, change in self.field_changes.items()}
        unchanged = {name: value for name, value in article.metadata.items() if name not in changed}
        return {name: value for name, value in changed.items() if value is not None} | unchanged

    @property
    def is_tombstone(self) -> bool:
        return not self.lang

    @property
    def received(self) -> ReceivedArticle:
        """The article, parsed anew at each call."""
        received = ReceivedArticle.model_validate_json(self.json)
        if self.digest:
            received.__dict__["digest"] = self.digest
        return received


class WindowArticle(Record):
    """The first fields of an `IndexedArticle`: all that `linking.window` keeps in memory."""

    member: Member
    page: str
    lang: str
    title: str
    gist: Gist
    keys: bytes  # The hashes of its keywords, filled up to KEYWORDS with zeros, as little-endian uint32.
    passages: bytes  # The hashes of its clauses, likewise.


class IndexedArticle(WindowArticle):
    """An article as clustering sees it: its gist, keywords and hashes, and not its text."""

    keywords: dict[str, str]  # From term to label, the heaviest first.
    account: Account
    places: list[str]
    actors: list[str]

    @property
    def window_article(self) -> WindowArticle:
        return WindowArticle(*astuple(self)[: len(WindowArticle.__struct_fields__)])


class Reason(Record):
    """Why an event is where it is."""

    stories: dict[str, float] = {}  # The stories that it was compared with, and their scores.
    action: Literal["start", "extend", "insert"] = "start"
    score: float = 0.0  # Of the best parent, whether or not it was good enough.


class Toll(Record):
    """A count of dead, injured or missing, and the article that gave it."""

    count: int
    article: str
    source: str
    time: int


class Frame(Record):
    """What happened, who took part, where and when, as an event's articles agree; see `forest.frames`."""

    category: str = ""
    trigger: str | None = None
    participants: list[str] = []
    place: str | None = None
    date: Date | None = None
    tolls: dict[str, Toll] = {}
    media_topic: str = ""
    # Of the place, if GeoNames has it.
    country: str | None = None
    latitude: float | None = None
    longitude: float | None = None


class Coverage(Record):
    """Running totals for an event that has outgrown its sample; see `forest.coverage`. Each is capped."""

    grain: int = 1  # Seconds.
    volume: dict[int, int] = {}  # The articles in each span of that length.
    tolls: dict[str, Toll] = {}
    # The rest leaves reprints out.
    originals: int = 0
    publishers: list[int] = []  # Their hashes.
    earliest: list[Member] = []  # The title comes from these.


class Event(Record):
    """The articles that report one happening: one node of a story's tree.

    Its articles are `Membership` rows, so that no part of this record grows with them.
    """

    id: str
    articles: int
    start: int
    end: int
    sample: list[Member]  # All of a small event's members; see `sample_of`.
    gist: Gist
    reason: Reason
    story: str = ""
    parent: str | None = None
    # The rest is for readers, and is derived at each commit; see `forest.descriptions`.
    title: str = ""
    keywords: dict[str, str] = {}
    frame: Frame = field(default_factory=Frame)
    edited: bool = False  # Whether it has a constraint.
    topic: str | None = None
    source_count: int = 0
    heat: int = 0  # What it trends by; see `forest.coverage`.
    coverage: Coverage | None = None
    language: int = 0  # That of most of its articles; see `signatures.main_language`.

    @property
    def rank(self) -> tuple[int, int]:
        """The key that orders the events of a story: by start, and then by the age of the id."""
        return self.start, age(self.id)

    @property
    def sampled_originals(self) -> list[Member]:
        return originals_among(self.sample)


class Node(Record):
    """An event's place in its tree. A story holds these, and so is rearranged without reading its events."""

    event: str
    start: int
    end: int
    articles: int
    parent: str | None = None
    compatibility: float = 0.0  # With the parent.
    # The rest is what readers rank and name events by; see `forest.significance`.
    publishers: int = 0  # Of its originals.
    originals: int = 0
    terms: bytes = b""  # Its keywords' marks, as little-endian uint16, those in its headline first.
    headline_terms: int = 0
    flaws: int = 0  # Of its headline.

    @property
    def rank(self) -> tuple[int, int]:
        """As `Event.rank`. A parent ranks before its children, so no tree has a cycle."""
        return self.start, age(self.event)


class Story(Record):
    """A tree of events about one matter."""

    id: str
    nodes: list[Node]  # Sorted by rank.
    gist: Gist
    posted: dict[int, int] = {}  # The terms under which it may be in the postings, with its weight there.
    title: str = ""
    keywords: dict[str, str] = {}
    topic: str | None = None
    edited: bool = False  # Whether it has a constraint.
    category: str = ""
    latest: str = ""  # The title of its latest event that matters.
    source_count: int = 0
    heat: int = 0
    volume: list[int] = []  # Its articles, in equal spans from its start to its end.
    media_topic: str = ""
    first_publisher: str = ""  # The key of its earliest article's publisher.

    @property
    def start(self) -> int:
        return self.nodes[0].start

    @property
    def end(self) -> int:
        return max(node.end for node in self.nodes)

    @property
    def articles(self) -> int:
        return sum(node.articles for node in self.nodes)


class Quote(Record):
    text: str
    article: str
    source: str | None


class Fact(Record):
    subject: str
    subject_type: str
    relation: str
    object: str
    object_type: str
    confidence: float
    sentence: Quote


class Enrichment(Record):
    """An event's summary and facts, and what they are made from. Clustering never reads it."""

    event: str
    story: str
    parent: str | None = None
    sources: dict[str, int] = {}  # The articles that may be quoted, with their `Member.number`.
    stamp: int = 0  # A new value whenever `parent` or `sources` changes.
    is_due: bool = True
    summary: list[Quote] = []
    facts: list[Fact] = []
    doublings: int = 0  # The bit length of its event's size when the sources were chosen.


class Applied(Record):
    """A correction that has been made."""

    json: str
    story: str
    event: str | None = None
    number: int = 0  # Counts up with each of the forest's corrections.
    time: int = 0  # By the clock of the forest's owner; 0 if format 1 no longer knew it.
    stories: list[str] = []  # All that it touched.
    undone_by: str = ""

    @property
    def correction(self) -> Correction:
        return CORRECTION.validate_json(self.json)


class Topic(Record):
    """A community of keywords in one week's co-occurrence graph."""

    id: str
    keywords: dict[str, str]  # From term to label, the commonest first.


class Schedule(Record):
    """When a week's topics are next due."""

    arrivals: int = 0
    due_at: int = 0


def age(id: str) -> int:
    """The number at the end of an id. Ids count up, so a smaller number means an older thing."""
    return int(id.rpartition("-")[2])


def event_id(number: int) -> str:
    return f"event-{number}"


def story_id(number: int) -> str:
    return f"story-{number}"


def moment(time: int) -> datetime:
    return datetime.fromtimestamp(time, UTC)
