"""The page that lists what editors have corrected, in a forest or in one story."""

from fastapi import Request, Response

from storyforest.shells.web.dependencies import PAGE_SIZE, ForestReader
from storyforest.shells.web.pages.visit import Visit
from storyforest.views.corrections import CorrectionSearch, find_corrections
from storyforest.views.filters import parse


def corrections(request: Request, reader: ForestReader, story: str = "", cursor: str = "") -> Response:
    visit = Visit(request)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    found = find_corrections(
        reader.store, parse(CorrectionSearch, story=story, cursor=cursor, limit=PAGE_SIZE)
    )
    stories = reader.summaries(list({made.story for made in found.items if made.story}))
    return visit.render(
        "corrected.html",
        found=found,
        titles={each.id: each.title for each in stories},
        story=story,
        cursor=cursor,
        changes=visit.link("/v1/changes", cursor=seq),
    )
