"""The pages of a story, an event and an article."""

from contextlib import suppress
from datetime import time
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from storyforest.errors import NotFound
from storyforest.query.filters import Cut, parse
from storyforest.web.dependencies import ForestReader
from storyforest.web.pages.branches import grow, most_covered
from storyforest.web.pages.panel import read_panel
from storyforest.web.pages.visit import Visit

_EXPORTS = {"HTML": "html", "CSV": "csv", "GraphML": "graphml", "Mermaid": "mermaid"}


def story(
    id: str,
    request: Request,
    reader: ForestReader,
    event: str = "",
    branch: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
    panel: bool = False,
) -> Response:
    """`branch` is any event of the branch to show alone. `panel` asks for the chosen event's panel only."""
    visit = Visit(request)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    until = visit.moment("until", time(23, 59, 59))
    cut = parse(Cut, until=until).until
    if event:
        with suppress(NotFound):
            # A link to an event follows it through merges and moves.
            chosen = reader.event(event)
            if (chosen.story, chosen.id) != (id, event):
                return RedirectResponse(
                    visit.link("/stories", chosen.story, **visit.given | {"event": chosen.id})
                )
    found = reader.story(id, cut)
    if found.id != id:
        return RedirectResponse(visit.link("/stories", found.id, **visit.given))

    events = {each.id: each for each in found.events}
    tree = grow(found.events)
    if branch in events:
        nodes = next(node.branch.nodes for node in tree.nodes if node.event.id == branch)
        tree = grow([node.event for node in nodes])
    chosen = events.get(event) or most_covered(node.event for node in tree.nodes)
    return visit.render(
        "event.html" if panel else "story.html",
        story=found,
        tree=tree,
        panel=read_panel(reader, chosen, events.get(chosen.parent or ""), page),
        is_chosen=event in events,
        cut=cut,
        day=visit.given.get("until", "")[:10],
        is_branch=branch in events,
        address=lambda event, page=None: visit.here(event=event, page=page),
        feed=visit.link(f"/v1/stories/{id}/feed.atom"),
        exports={
            **{
                name: visit.link(f"/v1/stories/{id}/export", format=it, until=until)
                for name, it in _EXPORTS.items()
            },
            "JSON": visit.link("/v1/stories", id, until=until),
        },
        changes=visit.link("/v1/changes", story=id, cursor=seq),
    )


def event(id: str, request: Request, reader: ForestReader) -> Response:
    found, visit = reader.event(id), Visit(request)
    return RedirectResponse(visit.link("/stories", found.story, **visit.given | {"event": found.id}))


def article(id: str, request: Request, reader: ForestReader) -> Response:
    visit = Visit(request)
    seq = reader.store.head().seq
    found = reader.article(id)
    return visit.render(
        "article.html",
        article=found,
        event=reader.event(found.event),
        originals=reader.articles([found.duplicate_of]) if found.duplicate_of else [],
        changes=visit.link("/v1/changes", story=found.story, cursor=seq),
    )
