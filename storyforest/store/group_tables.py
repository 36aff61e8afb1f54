"""The tables of events and of stories, which store less than they show.

An event with one original has the gist, title and keywords of that article, and a story with one event has
those of that event. Most are of this kind. So such a record is stored with those fields empty, and borrows
them from its lender when it is read. A large story keeps its nodes in pages, and a commit writes only the
pages that have changed. Neither can be seen from outside the tables.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Generic, TypeVar
from zlib import crc32

from msgspec import Struct, msgpack
from msgspec.structs import replace

from storyforest.domain.errors import MissingRecord
from storyforest.domain.gist import Gist
from storyforest.domain.records import Event, IndexedArticle, Node, Story, age
from storyforest.store.cached_table import CachedTable, encode
from storyforest.store.contract import Store

Group = TypeVar("Group", bound=Event | Story)
Lender = TypeVar("Lender")

NODES_A_PAGE = 64  # On average, at most. A story with no more than this has no pages.
_CACHED_GROUPS = 64_000  # Any of the events that are searched, and any story, may be the next candidate.

_BORROWED = Gist(b"", b"", b"", b"^")  # No real gist has a fact of one byte.
# What a borrowed field is filled with is part of the format. So these two must not follow
# `forest.descriptions.KEYWORDS` and `forest.postings.POSTED_TERMS` if those change.
_BORROWED_KEYWORDS = 10
_BORROWED_POSTINGS = 24


class _BorrowingTable(CachedTable[Group], ABC, Generic[Group, Lender]):
    """A field is borrowed only if it is just what the lender would give, so nothing is ever lost."""

    def __init__(self, store: Store, kind: str, shape: type[Group], lenders: CachedTable[Lender]) -> None:
        super().__init__(store, kind, shape, _CACHED_GROUPS)
        self._lenders = lenders

    def encoded_changes(self) -> dict[str, bytes | None]:
        lender_ids = {key: id for key, it in self._changed.items() if it and (id := self._lender_of(it))}
        lenders = dict(zip(lender_ids, self._lenders.find(list(lender_ids.values())), strict=True))
        return {key: self._write(key, record, lenders.get(key)) for key, record in self._changed.items()}

    def write_again(self, keys: Iterable[str]) -> None:
        """Have the commit write records whose lenders have changed, or they would show the new fields."""
        for record in filter(None, self.find([key for key in keys if key not in self._changed])):
            self.put(record.id, record)

    def _decoded(self, keys: Sequence[str], raws: Sequence[bytes | None]) -> list[Group | None]:
        """A record and its lender take two reads. If they turn out to be of two commits, it reads again."""
        records = [None if raw is None else self._read(raw) for raw in raws]
        borrowers = [(row, it) for row, it in enumerate(records) if it and it.gist == _BORROWED]
        lenders = self._lenders.stored([self._lender_of(it) for _, it in borrowers]) if borrowers else []
        for (row, record), lender in zip(borrowers, lenders, strict=True):
            if lender and (self._agree(record, lender) or self._is_still(keys[row], raws[row])):
                self._fill(record, lender)
            else:
                records[row] = self._read_again(keys[row], raws[row])
        return records

    def _read(self, raw: bytes) -> Group | None:
        return self._decode(raw)

    def _is_still(self, key: str, raw: bytes | None) -> bool:
        return self._store.get(self.kind, [key]) == [raw]

    def _read_again(self, key: str, incomplete: bytes | None) -> Group | None:
        if self._is_still(key, incomplete):
            raise MissingRecord(f"a part of {self.kind} {key}")
        return self.stored([key])[0]

    def _write(self, key: str, record: Group | None, lender: Lender | None) -> bytes | None:
        if record is None:
            return None
        return encode(record if lender is None else self._emptied(record, lender))

    @abstractmethod
    def _lender_of(self, record: Group) -> str:
        """Its key, or "" if there is none."""

    @abstractmethod
    def _agree(self, record: Group, lender: Lender) -> bool:
        """Whether the lender is as the record describes it, which it is after every commit."""

    @abstractmethod
    def _emptied(self, record: Group, lender: Lender) -> Group:
        """A copy without what it can borrow. The gist is among that, or else nothing is."""

    @abstractmethod
    def _fill(self, record: Group, lender: Lender) -> None:
        """Undo `_emptied`."""


class EventTable(_BorrowingTable[Event, IndexedArticle]):
    def __init__(self, store: Store, indexed_articles: CachedTable[IndexedArticle]) -> None:
        super().__init__(store, "event", Event, indexed_articles)

    def _lender_of(self, record: Event) -> str:
        originals = record.sampled_originals
        return originals[0].id if len(originals) == 1 else ""

    def _agree(self, record: Event, lender: IndexedArticle) -> bool:
        return lender.member in record.sample

    def _emptied(self, record: Event, lender: IndexedArticle) -> Event:
        keywords = list(islice(lender.keywords.items(), _BORROWED_KEYWORDS))
        own = record.gist, record.title, list(record.keywords.items())
        if own != (lender.gist, lender.title, keywords):
            return record
        return replace(record, gist=_BORROWED, title="", keywords={})

    def _fill(self, record: Event, lender: IndexedArticle) -> None:
        record.gist, record.title = lender.gist, lender.title
        record.keywords = dict(islice(lender.keywords.items(), _BORROWED_KEYWORDS))


class _PagedStory(Struct):
    """A large story as it is stored. It is a map, where any other story is an array."""

    story: Story  # Without its nodes.
    pages: int
    checksum: int  # Of its tree. By this a reader knows that the pages are of the same commit.


_MAP_OF_THREE = b"\x83"  # How MessagePack starts a `_PagedStory`.
_decode_paged = msgpack.Decoder(_PagedStory).decode


class StoryTable(_BorrowingTable[Story, Event]):
    def __init__(self, store: Store, events: EventTable, node_pages: CachedTable[list[Node]]) -> None:
        super().__init__(store, "story", Story, events)
        self._node_pages = node_pages
        self._page_counts: dict[str, int] = {}  # Of the paged stories that have been read or written.

    def _read(self, raw: bytes) -> Story | None:
        if not raw.startswith(_MAP_OF_THREE):
            return self._decode(raw)
        paged = _decode_paged(raw)
        story = paged.story
        pages = self._node_pages.stored(_page_keys(story.id, paged.pages))
        story.nodes = sorted(chain.from_iterable(filter(None, pages)), key=lambda node: node.rank)
        if _checksum_of(story.nodes) != paged.checksum:
            return self._read_again(story.id, raw)
        self._page_counts[story.id] = paged.pages
        return story

    def _write(self, key: str, record: Story | None, lender: Event | None) -> bytes | None:
        nodes = record.nodes if record and len(record.nodes) > NODES_A_PAGE else []
        pages = self._write_pages(key, nodes) if nodes or key in self._page_counts else 0
        if record and pages:
            return encode(_PagedStory(replace(record, nodes=[]), pages, _checksum_of(nodes)))
        return super()._write(key, record, lender)

    def _write_pages(self, id: str, nodes: list[Node]) -> int:
        """Put the pages that differ from the stored ones, and return how many the story now has.

        That is a power of two, so a node moves to another page only when it doubles or halves.
        """
        count = 1 << ((len(nodes) - 1) // NODES_A_PAGE).bit_length() if nodes else 0
        keys = _page_keys(id, max(count, self._page_counts.pop(id, 0)))
        pages: list[list[Node]] = [[] for _ in keys]
        for node in nodes:
            pages[age(node.event) % count].append(node)
        for key, before, page in zip(keys, self._node_pages.stored(keys), pages, strict=True):
            if page != (before or []):
                self._node_pages.put(key, page or None)
        if count:
            self._page_counts[id] = count
        return count

    def _lender_of(self, record: Story) -> str:
        return record.nodes[0].event if len(record.nodes) == 1 else ""

    def _agree(self, record: Story, lender: Event) -> bool:
        return (record.id, record.start, record.articles) == (lender.story, lender.start, lender.articles)

    def _emptied(self, record: Story, lender: Event) -> Story:
        own = record.gist, record.title, record.latest, list(record.keywords.items())
        if own != (lender.gist, lender.title, lender.title, list(lender.keywords.items())):
            return record
        posted = record.posted
        if list(posted.items()) == list(lender.gist.heaviest(_BORROWED_POSTINGS).items()):
            posted = {}
        elif not posted:
            return record
        return replace(record, gist=_BORROWED, title="", latest="", keywords={}, posted=posted)

    def _fill(self, record: Story, lender: Event) -> None:
        record.gist, record.keywords = lender.gist, lender.keywords
        record.title = record.latest = lender.title
        record.posted = record.posted or lender.gist.heaviest(_BORROWED_POSTINGS)


def _page_keys(story: str, count: int) -> list[str]:
    return [f"{story}/{number}" for number in range(count)]


def _checksum_of(nodes: Sequence[Node]) -> int:
    return crc32(encode([(it.event, it.parent, it.start, it.end, it.articles) for it in nodes]))
