"""The page of a search's briefing."""

from fastapi import Request, Response

from storyforest.shells.web.dependencies import ForestReader
from storyforest.shells.web.pages.search import filters_in, parsed
from storyforest.shells.web.pages.visit import Visit
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import STORIES_TO_READ, Period
from storyforest.views.filters import Search


def briefing(request: Request, reader: ForestReader) -> Response:
    """It takes the search page's filters, and passes over that page's other parameters."""
    visit = Visit(request)
    filters = filters_in(visit)
    asked = {"cursor": visit.given.get("cursor"), "limit": visit.given.get("limit", STORIES_TO_READ)}
    found = briefing_of(reader, parsed(Period, filters, **asked))
    search = {name: values for name, values in filters.items() if name not in ("since", "until")}
    # A quiet period leads to the last day that had news.
    latest = [] if found.items else reader.find_articles(parsed(Search, search, sort="latest", limit=1)).items
    return visit.render(
        "briefing.html",
        briefing=found,
        given=visit.given,
        search=search,
        asked=filters | asked,
        latest=latest[0].published_at if latest and not latest[0].undated else None,
    )
