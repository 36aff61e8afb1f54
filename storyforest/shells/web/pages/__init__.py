"""The pages: rendered here from templates/, and kept live by the plain scripts in static/."""

from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from storyforest.shells.web.pages import (
    briefing,
    corrections,
    entity,
    front,
    ops,
    searches,
    shares,
    sign_in,
    story,
)
from storyforest.shells.web.pages.renderer import STATIC
from storyforest.shells.web.pages.standalone import standalone
from storyforest.shells.web.pages.visit import Visit

__all__ = ["error", "install", "standalone"]


def install(app: FastAPI) -> None:
    add = partial(app.add_api_route, include_in_schema=False)
    add("/", front.front)
    add("/stories/{id}", story.story)
    add("/events/{id}", story.event)
    add("/articles/{id:path}", story.article)
    add("/entities/{id}", entity.entity)
    add("/briefing", briefing.briefing)
    add("/shares", shares.shares)
    add("/corrections", corrections.corrections)
    add("/searches", searches.searches)
    add("/forests", front.forests)
    add("/ops", ops.ops)
    add("/ops/rejected/{id}", ops.rejected_article)
    add("/sign-in", sign_in.sign_in, methods=["GET", "POST"])
    add("/sign-out", sign_in.sign_out, methods=["POST"])
    app.mount("/static", StaticFiles(directory=STATIC))


def error(request: Request, status: int, message: str) -> Response:
    if status == 401:
        return sign_in.form_instead(request)
    grant = getattr(request.state, "grant", None)  # A request that was refused at the door has none.
    own_forests = sorted(grant.readable or ()) if grant and status == 403 else []
    return Visit(request).render(
        "error.html", status, status=status, message=message, own_forests=own_forests
    )
