"""The routes that take articles, and texts to match or compare."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from datetime import UTC, datetime
from time import perf_counter
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import anyio
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import State

from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.corrections import Id
from storyforest.domain.dialect import DateOrder, Dialect
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.engine.engine import Outcome
from storyforest.intake.files import read_bytes
from storyforest.intake.validation import receive, receive_all
from storyforest.shells.web.dependencies import (
    AnyForestStore,
    ForestReader,
    InForest,
    TokenGrant,
    asked_forest,
)
from storyforest.shells.web.grants import Grant
from storyforest.shells.web.processor import Processor
from storyforest.shells.web.refusals import Refusals
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.comparison import article_of
from storyforest.views.filters import BadQuery, Text

T = TypeVar("T")

MAX_ARTICLES = 10_000
MAX_CHARACTERS = 64_000_000  # Of their texts, unpacked.
MAX_WRITERS = 128


async def writers_turn(request: Request) -> AsyncIterator[None]:
    """Count a writing request while it runs, and answer 429 if there are too many."""
    state = request.app.state
    if state.writers >= MAX_WRITERS:
        raise HTTPException(429, f"{MAX_WRITERS} requests are being worked on.", {"Retry-After": "1"})
    state.writers += 1
    try:
        yield
    finally:
        state.writers -= 1


router = APIRouter(prefix="/v1", tags=["write"], dependencies=[Depends(writers_turn)])


class DialectQuery(InForest):
    """What is left out is as the server was told."""

    map: list[Text] = Field([], max_length=20, description="FIELD=COLUMN: read a field from this column.")
    timezone: Text = Field(default="", description="Of dates that name none.")
    date_order: DateOrder | None = Field(default=None, description="Settles dates such as 05/03/2024.")

    def over(self, dialect: Dialect) -> Dialect:
        try:
            own = Dialect.of(self.map, self.timezone, self.date_order)
        except StoryForestError as error:
            raise BadQuery(str(error)) from None
        return replace(
            dialect,
            columns=own.columns or dialect.columns,
            zone=own.zone if self.timezone else dialect.zone,
            date_order=own.date_order or dialect.date_order,
        )


class Receipt(BaseModel):
    outcome: Outcome | Literal["accepted", "rejected"]
    id: str | None = Field(
        default=None, description="As it is stored, or with Kafka as it was sent. See `ID~HASH` in the docs."
    )
    event: str | None = None
    story: str | None = None
    reason: str | None = Field(default=None, description="Why it was rejected, or a warning.")


class Receipts(BaseModel):
    items: list[Receipt] = Field(description="In the order in which they were sent.")
    new: int = 0
    known: int = 0
    updated: int = 0
    withdrawn: int = 0
    accepted: int = Field(default=0, description="By Kafka.")
    rejected: int = 0
    detail: str | None = Field(default=None, description="The first reason, if all were rejected.")


class Pair(BaseModel):
    """Each is an article, or the id of a stored one."""

    a: Id | dict[str, Any]
    b: Id | dict[str, Any]

    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Target(NamedTuple):
    """Where posted articles may go."""

    store: Store  # For those that name no forest.
    asked: str  # By `?forest=`.
    grant: Grant

    def allows(self, forest: str) -> bool:
        return self.asked in ("", forest) and (self.grant.writable is None or forest in self.grant.writable)


def _takes(**content: object) -> dict[str, Any]:
    kinds = {kind.replace("_", "/"): {"schema": schema} for kind, schema in content.items()}
    return {"requestBody": {"required": True, "content": kinds}}


_ARTICLE = {
    "type": "object",
    "properties": {
        name: schema
        for name, schema in Article.model_json_schema()["properties"].items()
        if name != "metadata"
    },
}


@router.post(
    "/articles",
    responses={202: {"model": Receipts, "description": "Kafka has them."}},
    openapi_extra=_takes(application_json={"anyOf": [_ARTICLE, {"type": "array", "items": _ARTICLE}]}),
)
async def add(
    request: Request,
    response: Response,
    store: AnyForestStore,
    grant: TokenGrant,
    query: Annotated[DialectQuery, Query()],
) -> Receipts:
    """Add articles, as JSON or in any format that a file may have. It answers once they are durable."""
    state, body = request.app.state, await request.body()
    kind, dialect = request.headers.get("content-type", ""), query.over(state.settings.dialect)
    target = _Target(store, asked_forest(request), grant)
    items = await in_thread(lambda: _add(state, target, body, kind, dialect))
    receipts = Receipts.model_validate({"items": items, **Counter(item.outcome for item in items)})
    if items and receipts.rejected == len(items):
        response.status_code, receipts.detail = 422, items[0].reason
    elif state.publisher:
        response.status_code = 202
    return receipts


@router.post("/match", openapi_extra=_takes(application_json=_ARTICLE))
async def match(request: Request, reader: ForestReader, _: Annotated[InForest, Query()]) -> schemas.Placing:
    """Say where an article would go, and store nothing. A read token will do."""
    body = await request.body()
    processor: Processor = request.app.state.processor

    def work() -> schemas.Placing:
        forest = reader.store.forest
        _refuse_other_forest(receive(body, forest, datetime.now(UTC)).forest, asked_forest(request))
        return processor.match(forest, body)

    return await in_thread(work)


@router.post("/compare")
async def compare(
    pair: Pair, request: Request, reader: ForestReader, _: Annotated[InForest, Query()]
) -> schemas.Comparison:
    """Say whether two articles report one event, and where they differ. A read token will do."""

    def work() -> schemas.Comparison:
        processor: Processor = request.app.state.processor
        a, b = article_of(reader.store, pair.a), article_of(reader.store, pair.b)
        return processor.compare(reader.store.forest, a, b)

    return await in_thread(work)


async def in_thread(work: Callable[[], T]) -> T:
    """Run a write in a thread of its own, so that waiting writes never use up the threads of queries."""
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(1))


def _add(state: State, target: _Target, body: bytes, content_type: str, dialect: Dialect) -> list[Receipt]:
    if not body.strip():
        raise BadArticle("The request has no body. Send an article as JSON, or a file of them.")
    start = perf_counter()
    refusals = Refusals(state, target.store.forest, target.allows, dialect)
    items, taken = _read(refusals, target, body, content_type, dialect)
    batch = [received for _, received in taken]
    state.monitor.batch("intake", len(items), len(batch), perf_counter() - start)
    if state.publisher:
        state.publisher.publish(sorted(batch, key=lambda received: received.time))
        refusals.keep(body, content_type)
        return items
    for (item, received), result in zip(taken, state.processor.add(batch), strict=True):
        if isinstance(result, BadArticle):
            item.outcome, item.reason = "rejected", str(result)
            refusals.add(received.id, received.article, str(result))
        else:
            item.outcome, item.id = result
    refusals.keep(body, content_type)
    for forest in {received.forest for received in batch}:
        _locate(
            Tables(target.store.of(forest)), [item for item, received in taken if received.forest == forest]
        )
    return items


def _read(
    refusals: Refusals, target: _Target, body: bytes, content_type: str, dialect: Dialect
) -> tuple[list[Receipt], list[tuple[Receipt, ReceivedArticle]]]:
    """A receipt for everything in the body, and the articles among it."""
    items: list[Receipt] = []
    taken: list[tuple[Receipt, ReceivedArticle]] = []
    warnings: list[str] = []
    characters = 0

    def note(item: Receipt) -> None:
        items.append(item)
        if len(items) > MAX_ARTICLES or characters > MAX_CHARACTERS:
            limits = f"{MAX_ARTICLES:,} articles, with {MAX_CHARACTERS:,} characters in all"
            raise HTTPException(413, f"A request may hold {limits}. Nothing was stored. Send it in parts.")

    def reject(place: str, reason: str) -> None:
        refusals.add_last(place, reason)
        note(Receipt(outcome="rejected", reason=f"{place}: {reason}".encode(errors="replace").decode()))

    given = refusals.watching(read_bytes(body, content_type, dialect))
    for received in receive_all(
        given, target.store.forest, reject, lambda _, warning: warnings.append(warning), dialect
    ):
        _refuse_other_forest(received.forest, target.asked)
        target.grant.require(received.forest, to_write=True)
        characters += len(received.article.model_dump_json())
        note(Receipt(outcome="accepted", id=received.id, reason=warnings.pop() if warnings else None))
        taken.append((items[-1], received))
    return items, taken


def _refuse_other_forest(named: str, asked: str) -> None:
    if asked and named != asked:
        raise BadArticle(
            f"An article names the forest {named!r}, and ?forest= names {asked!r}. Nothing was stored. "
            "Leave one of them out, or make them agree."
        )


def _locate(tables: Tables, items: list[Receipt]) -> None:
    for item, membership in zip(
        items, tables.memberships.find([item.id or "" for item in items]), strict=True
    ):
        if event := membership and tables.events.get(tables.resolve(membership.event)):
            item.event, item.story = event.id, event.story
