"""Counting and keeping the articles that one POST has rejected."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from starlette.datastructures import State

from storyforest.domain.article import Article, forest_name
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.errors import BadArticle, StoreError, StoryForestError
from storyforest.domain.messages import EXCERPT_LENGTH
from storyforest.domain.publisher_names import origin_of
from storyforest.domain.publishers import masthead_of
from storyforest.engine.rejections import KEPT_DAYS, MAX_KEPT, MAX_KEPT_BYTES, Kept, keep_rejections
from storyforest.intake.originals import as_sent, identifying_fields, originals_in
from storyforest.intake.source import Item
from storyforest.store.contract import Store
from storyforest.store.tables import Tables

MAX_ORIGINAL_BYTES = 1_000_000

log = logging.getLogger("storyforest")


class _Refusal(NamedTuple):
    kept: Kept
    original: bytes
    fields: dict[str, str]  # Those that say which article it is.
    unread: BadArticle | None  # The reader's error, if there is no row. The original is then in the body.


class Refusals:
    """The rejected articles of one request. It holds no more of them than a forest keeps."""

    def __init__(self, state: State, forest: str, may_name: Callable[[str], bool], dialect: Dialect) -> None:
        """They belong to `forest`, unless they name another and `may_name` it."""
        self._state = state
        self._forest = forest
        self._may_name = may_name
        self._dialect = dialect
        self._started = datetime.now(UTC)
        self._refusals: deque[_Refusal] = deque()
        self._bytes = self._read = self._added = 0
        self._in_hand: object = None

    def watching(self, items: Iterable[Item]) -> Iterator[Item]:
        """The same items. Whoever takes them calls `add_last` for one that is at fault."""
        for place, self._in_hand in items:
            self._read += 1
            yield place, self._in_hand

    def add_last(self, place: str, reason: str) -> None:
        forest = self.add(place, self._in_hand, reason)
        self._state.monitor.rejected("intake", [reason], forest)

    def add(self, place: str, item: object, reason: str) -> str:
        """Returns the forest under which it is to be kept."""
        dialect = PLAIN if isinstance(item, Article) else self._dialect  # An article has been mapped already.
        fields = identifying_fields(item, dialect)
        encoded = as_sent(item).encode()
        self._added += 1
        kept = Kept(
            self._forest_of(fields),
            self._started + timedelta(microseconds=self._added),
            _fit(place),
            _fit(reason),
            publisher=_fit(masthead_of(fields.get("source"), fields.get("url"))),
            is_whole=0 < len(encoded) <= MAX_ORIGINAL_BYTES,
            maps=[f"{field}={column}" for field, column in dialect.columns],
            timezone=str(dialect.zone),
            date_order=dialect.date_order,
        )
        unread = item if isinstance(item, BadArticle) else None
        self._refusals.append(_Refusal(kept, encoded[:MAX_ORIGINAL_BYTES], fields, unread))
        self._bytes += len(self._refusals[-1].original)
        while len(self._refusals) > MAX_KEPT or self._bytes > MAX_KEPT_BYTES:
            self._bytes -= len(self._refusals.popleft().original)
        return kept.forest

    def keep(self, body: bytes, content_type: str) -> None:
        """Put them in the store. The sender is told of each anyway, so a failure here is only logged."""
        if not self._refusals or self._state.store_watch.stall:
            return
        unread = [(it.kept.origin, it.unread) for it in self._refusals if it.unread]
        parts = iter(originals_in(body, unread, self._read))
        by_forest: defaultdict[str, list[_Refusal]] = defaultdict(list)
        for it in self._refusals:
            original = next(parts).encode() if it.unread else it.original
            if it.unread and original == body.strip() and len(body) <= MAX_ORIGINAL_BYTES:
                # A table in an unknown layout is refused as a whole, and another --map can read it.
                original, it.kept.is_whole, it.kept.content_type = body, True, _fit(content_type)
            by_forest[it.kept.forest].append(it._replace(original=original))
        try:
            for forest, refusals in by_forest.items():
                self._keep_in(self._state.store.of(forest), refusals)
        except StoreError as error:
            log.warning("Rejected articles could not be kept. %s", error)

    def _keep_in(self, store: Store, refusals: list[_Refusal]) -> None:
        settings = self._state.settings
        tables = Tables(store)
        keeps_text = settings.pipeline.settings.keep_text and not tables.state.textless
        ready = []
        for kept, original, fields, _ in refusals:
            if tables.rules.block_on(origin_of(fields.get("source"), fields.get("url"))[0]):
                continue  # Or a purged publisher's text would be back in the store.
            text = original[:MAX_ORIGINAL_BYTES].decode(errors="ignore")
            if not keeps_text:  # The body may be in any field, since that may be just what is wrong.
                text, kept.is_whole = as_sent(fields) if fields else "", False
            kept.excerpt = text[:EXCERPT_LENGTH]
            ready.append((kept, text.encode()))
        keep_rejections(store, ready, settings.keep_days or KEPT_DAYS)

    def _forest_of(self, fields: dict[str, str]) -> str:
        with suppress(KeyError, StoryForestError):
            if self._may_name(named := forest_name(fields["forest"])):
                return named
        return self._forest


def _fit(text: str) -> str:
    return text[:EXCERPT_LENGTH].encode(errors="replace").decode()
