"""The routes that make and list editors' corrections."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Query, Request, Response
from pydantic import Field

from storyforest.domain.corrections import Correction
from storyforest.domain.messages import Corrected
from storyforest.engine.corrections import vet
from storyforest.shells.web.dependencies import MAX_PAGE_SIZE, PAGE_SIZE, ForestReader, InForest
from storyforest.shells.web.routes.submissions import in_thread, writers_turn
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.corrections import CorrectionSearch, find_corrections

router = APIRouter(prefix="/v1")


class CorrectionsQuery(CorrectionSearch, InForest):
    limit: int = Field(PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


@router.get("/corrections", tags=["read"])
def corrections(
    reader: ForestReader, search: Annotated[CorrectionsQuery, Query()]
) -> schemas.Page[schemas.CorrectionSummary]:
    """List the corrections that have been made, the newest first."""
    return find_corrections(reader.store, search)


@router.post(
    "/corrections",
    tags=["write"],
    dependencies=[Depends(writers_turn)],
    responses={202: {"model": schemas.Made, "description": "Kafka has it."}},
)
async def correct(
    correction: Annotated[Correction, Body()],
    request: Request,
    response: Response,
    reader: ForestReader,
    _: Annotated[InForest, Query()],
    idempotency_key: Annotated[str, Header(max_length=200, description="Makes it safe to repeat.")] = "",
) -> schemas.Made:
    """Correct the forest, or undo a correction. Clustering obeys a correction until it is undone."""
    state, store = request.app.state, reader.store
    message = Corrected.of(store.forest, correction)
    if idempotency_key:
        message = message.model_copy(update={"id": idempotency_key})

    def send() -> schemas.Made:
        if not Tables(store).corrections.get(message.id):
            vet(store, correction)
            state.publisher.correct(message)
        response.status_code = 202
        return schemas.Made(id=message.id)

    return await in_thread(send if state.publisher else lambda: state.processor.correct(message))
