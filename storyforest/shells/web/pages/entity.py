"""The page of a person or an organisation."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from storyforest.shells.web.dependencies import ForestReader, PagedSearch
from storyforest.shells.web.pages.charts import timeline_of
from storyforest.shells.web.pages.visit import Visit
from storyforest.views.filters import parse


def entity(id: str, request: Request, reader: ForestReader) -> Response:
    """Any of its names leads to it."""
    visit = Visit(request)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    found = reader.entity(id)
    if found.id != id:
        return RedirectResponse(visit.link("/entities", found.id, **visit.given))
    search = parse(PagedSearch, entity=found.id)
    return visit.render(
        "entity.html",
        entity=found,
        timeline=timeline_of(found.timeline, "day", search),
        stories=reader.find_stories(search).items,
        until=None,
        changes=visit.link("/v1/changes", cursor=seq),
    )
