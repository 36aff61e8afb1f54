"""Answering for a store that hangs, so that no request waits for its timeout."""

import asyncio

import anyio.to_thread
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storyforest.shells.monitoring.store_watch import StoreWatch
from storyforest.shells.web.errors import error_response
from storyforest.shells.web.routes.changes import EVENT_STREAM
from storyforest.store.contract import StoreAway

_LOOK_SECONDS = 0.5
_NEED_NO_STORE = ("/healthz", "/readyz", "/metrics", "/ops", "/sign-in", "/sign-out", "/openapi.json")


class StallGuard:
    """Middleware that answers 503 while the store has stalled, also to the reads that are waiting for it."""

    def __init__(self, app: ASGIApp, watch: StoreWatch, has_kafka: bool) -> None:
        self._app = app
        self._watch = watch
        self._free_paths = {*_NEED_NO_STORE, *(["/v1/articles"] if has_kafka else [])}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await self._app(scope, receive, send)
        is_read = scope["method"] == "GET"
        if stall := self._watch.stall:
            is_free = scope["path"] in self._free_paths and not (is_read and scope["path"].startswith("/v1"))
            answer = self._app if is_free else error_response(Request(scope), StoreAway(stall))
            return await answer(scope, receive, send)
        # A write that is under way may yet succeed, so it is left to give its own answer.
        return await (self._watch_over if is_read else self._app)(scope, receive, send)

    async def _watch_over(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The route's thread cannot be stopped. It runs on, and what it says later is dropped."""
        started: Message | None = None
        is_over = False
        threads, lent = anyio.to_thread.current_default_thread_limiter(), 0

        async def send_unless_over(message: Message) -> None:
            nonlocal started, is_over
            if not is_over:
                started = started or message
                is_over = message["type"] == "http.response.body" and not message.get("more_body")
                await send(message)

        async def step_in() -> None:
            nonlocal is_over, lent
            while not (stall := self._watch.stall):
                await asyncio.sleep(_LOOK_SECONDS)
            lent = 1  # For the thread that it holds, so that /ops, /metrics and the styles still find one.
            threads.total_tokens += lent
            if not started:
                is_over = True
                await error_response(Request(scope), StoreAway(stall))(scope, receive, send)
            elif Headers(scope=started).get("content-type", "").startswith(EVENT_STREAM):
                # Its client comes back, and is told why. An export that was ended would pass for a whole one.
                await send_unless_over({"type": "http.response.body"})

        watchdog = asyncio.create_task(step_in())
        try:
            await self._app(scope, receive, send_unless_over)
        finally:
            watchdog.cancel()
            threads.total_tokens -= lent
