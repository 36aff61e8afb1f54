"""The routes for people and organisations."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from storyforest.shells.web.dependencies import ForestReader, InForest
from storyforest.views import schemas
from storyforest.views.filters import MAX_TEXT, Completion

router = APIRouter(prefix="/v1", tags=["read"])


class CompletionQuery(Completion, InForest):
    pass


@router.get("/entities")
def entities(reader: ForestReader, completion: Annotated[CompletionQuery, Query()]) -> schemas.Entities:
    """Complete a person's or an organisation's name. Without `q`, those that are named most."""
    return schemas.Entities(items=reader.entities(completion))


@router.get("/entities/{id}")
def entity(
    id: Annotated[str, Path(max_length=MAX_TEXT)], reader: ForestReader, _: Annotated[InForest, Query()]
) -> schemas.Entity:
    """A person or an organisation: its names, and how much it was in the news each day."""
    return reader.entity(id)
