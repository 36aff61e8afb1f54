"""The pages of a story, an event and an article."""

from contextlib import suppress
from datetime import time
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from storyforest.domain.errors import NotFound
from storyforest.shells.web.dependencies import ForestReader
from storyforest.shells.web.pages.branches import grow, most_significant
from storyforest.shells.web.pages.panel import read_panel
from storyforest.shells.web.pages.visit import Visit
from storyforest.views import schemas
from storyforest.views.filters import Scope, parse
from storyforest.views.trees import NotInTree

_EXPORTS = ("HTML", "CSV", "GraphML", "Mermaid")


def story(
    id: str,
    request: Request,
    reader: ForestReader,
    event: str = "",
    branch: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
    panel: bool = False,
) -> Response:
    """`branch` names an event of the branch to show alone, and after a comma, one of a branch of that.

    With `panel`, only the chosen event's panel is sent.
    """
    visit = Visit(request)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    until = visit.moment("until", time(23, 59, 59))
    scope = parse(Scope, until=until, branch=branch)
    with suppress(NotFound):
        # A link to an event follows it through merges and moves.
        if event and ((now := reader.event(event)).story, now.id) != (id, event):
            return _redirect(visit, now)
    try:
        found = reader.story(id, scope)
    except NotInTree:  # The branch of an old link may have moved, or not yet have begun.
        found = reader.story(id, scope := parse(Scope, until=until))
    if found.id != id:
        return RedirectResponse(visit.link("/stories", found.id, **visit.given))

    events = {each.id: each for each in found.events}
    tree = grow(found.events, found.branches)
    branch = (found.cut and found.cut.branch) or ""
    chosen = events.get(event) or most_significant(node.event for node in tree.nodes)
    export = f"/v1/stories/{id}/export"
    exports = {
        name: visit.link(export, format=name.lower(), until=until, branch=branch or None) for name in _EXPORTS
    }
    return visit.render(
        "event.html" if panel else "story.html",
        story=found,
        tree=tree,
        panel=read_panel(reader, chosen, events.get(chosen.parent or ""), page, scope.until),
        is_chosen=event in events,
        cut=scope.until,
        day=visit.given.get("until", "")[:10],
        branch=branch,
        address=lambda event, page=None: visit.here(event=event, page=page),
        feed=visit.link(f"/v1/stories/{id}/feed.atom"),
        exports=exports | {"JSON": visit.link("/v1/stories", id, until=until, branch=branch or None)},
        changes=visit.link("/v1/changes", story=id, cursor=seq),
    )


def event(id: str, request: Request, reader: ForestReader) -> Response:
    return _redirect(Visit(request), reader.event(id))


def article(id: str, request: Request, reader: ForestReader) -> Response:
    visit = Visit(request)
    seq = reader.store.head().seq
    (found,) = reader.titled([reader.article(id)])
    return visit.render(
        "article.html",
        article=found,
        event=reader.event(found.event),
        originals=reader.titled(reader.articles([found.duplicate_of])) if found.duplicate_of else [],
        changes=visit.link("/v1/changes", story=found.story, cursor=seq),
    )


def _redirect(visit: Visit, event: schemas.Event) -> Response:
    return RedirectResponse(visit.link("/stories", event.story, **visit.given | {"event": event.id}))
