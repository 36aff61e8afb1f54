"""The routes that give a briefing: as JSON, as Markdown, and as HTML for an email."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from storyforest.shells.web import briefing_text
from storyforest.shells.web.dependencies import ForestReader, InForest
from storyforest.shells.web.routes.exports import gives
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import STORIES_TO_READ, Period
from storyforest.views.briefing.schemas import Briefing

# An email's styles are inline, which the pages' own policy forbids.
_EMAIL_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"

router = APIRouter(prefix="/v1", tags=["briefing"])


class BriefingQuery(Period, InForest):
    pass


class TextQuery(BriefingQuery):
    limit: int = Field(STORIES_TO_READ, ge=1, le=10**9, description="The most significant so many stories.")


class EmailQuery(TextQuery):
    ui: Literal["en", "zh"] = Field(default="en", description="The language of its own words.")


@router.get("/briefing")
def briefing(reader: ForestReader, period: Annotated[BriefingQuery, Query()]) -> Briefing:
    """The stories of a search that began or grew since a time, or since an earlier briefing."""
    return briefing_of(reader, period)


@router.get("/briefing.md", response_class=Response, responses=gives("text/markdown"))
def briefing_as_markdown(
    reader: ForestReader, period: Annotated[TextQuery, Query()], request: Request
) -> Response:
    """The header `Next-Cursor` has the `next_cursor`."""
    found = briefing_of(reader, period)
    text = briefing_text(found, "markdown", str(request.base_url), request.state.forest)
    return Response(text, media_type="text/markdown", headers={"Next-Cursor": found.next_cursor})


@router.get("/briefing.html", response_class=Response, responses=gives("text/html"))
def briefing_for_email(
    reader: ForestReader, period: Annotated[EmailQuery, Query()], request: Request
) -> Response:
    """HTML to send as an email, or to paste into one. The header `Next-Cursor` has the `next_cursor`."""
    found = briefing_of(reader, period)
    text = briefing_text(found, "html", str(request.base_url), request.state.forest, period.ui)
    return HTMLResponse(
        text, headers={"Next-Cursor": found.next_cursor, "Content-Security-Policy": _EMAIL_POLICY}
    )
