"""The routes that change stored articles' own fields."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from storyforest.domain.corrections import Id
from storyforest.domain.errors import StoryForestError
from storyforest.domain.messages import MetaChanged
from storyforest.domain.own_fields import FieldChanges
from storyforest.engine import own_fields
from storyforest.shells.web.dependencies import ForestReader, InForest
from storyforest.shells.web.routes.submissions import Receipt, Receipts, in_thread, writers_turn
from storyforest.store.contract import Store
from storyforest.store.tables import Tables

MAX_CHANGES = 1000

router = APIRouter(prefix="/v1", tags=["write"], dependencies=[Depends(writers_turn)])


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    metadata: FieldChanges = Field(
        validation_alias=AliasChoices("metadata", "meta"), description="Null removes a field. Others stay."
    )


class NamedChange(Change):
    id: Id


@router.patch("/articles", responses={202: {"model": Receipts, "description": "Kafka has them."}})
async def change_many(
    changes: Annotated[list[NamedChange], Body(min_length=1, max_length=MAX_CHANGES)],
    request: Request,
    response: Response,
    reader: ForestReader,
    _: Annotated[InForest, Query()],
) -> Receipts:
    """Change the own fields of many articles, in one commit. One that is not stored is rejected alone."""
    messages = [MetaChanged.of(reader.store.forest, it.id, it.metadata) for it in changes]
    results = await in_thread(lambda: _make(request, reader.store, messages))
    items = [_receipt(request, *each) for each in zip(messages, results, strict=True)]
    receipts = Receipts.model_validate({"items": items, **Counter(item.outcome for item in items)})
    if receipts.rejected == len(items):
        response.status_code, receipts.detail = 422, items[0].reason
    elif receipts.accepted:
        response.status_code = 202
    return receipts


@router.patch("/articles/{id:path}", responses={202: {"model": Receipt, "description": "Kafka has it."}})
async def change_one(
    id: Id,
    change: Change,
    request: Request,
    response: Response,
    reader: ForestReader,
    _: Annotated[InForest, Query()],
) -> Receipt:
    """Change an article's own fields. It is not analysed again, and stays in its event."""
    message = MetaChanged.of(reader.store.forest, id, change.metadata)
    (result,) = await in_thread(lambda: _make(request, reader.store, [message]))
    if isinstance(result, StoryForestError):
        raise result
    response.status_code = 202 if request.app.state.publisher else 200
    return _receipt(request, message, result)


def _make(request: Request, store: Store, messages: list[MetaChanged]) -> list[own_fields.Result]:
    state = request.app.state
    if not state.publisher:
        return list(state.processor.change_meta(store.forest, messages))
    results = own_fields.take(Tables(store), messages)  # A trial, which is never committed.
    state.publisher.to_owner(
        it for it, result in zip(messages, results, strict=True) if isinstance(result, str)
    )
    return results


def _receipt(request: Request, message: MetaChanged, result: own_fields.Result) -> Receipt:
    if isinstance(result, StoryForestError):
        return Receipt(outcome="rejected", id=message.id, reason=str(result))
    return Receipt(outcome="accepted" if request.app.state.publisher else result, id=message.id)
