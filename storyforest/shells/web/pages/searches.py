"""The page that lists a forest's saved searches, and offers to save the one in its address."""

from fastapi import Request, Response

from storyforest.shells.alerts.saved_searches import SavedSearches, parameters_of
from storyforest.shells.alerts.settings import Rules
from storyforest.shells.web.dependencies import ForestReader
from storyforest.shells.web.pages.search import filters_in, parsed
from storyforest.shells.web.pages.visit import Visit
from storyforest.shells.web.routes.searches import Offered, listed
from storyforest.views.filters import Question


def searches(request: Request, reader: ForestReader, offered: Offered) -> Response:
    visit, store = Visit(request), reader.store
    given = filters_in(visit)
    # A saved search is for the news to come, which the dates of today's would shut out.
    undated = {name: values for name, values in given.items() if name not in ("since", "until")}
    question = parsed(Question, undated)
    saved = [listed(search, store, offered) for search in SavedSearches(store).all()]
    names = [name for search in saved for name in search.filters.get("entity", [])]
    entities = reader.entities_named([*question.entity, *names]) if question.entity or names else {}
    return visit.render(
        "searches.html",
        saved=saved,
        unsaved=parameters_of(question) if given else None,
        had_dates=undated != given,
        destinations=[] if question.about else list(offered),
        defaults=Rules(),
        entities=entities,
        languages=[],
        topics=[],
    )
