"""The change log, by cursor and as server-sent events."""

from collections.abc import AsyncIterator, Iterator
from time import monotonic
from typing import Annotated

import anyio
from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import Field
from starlette.datastructures import State

from storyforest.domain.errors import StoreError
from storyforest.domain.messages import Update
from storyforest.shells.web.dependencies import ForestReader, InForest
from storyforest.store.contract import Store
from storyforest.views import schemas
from storyforest.views.changes import Following, read_changes

EVENT_STREAM = "text/event-stream"
POLL_SECONDS = 0.25
MAX_STREAMS = 500
_SILENCE_SECONDS = 15  # Proxies drop a line that says nothing for long.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # As some clients have it.

router = APIRouter(prefix="/v1", tags=["follow"])


class ChangesQuery(Following, InForest):
    limit: int = Field(200, ge=1, le=1000)


@router.get("/changes", response_model=schemas.Changes, responses={200: {"content": {EVENT_STREAM: {}}}})
def changes(
    reader: ForestReader,
    query: Annotated[ChangesQuery, Query()],
    request: Request,
    last_event_id: Annotated[int | None, Header(ge=0, le=10**15)] = None,
) -> object:
    """Updates in order. With `Accept: text/event-stream` they keep coming.

    Without a cursor, a page starts at the oldest change that is kept, and a stream starts now.
    """
    store = reader.store
    is_stream = request.headers.get("accept", "").startswith(EVENT_STREAM)
    after = query.cursor if last_event_id is None else last_event_id
    if after is None:
        after = store.head().seq if is_stream else store.first_seq() - 1
    first = read_changes(store, query, after, query.limit)  # Before any header, so that it can be a 410.
    if not is_stream:
        return first
    if request.app.state.streams >= MAX_STREAMS:
        raise HTTPException(429, f"{MAX_STREAMS} streams are open. Poll by cursor.", {"Retry-After": "5"})
    return EventSourceResponse(
        _stream(request.app.state, store, query, after, first),
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


async def _stream(
    state: State, store: Store, query: ChangesQuery, after: int, page: schemas.Changes
) -> AsyncIterator[bytes]:
    """An id without data moves a client's cursor past what the filters left out."""
    state.streams += 1
    try:
        yield format_sse_event(id=str(after), retry=1000)
        spoke = monotonic()
        while not state.stopping.is_set():
            if page.items or monotonic() - spoke > _SILENCE_SECONDS:
                yield b"".join(_events(page.items)) or format_sse_event(id=page.next_cursor)
                spoke = monotonic()
            if not page.more:
                await anyio.sleep(POLL_SECONDS)
            page = await run_in_threadpool(read_changes, store, query, int(page.next_cursor), query.limit)
    except StoreError:
        return  # The client comes back with its cursor, and is told why.
    finally:
        state.streams -= 1


def _events(updates: list[Update]) -> Iterator[bytes]:
    """Of updates that share a `seq`, only the last has an id, so that a broken line loses none of them."""
    last = {update.seq: update for update in updates}
    for update in updates:
        id = str(update.seq) if update is last[update.seq] else None
        yield format_sse_event(data_str=update.model_dump_json().translate(_LINE_BREAKS), id=id)
