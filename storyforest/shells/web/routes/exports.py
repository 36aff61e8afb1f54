"""The routes that give files and feeds."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from storyforest.shells.web import atom, story_page
from storyforest.shells.web.dependencies import CountsQuery, ForestReader, InForest, SharesQuery
from storyforest.shells.web.routes.queries import MERGED, redirect
from storyforest.views import formats
from storyforest.views.exports import Format, export
from storyforest.views.filters import Extract, Question, Search
from storyforest.views.shares import shares_of

FEED_ENTRIES = 50
_FILES = {  # Each format's suffix and media type.
    "jsonl": ("jsonl", "application/x-ndjson"),
    "csv": ("csv", "text/csv"),
    "graphml": ("graphml", "application/graphml+xml"),
    "mermaid": ("mmd", "text/plain"),
    "html": ("html", "text/html"),
}
# The file brings its own style and script. Even so it is kept from this server's origin.
_SANDBOX = "sandbox allow-scripts allow-popups"

router = APIRouter(prefix="/v1", tags=["export"], default_response_class=Response)


class ExportQuery(Extract, InForest):
    format: Format = "jsonl"
    what: Literal["trees", "articles"] = "trees"


class TableQuery(Search, InForest):
    pass


class FeedQuery(Question, InForest):
    pass


def gives(*kinds: str) -> dict[int | str, dict[str, Any]]:
    """The media types of a route's success, for OpenAPI. Its errors stay JSON."""
    return {200: {"content": {kind: {} for kind in kinds}}}


@router.get("/export", responses=gives(*(kind for _, kind in _FILES.values())))
def forest_file(reader: ForestReader, query: Annotated[ExportQuery, Query()]) -> Response:
    """The trees or the articles of the forest, or those that a search finds, as a file."""
    return _file(query.what, query.format, export(reader, query.what, query.format, None, query, story_page))


@router.get("/stories/{id}/export", responses=gives(*(kind for _, kind in _FILES.values())))
def story_file(id: str, reader: ForestReader, query: Annotated[ExportQuery, Query()]) -> Response:
    """A story's tree or its articles, as a file."""
    return _file(id, query.format, export(reader, query.what, query.format, id, query, story_page))


@router.get("/stories.csv", responses=gives("text/csv"))
def stories_table(reader: ForestReader, search: Annotated[TableQuery, Query()]) -> Response:
    """All the stories that a search finds."""
    return _file("stories", "csv", formats.to_csv(reader.every("story", search), formats.STORY_COLUMNS))


@router.get("/events.csv", responses=gives("text/csv"))
def events_table(reader: ForestReader, search: Annotated[TableQuery, Query()]) -> Response:
    """All the events that a search finds."""
    return _file("events", "csv", formats.to_csv(reader.every("event", search), formats.FOUND_EVENT_COLUMNS))


@router.get("/articles.csv", responses=gives("text/csv"))
def articles_table(reader: ForestReader, search: Annotated[TableQuery, Query()]) -> Response:
    """All the articles that a search finds."""
    return _file("articles", "csv", formats.to_csv(reader.every("article", search), formats.FOUND_COLUMNS))


@router.get("/counts.csv", responses=gives("text/csv"))
def counts_table(reader: ForestReader, counting: Annotated[CountsQuery, Query()]) -> Response:
    """The counts of a search."""
    return _file("counts", "csv", formats.to_csv(reader.counts(counting), formats.COUNT_COLUMNS))


@router.get("/shares.csv", responses=gives("text/csv"))
def shares_table(reader: ForestReader, contest: Annotated[SharesQuery, Query()]) -> Response:
    """Share of voice, with a row for each key and search."""
    return _file("shares", "csv", formats.to_csv(shares_of(reader, contest).items, formats.SHARE_COLUMNS))


@router.get("/stories/{id}/feed.atom", responses=gives(atom.MEDIA_TYPE) | MERGED)
def story_feed(id: str, reader: ForestReader, _: Annotated[InForest, Query()], request: Request) -> Response:
    """A story's latest events."""
    story = reader.story(id)
    if story.id != id:
        return redirect(request, id, story.id)
    events = sorted(story.events, key=lambda event: event.ended_at, reverse=True)
    return atom.feed_of(request, reader.store, story.title, events[:FEED_ENTRIES])


@router.get("/feed.atom", responses=gives(atom.MEDIA_TYPE))
def search_feed(reader: ForestReader, filters: Annotated[FeedQuery, Query()], request: Request) -> Response:
    """The latest events that a search finds."""
    given = filters.model_dump(exclude={"forest"}, exclude_defaults=True)
    title = ", ".join(filter(None, ["Story Forest", filters.in_words()]))
    events = reader.find_events(Search(**given, sort="latest", limit=FEED_ENTRIES)).items
    return atom.feed_of(request, reader.store, title, events)


def _file(name: str, format: Format, parts: Iterator[str]) -> Response:
    suffix, kind = _FILES[format]
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.{suffix}"',
        "Content-Security-Policy": _SANDBOX,
    }
    # Each part costs a change of thread.
    return StreamingResponse(iter(lambda: "".join(islice(parts, 500)), ""), headers=headers, media_type=kind)
