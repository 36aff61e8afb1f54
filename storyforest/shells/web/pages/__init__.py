"""The pages: rendered here from templates/, and kept live by the plain scripts in static/."""

from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from storyforest.shells.web.dependencies import ForestReader, ServerMonitor, TokenGrant
from storyforest.shells.web.pages import briefing, corrections, entity, front, searches, shares, story
from storyforest.shells.web.pages.renderer import STATIC
from storyforest.shells.web.pages.standalone import standalone
from storyforest.shells.web.pages.visit import Visit

__all__ = ["error", "install", "standalone"]


def install(app: FastAPI) -> None:
    add = partial(app.add_api_route, methods=["GET", "HEAD"], include_in_schema=False)
    add("/", front.front)
    add("/stories/{id}", story.story)
    add("/events/{id}", story.event)
    add("/articles/{id:path}", story.article)
    add("/entities/{id}", entity.entity)
    add("/briefing", briefing.briefing)
    add("/shares", shares.shares)
    add("/corrections", corrections.corrections)
    add("/searches", searches.searches)
    add("/ops", _ops)
    app.mount("/static", StaticFiles(directory=STATIC))


def error(request: Request, status: int, message: str) -> Response:
    return Visit(request).render("error.html", status, status=status, message=message)


def _ops(request: Request, reader: ForestReader, monitor: ServerMonitor, grant: TokenGrant) -> Response:
    ops = monitor.overview(reader.store.forest)
    has_kafka = request.app.state.settings.kafka is not None
    alive = {process.role for process in ops.processes}
    absent = [role for role in ("analyse", "cluster", "enrich") if has_kafka and role not in alive]
    is_operator = grant.readable is None  # The system's figures and rejections tell of every forest.
    return Visit(request).render(
        "ops.html", ops=ops, has_kafka=has_kafka, absent=absent, is_operator=is_operator
    )
