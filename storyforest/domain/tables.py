"""The part of a forest's records that each step may use. `store.tables.Tables` is all of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from storyforest.domain.membership import Constraint, Decision, Member, Membership, PublisherCount
from storyforest.domain.records import (
    Event,
    IndexedArticle,
    Schedule,
    StoredArticle,
    Story,
    Topic,
    WindowArticle,
)
from storyforest.domain.signature import Signature

T = TypeVar("T")


class Table(Protocol[T]):
    """The records of one kind, by key. Whoever changes a record in place must `put` it."""

    def __getitem__(self, key: str) -> T: ...

    def get(self, key: str) -> T | None: ...

    def find(self, keys: Sequence[str]) -> list[T | None]:
        """Like `get` for each, in one read."""

    def many(self, keys: Iterable[str]) -> list[T]:
        """Like `find`, for records that must exist."""

    def put(self, key: str, record: T | None) -> None:
        """None deletes."""

    def changes(self) -> dict[str, T | None]:
        """What has been put since the last commit."""

    def changed(self) -> list[T]:
        """The records that have been put since the last commit, without the deletions."""

    def transitions(self) -> Iterator[tuple[str, T | None, T | None]]:
        """Each changed key, with its record before and after."""


class TopicTables(Protocol):
    """For `topics.tracker`. The keys are week numbers."""

    @property
    def topics(self) -> Table[list[Topic]]: ...

    @property
    def schedules(self) -> Table[Schedule]: ...

    def next_number(self, counter: str) -> int: ...


class WindowTables(Protocol):
    """For `linking.window`: each day's articles, listed in pages."""

    @property
    def days(self) -> Table[int]: ...

    @property
    def pages(self) -> Table[list[str]]: ...

    @property
    def indexed_articles(self) -> Table[IndexedArticle]: ...

    def window_articles(self, ids: Sequence[str]) -> list[WindowArticle]: ...


class GroupTables(Protocol):
    """What the steps for events and for stories both need: events, ids, and editors' constraints."""

    @property
    def events(self) -> Table[Event]: ...

    @property
    def constraints(self) -> Table[Constraint]: ...

    @property
    def successors(self) -> Table[str]: ...

    @property
    def links(self) -> Table[dict[str, float]]: ...

    def next_number(self, counter: str) -> int: ...

    def resolve(self, id: str) -> str: ...

    def is_held(self, id: str) -> bool:
        """Whether an editor has settled what belongs in this event or story; see `Constraint.is_held`."""

    def decisions(self, id: str) -> list[Decision]: ...

    def set_decisions(self, id: str, decisions: list[Decision]) -> None: ...

    def pass_on_constraint(self, retired: str, heir: str | None) -> None: ...

    def members(self, event: Event) -> list[Member]: ...


class EventTables(GroupTables, Protocol):
    """For linking articles into events."""

    @property
    def indexed_articles(self) -> Table[IndexedArticle]: ...

    @property
    def memberships(self) -> Table[Membership]: ...

    @property
    def signatures(self) -> Table[Signature]: ...

    def window_articles(self, ids: Sequence[str]) -> list[WindowArticle]: ...

    def forget_article(self, id: str) -> None: ...


class TextTables(Protocol):
    """For the second opinion, which alone reads articles' texts again."""

    @property
    def articles(self) -> Table[StoredArticle]: ...

    @property
    def indexed_articles(self) -> Table[IndexedArticle]: ...

    @property
    def events(self) -> Table[Event]: ...


class StoryTables(GroupTables, Protocol):
    """For linking events into stories and trees."""

    @property
    def stories(self) -> Table[Story]: ...

    @property
    def postings(self) -> Table[list[int]]: ...


class DescriptionTables(GroupTables, Protocol):
    """For titles, keywords and counts."""

    @property
    def stories(self) -> Table[Story]: ...

    @property
    def indexed_articles(self) -> Table[IndexedArticle]: ...

    @property
    def memberships(self) -> Table[Membership]: ...

    @property
    def publishers(self) -> Table[PublisherCount]: ...
