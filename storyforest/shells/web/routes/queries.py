"""The routes that read a forest."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse
from pydantic import Field

from storyforest.shells.web.dependencies import (
    MAX_PAGE_SIZE,
    CountsQuery,
    ForestReader,
    InForest,
    SearchQuery,
    SharesQuery,
)
from storyforest.views import schemas
from storyforest.views.filters import Cut, Scope, Text
from storyforest.views.schemas import Shares
from storyforest.views.shares import shares_of

router = APIRouter(prefix="/v1", tags=["read"])

MERGED: dict[int | str, dict[str, str]] = {308: {"description": "It has merged into another."}}


class CutQuery(Cut, InForest):
    pass


class ScopeQuery(Scope, InForest):
    pass


class ArticlesQuery(InForest):
    cursor: Text = ""
    limit: int = Field(MAX_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


def redirect(request: Request, retired: str, survivor: str) -> RedirectResponse:
    """Send a merged id on to its survivor. No cache may keep that, because an undo can give the id back."""
    path, query = request.url.path.replace(f"/{retired}", f"/{survivor}"), request.url.query
    return RedirectResponse(f"{path}?{query}" if query else path, 308, {"Cache-Control": "no-store"})


@router.get("/stories")
def stories(reader: ForestReader, search: SearchQuery) -> schemas.Page[schemas.StorySummary]:
    """List or search stories."""
    return reader.find_stories(search)


@router.get("/stories/{id}", response_model=schemas.Story, responses=MERGED)
def story(id: str, reader: ForestReader, scope: Annotated[ScopeQuery, Query()], request: Request) -> object:
    """A story's tree, or a part of it."""
    found = reader.story(id, scope)
    return found if found.id == id else redirect(request, id, found.id)


@router.get("/events")
def events(reader: ForestReader, search: SearchQuery) -> schemas.Page[schemas.Event]:
    """List or search events."""
    return reader.find_events(search)


@router.get("/events/{id}", response_model=schemas.Event, responses=MERGED)
def event(id: str, reader: ForestReader, _: Annotated[InForest, Query()], request: Request) -> object:
    """An event's frame, its articles' ids, and why it is where it is."""
    found = reader.event(id)
    return found if found.id == id else redirect(request, id, found.id)


@router.get("/events/{id}/articles")
def event_articles(
    id: str, reader: ForestReader, query: Annotated[ArticlesQuery, Query()]
) -> schemas.Page[schemas.ArticleSummary]:
    """An event's articles, oldest first."""
    return reader.event_articles(id, query.cursor, query.limit)


@router.get("/events/{id}/spread")
def event_spread(id: str, reader: ForestReader, query: Annotated[CutQuery, Query()]) -> schemas.Spread:
    """Who was first with an event, and when each other publisher took it up."""
    return schemas.Spread(items=reader.spread(id, query.until, "event"))


@router.get("/stories/{id}/spread")
def story_spread(id: str, reader: ForestReader, query: Annotated[CutQuery, Query()]) -> schemas.Spread:
    """Who was first with a story, and when each other publisher took it up."""
    return schemas.Spread(items=reader.spread(id, query.until, "story"))


@router.get("/articles")
def articles(reader: ForestReader, search: SearchQuery) -> schemas.Page[schemas.FoundArticle]:
    """List or search articles. Each has a snippet that shows the match."""
    return reader.find_articles(search)


@router.get("/counts")
def counts(reader: ForestReader, counting: Annotated[CountsQuery, Query()]) -> schemas.Counts:
    """How many of the articles that a search finds there are for each day, publisher or other key."""
    return schemas.Counts(items=reader.counts(counting))


@router.get("/shares")
def shares(reader: ForestReader, contest: Annotated[SharesQuery, Query()]) -> Shares:
    """Share of voice: the articles of several searches, in all and for each day, publisher or other key."""
    return shares_of(reader, contest)


@router.get("/articles/{id:path}")
def article(id: str, reader: ForestReader, _: Annotated[InForest, Query()]) -> schemas.ArticleDetail:
    """An article, and why it is in its event: its nearest matches, their scores, and what they share."""
    return reader.article(id)


@router.get("/topics")
def topics(reader: ForestReader, query: Annotated[CutQuery, Query()]) -> schemas.Page[schemas.Topic]:
    """The topics of the latest week that has news, each with its leading stories."""
    return schemas.Page[schemas.Topic](items=reader.topics(query.until), next_cursor=None)
