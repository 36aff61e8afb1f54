"""A store's forests, and what dropping one, or purging a publisher from one, would remove."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from pydantic import Field

from storyforest.domain.publishers import host_of
from storyforest.domain.records import moment
from storyforest.engine.publishers import key_in_use, memberships_of
from storyforest.engine.purge import is_rejection_of
from storyforest.engine.rejections import kept_in
from storyforest.store import indexes
from storyforest.store.contract import PAGE, Store
from storyforest.store.forest_notes import notes_of
from storyforest.store.tables import Tables
from storyforest.views.publishers import publisher_names
from storyforest.views.schemas import View


class ForestSummary(View):
    name: str
    profile: str
    articles: int
    events: int
    stories: int
    started_at: datetime | None = Field(description="The time of its earliest article.")
    ended_at: datetime | None
    blocked: list[str] = Field(description="The publishers that it does not take in.")


class Removal(View):
    """What a drop or a purge would remove, or has removed."""

    forest: str
    publisher: str | None = Field(default=None, description="Null for a drop.")
    sources: dict[str, int] = Field(default={}, description="The articles, by their own source or host.")
    articles: int
    events: int = Field(description="Those that go wholly, like `stories`.")
    stories: int
    rejections: int = Field(description="Rejected articles that the store keeps.")
    saved_searches: int = 0
    reprints_left: int = Field(
        default=0, description="Other publishers' copies of these articles. They stay."
    )
    also_in: list[str] = Field(default=[], description="Other forests that have the publisher. They keep it.")
    done: bool = False
    warnings: list[str] = Field(default=[], description="Where the store could not clear the text itself.")


def forests_in(store: Store) -> list[ForestSummary]:
    return [_summary_of(store.of(name)) for name in store.forests()]


def to_drop(store: Store) -> Removal:
    summary = _summary_of(store)
    return Removal(
        forest=store.forest,
        **summary.model_dump(include={"articles", "events", "stories"}),
        rejections=len(kept_in(store)),
        saved_searches=len(notes_of(store, ["search"])),
    )


def to_purge(store: Store, key: str, source: str) -> Removal:
    """It reads every article's row in its event, and this publisher's articles."""
    tables = Tables(store)
    homes = {row.member.id: row.event for row in memberships_of(tables, {key})}
    name = publisher_names(tables, [key])[key] if homes else source
    ids, sources = list(homes), Counter[str]()
    for start in range(0, len(ids), PAGE):
        for stored in filter(None, tables.articles.stored(ids[start : start + PAGE])):
            article = stored.received.article
            sources[article.source or host_of(article.url or "")] += 1
    losses = Counter(homes.values())
    events = list(filter(None, tables.events.find(list(losses))))
    emptied = {event.id for event in events if event.articles == losses[event.id]}
    stories = filter(None, tables.stories.find(list({event.story for event in events})))
    members = chain.from_iterable(tables.members(event) for event in events if event.id not in emptied)
    return Removal(
        forest=store.forest,
        publisher=name,
        sources=dict(sorted(sources.items(), key=lambda row: (-row[1], row[0]))),
        articles=len(homes),
        events=len(emptied),
        stories=sum(all(node.event in emptied for node in story.nodes) for story in stories),
        rejections=sum(is_rejection_of(tables, key, name, kept) for kept in kept_in(store)),
        reprints_left=sum(member.duplicate_of in homes and member.id not in homes for member in members),
        also_in=[
            it for it in store.forests() if it != store.forest and key_in_use(Tables(store.of(it)), name)
        ],
    )


def _summary_of(store: Store) -> ForestSummary:
    tables, stories = Tables(store), list(_cards(store, "story"))
    return ForestSummary(
        name=store.forest,
        profile=tables.state.profile,
        articles=sum(card.articles for card in stories),
        events=sum(map(len, store.scan(indexes.card_index("event")))),
        stories=len(stories),
        started_at=moment(min(card.start for card in stories)) if stories else None,
        ended_at=moment(max(card.end for card in stories)) if stories else None,
        blocked=[rule.source for rule in tables.rules.blocks],
    )


def _cards(store: Store, level: indexes.Level) -> Iterator[indexes.Card]:
    return map(indexes.parse_card, chain.from_iterable(store.scan(indexes.card_index(level))))
