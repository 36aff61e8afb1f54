"""What queries return. `model_dump_json()` of each is what the commands print with --json."""

from datetime import date as Date
from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import ConfigDict, Field, JsonValue

from storyforest.domain.corrections import Correction
from storyforest.domain.messages import Fact as Fact
from storyforest.domain.messages import Quote as Quote
from storyforest.domain.messages import Update
from storyforest.domain.validated import Validated

T = TypeVar("T")


class View(Validated):
    model_config = ConfigDict(frozen=True)


class Page(View, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Null on the last page.")


class Changes(View):
    items: list[Update]
    next_cursor: str = Field(description="Where to go on, now or later.")
    more: bool = Field(description="Whether the log already goes further.")


MatchingArticles = Annotated[
    int | None,
    Field(
        exclude_if=lambda count: count is None,
        description="In a search that tests articles: how many of its own meet the filters.",
    ),
]


class StorySummary(View):
    id: str
    title: str
    keywords: list[str]
    topic: str | None
    started_at: datetime
    ended_at: datetime
    event_count: int
    article_count: int
    matching_articles: MatchingArticles = None
    source_count: int
    first_publisher: str | None = Field(default=None, description="That of its earliest article.")
    category: str
    media_topic: str = Field(default="", description="The commonest among its events.")
    latest: str = Field(description="Where it stands: the title of its latest event that matters.")
    volume: list[int] = Field(description="Its articles, in equal spans from its start to its end.")
    edited: bool


class Topic(View):
    id: str
    title: str = Field(description="From the title of its first story.")
    keywords: list[str]
    stories: list[StorySummary] = Field(description="Its largest recent stories, up to five.")


class EventReason(View):
    """Why an event is where it is."""

    action: Literal["start", "extend", "insert"]
    parent_score: float
    story_scores: dict[str, float]


class Toll(View):
    count: int
    article: str
    source: str | None
    as_of: datetime


class Frame(View):
    """What an event's articles agree happened."""

    category: str = Field(description="Empty where the model is unsure.")
    media_topic: str = Field(default="", description="One of IPTC's 17. Empty where the model is unsure.")
    trigger: str | None
    participants: list[str]
    place: str | None = Field(description="Null where the model is unsure.")
    country: str | None = Field(default=None, description="The place's ISO 3166 code, if GeoNames has it.")
    latitude: float | None = None
    longitude: float | None = None
    date: Date | None
    dead: Toll | None = None
    injured: Toll | None = None
    missing: Toll | None = None


class Event(View):
    id: str
    story: str
    parent: str | None
    title: str
    keywords: list[str]
    started_at: datetime
    ended_at: datetime
    articles: list[str]
    article_count: int
    matching_articles: MatchingArticles = None
    source_count: int
    first_publisher: str | None = Field(default=None, description="That of its earliest article.")
    frame: Frame
    summary: list[Quote] = Field(description="Up to three sentences that say what was new.")
    facts: list[Fact]
    reason: EventReason
    topic: str | None
    edited: bool
    significance: float = Field(description="How much it matters to its story. A lone report has 1.")
    folded: int = Field(default=0, description="In a tree with a `limit`, the hidden events under it.")


class Branch(View):
    """An event and what grew from it, less the branches that fork from it."""

    id: str = Field(description="That of its first event.")
    parent: str | None = Field(description="The branch that it forks from.")
    name: str
    lead: str = Field(description="The event whose headline names it.")
    started_at: datetime
    ended_at: datetime
    event_count: int
    article_count: int
    events: list[str] = Field(description="Those of its events that are not folded.")


class Cut(View):
    """How a tree is less than its whole story. A parameter that left nothing out is null."""

    until: datetime | None
    branch: str | None
    under: str | None
    limit: int | None
    event_count: int = Field(description="The tree's events, with those that are folded.")
    sentence: str


class StoryFact(Fact):
    events: list[str] = Field(description="Those in which it was found.")


class Story(StorySummary):
    events: list[Event]  # By start, so a parent comes before its children.
    facts: list[StoryFact]
    folded: int = Field(description="With a `limit`, the hidden events that have no shown ancestor.")
    branches: list[Branch] = Field(description="The largest, each followed by those that fork from it.")
    cut: Cut | None = Field(description="Null if the tree is the whole story.")


class ArticleSummary(View):
    id: str
    title: str
    published_at: datetime
    undated: bool = Field(description="It has no usable date, and is placed at its time of receipt.")
    source: str | None
    publisher: str | None = Field(default=None, description="The one name of its outlet.")
    url: str | None
    lang: str
    event: str
    story: str
    duplicate_of: str | None
    frame: Frame  # Its event's.
    metadata: dict[str, JsonValue]


class FoundArticle(ArticleSummary):
    snippet: str = Field(description="Plain text: the passage that shows the match, or else the opening.")
    highlights: list[tuple[int, int]] = Field(
        description="Where each match starts and ends in the snippet, in Unicode code points."
    )


class Arrival(View):
    """When one publisher took up an event or a story."""

    publisher: str
    first_at: datetime
    reprint: bool = Field(description="It has only reprinted what others wrote.")
    article: str = Field(description="Its first.")
    articles: int


class Spread(View):
    items: list[Arrival] = Field(description="The earliest first.")


class Count(View):
    key: str = Field(description="A day, an hour, or a value that the filter of the same name takes.")
    articles: int


class Counts(View):
    items: list[Count]


class Share(View):
    search: str
    articles: int
    share: float = Field(
        description="Of the sum over the searches. An article counts for each that finds it."
    )


class KeyedShare(Share):
    key: str = Field(description="As in a count.")


class Shares(View):
    totals: list[Share] = Field(description="One for each search, in the order given.")
    items: list[KeyedShare] = Field(description="For each key, one for each search.")


class EntitySummary(View):
    """A person or an organisation."""

    id: str = Field(description="It is made from the name, so it is the same in every forest.")
    name: str
    type: Literal["person", "organisation"] | None = Field(description="Null where the name does not tell.")
    article_count: int


class Entities(View):
    items: list[EntitySummary]


class Entity(EntitySummary):
    names: list[str] = Field(description="What its latest articles call it, the commonest first.")
    event_count: int
    story_count: int
    timeline: list[Count] = Field(description="Its articles on each day that has some, in UTC.")


class Match(View):
    """An event that an article was compared with when it was placed, and its article most like that one."""

    article: str
    title: str
    event: str
    score: float
    shared_keywords: list[str]


class ArticleReason(View):
    """Why an article is in its event."""

    action: Literal["start", "join", "regroup", "reprint", "edit"]
    sentence: str
    score: float | None = Field(default=None, description="With which it joined.")
    shared_keywords: list[str] = Field(default=[], description="With the event's other articles.")


class ArticleDetail(ArticleSummary):
    text: str
    model: str  # The version of the models that analysed it.
    keywords: list[str]
    reason: ArticleReason
    matches: list[Match]


class Placing(View):
    """Where a text would go."""

    action: Literal["merge", "extend", "insert", "start"] = Field(
        description="Into an event; as a new event under a parent; under a story's root; as a new story."
    )
    story: str | None
    story_title: str | None
    event: str | None
    event_title: str | None
    parent: str | None
    duplicate_of: str | None
    keywords: list[str]
    matches: list[Match]
    story_scores: dict[str, float]


class Concept(View):
    """Keywords that go together, and what each of two articles says of them."""

    score: float = Field(description="How much of the keywords' weight both articles have, from 0 to 1.")
    shared: list[str]
    only_a: list[str]
    only_b: list[str]
    a_says: str | None
    b_says: str | None


class Comparison(View):
    verdict: Literal["same", "different"]
    score: float = Field(description="The probability of the same event.")
    svm_score: float
    graph_score: float | None = Field(description="The concept graph's own. Null across languages.")
    agree: list[Concept]
    differ: list[Concept]


class Made(View):
    """A correction, and where its result is to be seen. Those are null while it is on its way by Kafka."""

    id: str
    story: str | None = None
    event: str | None = None


class CorrectionSummary(View):
    """A correction that has been made."""

    id: str
    made_at: datetime | None = Field(
        description="Null if it is from an earlier release, and no longer known."
    )
    action: str
    correction: Correction = Field(description="Its action and fields, as they were sent.")
    sentence: str = Field(description="What was done.")
    story: str | None = Field(
        description="Where its result is to be seen now. Null if nothing is left of it."
    )
    event: str | None
    undone_by: str | None = Field(description="The id of the undo.")
    can_undo: bool
    obstacle: str | None = Field(description="Why it cannot be undone.")
