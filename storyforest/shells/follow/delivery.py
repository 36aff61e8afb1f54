"""One thread does all the delivering, and takes whatever has gathered while it was busy in one batch."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from storyforest.domain.article import ReceivedArticle
from storyforest.shells.follow.destinations import Destination, ToStore, Warn


class Deliverer:
    """Sends the articles of all the feeds to one destination, from one thread."""

    def __init__(self, connect: Callable[[], Destination], warn: Warn) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._destination = self._thread.submit(connect).result()
        self._warn = warn
        self._turn = asyncio.Lock()
        self._gathering: tuple[list[ReceivedArticle], asyncio.Task[None]] | None = None

    @property
    def can_look_up(self) -> bool:
        return isinstance(self._destination, ToStore)

    def stored(self, id: str) -> ReceivedArticle | None:
        """The stored article with this id, if the destination is a store. It waits for a running delivery."""
        if not isinstance(self._destination, ToStore):
            return None
        return self._thread.submit(self._destination.stored, id).result()

    async def deliver(self, articles: Sequence[ReceivedArticle]) -> None:
        """Add the articles to the next batch, and wait until that is durable."""
        if self._gathering is None:
            batch: list[ReceivedArticle] = []
            self._gathering = batch, asyncio.create_task(self._send(batch))
        batch, sending = self._gathering
        batch.extend(articles)
        await sending

    async def _send(self, batch: list[ReceivedArticle]) -> None:
        async with self._turn:
            self._gathering = None
            batch.sort(key=lambda received: (received.time, received.id))
            await asyncio.wrap_future(self._thread.submit(self._destination.deliver, batch, self._warn))

    def close(self) -> None:
        self._thread.submit(self._destination.close).result()
        self._thread.shutdown()
