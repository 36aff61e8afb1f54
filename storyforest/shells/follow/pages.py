"""Fetching articles' pages for --full-text, no faster than their sites allow."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, timedelta

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.domain.publishers import host_of
from storyforest.shells.follow import items
from storyforest.shells.follow.destinations import Warn
from storyforest.shells.follow.history import DeliveryHistory, MissedPage
from storyforest.shells.follow.http_client import Busy, Fetched, Refused, Unreachable, pause_after

MAX_TRIES = 10
PAGES_AT_ONCE = 4  # Of one feed, and so mostly of one site.
_BUSY_SECONDS = 60  # For a site that does not say how long.


class Pages:
    """Gives articles the text of their pages. A page that fails never holds its article back."""

    def __init__(
        self,
        get: Callable[[str], Awaitable[Fetched]],
        history: DeliveryHistory,
        dialect: Dialect,
        interval: float,
        warn: Warn,
    ) -> None:
        self._get = get
        self._history = history
        self._dialect = dialect
        self._interval = interval
        self._warn = warn

    async def complete(
        self, articles: Sequence[ReceivedArticle]
    ) -> tuple[list[ReceivedArticle], list[MissedPage]]:
        """All the articles, with their pages' text where it could be had, and the pages to go back for."""
        results = await self._try_all([MissedPage(received, 0, 0) for received in articles])
        whole = [each.received if isinstance(each, MissedPage) else each for each in results]
        return whole, _missed(results)

    async def try_again(self, due: Sequence[MissedPage]) -> tuple[list[ReceivedArticle], list[MissedPage]]:
        """The articles that their pages have now added to, and the pages that are still missed."""
        results = await self._try_all(due)
        fuller = [
            ReceivedArticle(article=result.article, received_at=_just_after(page.received.received_at))
            for page, result in zip(due, results, strict=True)
            if isinstance(result, ReceivedArticle) and result.article != page.received.article
        ]
        return fuller, _missed(results)

    async def _try_all(self, pages: Sequence[MissedPage]) -> list[ReceivedArticle | MissedPage]:
        turns = asyncio.Semaphore(PAGES_AT_ONCE)

        async def in_turn(page: MissedPage) -> ReceivedArticle | MissedPage:
            async with turns:
                return await self._try(page)

        return await asyncio.gather(*map(in_turn, pages))

    async def _try(self, page: MissedPage) -> ReceivedArticle | MissedPage:
        """The article as good as it will get, or its page with the time of the next try."""
        received, tries = page.received, page.tries + 1
        if not (url := received.article.url) or received.article.withdrawn:
            return received
        if (busy_until := self._history.busy_until(host_of(url))) > time.time():
            return page._replace(due=busy_until)
        try:
            return await asyncio.to_thread(items.with_page, received, await self._get(url), self._dialect)
        except Unreachable as error:
            if isinstance(error, Busy):
                pause = pause_after(0, 0, error.retry_after if error.retry_after > 0 else _BUSY_SECONDS)
                self._history.note_busy(host_of(url), time.time() + pause)
            if not isinstance(error, Refused) and tries < MAX_TRIES:
                self._warn(url, f"{error}; the feed's text is used until the page can be had")
                pause = pause_after(page.tries, self._interval, error.retry_after)
                return MissedPage(received, tries, time.time() + pause)
            reason = str(error)
        except Exception as error:  # Whatever a page does to the extractor, the feed's own text will serve.
            reason = str(error) if isinstance(error, BadArticle) else type(error).__name__
        self._warn(url, f"{reason}; the feed's text is used")
        return received


def _just_after(receipt: datetime) -> datetime:
    """So that it replaces the feed's text, and not a correction that has come since."""
    return min(receipt + timedelta(seconds=1), datetime.now(UTC))


def _missed(results: Sequence[ReceivedArticle | MissedPage]) -> list[MissedPage]:
    return [each for each in results if isinstance(each, MissedPage)]
