"""The pages of a story, an event and an article."""

from contextlib import suppress
from datetime import time
from typing import Annotated

from fastapi import Header, Query, Request, Response
from fastapi.responses import RedirectResponse

from storyforest.domain.errors import NotFound
from storyforest.shells.web.dependencies import ForestReader
from storyforest.shells.web.pages.branches import grow, most_significant
from storyforest.shells.web.pages.outline import outline_of
from storyforest.shells.web.pages.panel import read_panel
from storyforest.shells.web.pages.visit import Visit
from storyforest.views import schemas
from storyforest.views.filters import Scope, parse
from storyforest.views.history import NotBegun
from storyforest.views.reader import Reader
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
    storyforest_shown: Annotated[str, Header()] = "",
) -> Response:
    """`branch` names an event of the branch to show alone, and after a comma, one of a branch of that.

    With `panel`, only the chosen event's panel is sent. A page that refreshes itself lists the events that
    it shows in `Storyforest-Shown`, and they stay unfolded.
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
        found = _tree(reader, id, scope)
    except NotBegun as error:
        first_day = error.started_at.astimezone(visit.zone()).date()
        return visit.render("absent.html", 404, began=error.started_at, first_day=first_day)
    except NotFound:
        return _absent(visit, "story")
    if found.id != id:
        return RedirectResponse(visit.link("/stories", found.id, **visit.given))

    events = {each.id: each for each in found.events}
    tree = grow(found.events, found.branches)
    asked_branch, branch = branch, (found.cut and found.cut.branch) or ""
    chosen = events.get(event) or most_significant(node.event for node in tree.nodes)
    export = f"/v1/stories/{id}/export"
    exports = {
        name: visit.link(export, format=name.lower(), until=until, branch=branch or None) for name in _EXPORTS
    }
    return visit.render(
        "event.html" if panel else "story.html",
        story=found,
        tree=tree,
        outline=outline_of(found.events, found.branches, storyforest_shown.split(",")),
        panel=read_panel(reader, chosen, events.get(chosen.parent or ""), page, scope.until),
        spread=[] if panel else reader.spread(id, scope.until),
        is_chosen=event in events,
        until=scope.until,
        day=visit.given.get("until", "")[:10],
        branch=branch,
        asked_branch=asked_branch,
        asked_event=event,
        address=lambda event, page=None: visit.here(event=event, page=page),
        feed=visit.link(f"/v1/stories/{id}/feed.atom"),
        exports=exports | {"JSON": visit.link("/v1/stories", id, until=until, branch=branch or None)},
        changes=visit.link("/v1/changes", story=id, cursor=seq),
    )


def event(id: str, request: Request, reader: ForestReader) -> Response:
    try:
        return _redirect(Visit(request), reader.event(id))
    except NotFound:
        return _absent(Visit(request), "event")


def article(id: str, request: Request, reader: ForestReader) -> Response:
    visit = Visit(request)
    seq = reader.store.head().seq
    try:
        (found,) = reader.titled([reader.article(id)])
    except NotFound:
        return _absent(visit, "article")
    return visit.render(
        "article.html",
        article=found,
        event=reader.event(found.event),
        originals=reader.titled(reader.articles([found.duplicate_of])) if found.duplicate_of else [],
        changes=visit.link("/v1/changes", story=found.story, cursor=seq),
    )


def _tree(reader: Reader, id: str, scope: Scope) -> schemas.Story:
    try:
        return reader.story(id, scope)
    except NotInTree:  # The branch of an old link may have moved, or not yet have begun.
        return reader.story(id, scope.model_copy(update={"branch": None}))


def _absent(visit: Visit, kind: str) -> Response:
    return visit.render("absent.html", 404, began=None, kind=kind)


def _redirect(visit: Visit, event: schemas.Event) -> Response:
    return RedirectResponse(visit.link("/stories", event.story, **visit.given | {"event": event.id}))
