"""Each feed is polled by a task of its own, so that none waits for another."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from storyforest.domain.article import DEFAULT_FOREST, ReceivedArticle
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.errors import NoRoom, StoryForestError
from storyforest.shells.follow import items
from storyforest.shells.follow.delivery import Deliverer
from storyforest.shells.follow.history import DeliveryHistory, key_of
from storyforest.shells.follow.http_client import (
    MAX_BYTES,
    Fetched,
    Fetcher,
    Gone,
    Unreachable,
    pause_after,
    shown,
)
from storyforest.shells.follow.lists import is_address, listed_in
from storyforest.shells.follow.pages import Pages

MAX_FEEDS = 10_000
_REQUESTS_AT_ONCE = 128
_MISSED_PAGES_A_POLL = 100


@dataclass(frozen=True)
class Plan:
    """The options of one run of `storyforest follow`."""

    forest: str = DEFAULT_FOREST
    dialect: Dialect = PLAIN
    interval: float | None = None  # None polls each feed once.
    full_text: bool = False


@dataclass(frozen=True)
class Feed:
    address: str
    named: str  # The address that the user gave: its own, or that of the list on the web that it is in.
    is_listed: bool = False


class Follower:
    """Polls feeds and delivers their new articles. A feed that fails is tried again later."""

    def __init__(
        self,
        plan: Plan,
        fetcher: Fetcher,
        history: DeliveryHistory,
        deliverer: Deliverer,
        say: Callable[[str], None],
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._plan = plan
        self._fetcher = fetcher
        self._history = history
        self._deliverer = deliverer
        self._say = say
        self._followed: set[str] = set()
        self._tasks = asyncio.TaskGroup()
        self._requests = asyncio.Semaphore(_REQUESTS_AT_ONCE)
        self._pages = Pages(self._get_page, history, plan.dialect, plan.interval or 0, self._warn)

    async def run(self, addresses: Iterable[str]) -> None:
        """Follow the feeds, for good or for one poll. It raises only if the destination refuses for good."""
        # Look-ups of names run on these threads, and a dead name server must not take them all.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * _REQUESTS_AT_ONCE))
        if self._deliverer.can_look_up:
            self._history.forget_unless(lambda id: bool(self._deliverer.stored(id)))
        try:
            async with self._tasks:
                for address in addresses:
                    self._start(Feed(address, address))
        except* StoryForestError as errors:
            raise errors.exceptions[0] from None
        finally:
            await self._fetcher.close()

    def _start(self, feed: Feed) -> None:
        if feed.address not in self._followed:
            self._followed.add(feed.address)
            self._tasks.create_task(self._keep_polling(feed))

    async def _keep_polling(self, feed: Feed) -> None:
        interval, failures = self._plan.interval, 0
        while True:
            try:
                await self._poll(feed)
                await self._go_back_for_pages(feed)
                failures, pause = 0, interval or 0
            except Exception as error:
                fault = _passing(error)
                failures += 1
                self.counts["failed"] += 1
                if isinstance(fault, Gone):
                    self._warn(feed.address, f"{fault}; it is no longer polled")
                    return
                pause = pause_after(failures, interval or 0, fault.retry_after)
                self._warn(feed.address, f"{fault}" + (f"; next try in {pause:.0f} s" if interval else ""))
            if interval is None:
                return
            await asyncio.sleep(pause * random.uniform(1, 1.1))  # So that the feeds of a site drift apart.

    async def _poll(self, feed: Feed) -> None:
        key = key_of(feed.address)
        # 1. Fetch it, if it has changed.
        if feed.is_listed or is_address(feed.address):
            async with self._requests:
                fetched = await self._fetcher.get(feed.address, feed.named, self._history.validators(key))
        else:
            fetched = await asyncio.to_thread(_read_file, feed.address)
        if fetched.body is None:
            self.counts["unchanged"] += 1
            return
        if not feed.is_listed and (listed := await asyncio.to_thread(listed_in, fetched.body)) is not None:
            self._start_listed(feed, listed)
            return
        # 2. Keep what is new or corrected.
        plan = self._plan
        articles = await asyncio.to_thread(items.articles_in, fetched, plan.forest, plan.dialect, self._warn)
        fresh = items.unseen(articles, key, self._history)
        # 3. Deliver it, and only then remember that.
        if fresh:
            whole, missed = await self._pages.complete(fresh) if plan.full_text else (fresh, [])
            await self._deliver(whole)
            self._history.note_pages(key, [received.id for received in fresh], missed)
            self._say(f"{shown(feed.address)}: {len(fresh)} delivered")
        self._history.remember(key, fetched.validators or {}, fresh)
        self.counts["read"] += 1

    async def _go_back_for_pages(self, feed: Feed) -> None:
        key = key_of(feed.address)
        if self._plan.full_text and (due := self._history.missed_pages(key, _MISSED_PAGES_A_POLL)):
            fuller, missed = await self._pages.try_again(due)
            if fuller:
                await self._deliver(fuller)
                self._say(f"{shown(feed.address)}: {len(fuller)} delivered again, with their pages' text")
            self._history.note_pages(key, [page.received.id for page in due], missed)

    async def _deliver(self, articles: list[ReceivedArticle]) -> None:
        self.counts["undelivered"] += len(articles)
        await self._deliverer.deliver(articles)
        self.counts.update(delivered=len(articles), undelivered=-len(articles))

    async def _get_page(self, url: str) -> Fetched:
        async with self._requests:
            return await self._fetcher.get(url)

    def _start_listed(self, feed: Feed, listed: list[str]) -> None:
        if not listed or len(self._followed.union(listed)) > MAX_FEEDS:
            raise Unreachable(f"it lists {len(listed):,} feeds; from 1 to {MAX_FEEDS:,} can be followed")
        for address in listed:
            self._start(Feed(address, feed.address if is_address(feed.address) else address, is_listed=True))

    def _warn(self, place: str, reason: str) -> None:
        self._say(f"{shown(place)}: warning: {reason}")


def _passing(error: Exception) -> Unreachable:
    """The failure of a poll, which the next may get past. A refusal that will last is raised."""
    if isinstance(error, Unreachable):
        return error
    if isinstance(error, NoRoom):
        return Unreachable(str(error))
    if isinstance(error, StoryForestError):
        raise error
    return Unreachable(repr(error))


def _read_file(path: str) -> Fetched:
    try:
        with Path(path).open("rb") as file:
            body = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreachable(f"it cannot be read: {error.strerror}") from None
    if len(body) > MAX_BYTES:
        raise Unreachable(f"it is larger than the limit of {MAX_BYTES:,} bytes; `ingest` can read it")
    return Fetched(path, body)
