"""What routes ask for, the API's and the pages' alike."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import Field

from storyforest.domain.errors import NotFound
from storyforest.shells.monitoring import Monitor
from storyforest.shells.web.grants import Grant, is_writing
from storyforest.store.contract import Store
from storyforest.views.filters import BadQuery, Counting, Parameters, Search, parse
from storyforest.views.reader import Reader
from storyforest.views.shares import Contest

PAGE_SIZE = 20
MAX_PAGE_SIZE = 200


class InForest(Parameters):
    forest: str = Field(
        default="", max_length=200, description="If left out, the server's own, or the token's only one."
    )


class PagedSearch(Search, InForest):
    limit: int = Field(PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


class CountsQuery(Counting, InForest):
    pass


class SharesQuery(Contest, InForest):
    pass


def asked_forest(request: Request) -> str:
    """The forest that `?forest=` names, or "" if it names none."""
    names = {parse(InForest, forest=name).forest for name in request.query_params.getlist("forest")} - {""}
    if len(names) > 1:
        raise BadQuery("forest: it is given twice, and a request is for one forest")
    return names.pop() if names else ""


async def _grant(request: Request) -> Grant:
    grant: Grant = request.state.grant
    return grant


TokenGrant = Annotated[Grant, Depends(_grant)]


async def _any_store(request: Request, grant: TokenGrant) -> Store:
    """The request's forest, which need not exist yet. Every route that uses a forest comes through here."""
    store: Store = request.app.state.store
    forest = asked_forest(request) or store.forest
    if not asked_forest(request) and grant.readable and len(grant.readable) == 1:
        (forest,) = grant.readable
    grant.require(forest, to_write=is_writing(request))
    return store.of(forest)


AnyForestStore = Annotated[Store, Depends(_any_store)]


def check_forest(request: Request, store: Store, grant: Grant) -> None:
    """A misspelt forest must not read as a quiet day. One that the server's settings name may be empty."""
    is_default = store.forest == request.app.state.store.forest
    if not (is_default or store.forest in (grant.readable or ()) or store.head().revision):
        raise NotFound(f"There is no forest {store.forest!r}. A forest begins with its first article.")


def _reader(request: Request, store: AnyForestStore, grant: TokenGrant) -> Reader:
    check_forest(request, store, grant)
    is_default = store.forest == request.app.state.store.forest
    request.state.forest = asked_forest(request) if is_default else store.forest  # For the pages' links.
    return Reader(store, partial(request.app.state.processor.vector_of, store.forest))


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


ForestReader = Annotated[Reader, Depends(_reader)]
ServerMonitor = Annotated[Monitor, Depends(_monitor)]
SearchQuery = Annotated[PagedSearch, Query()]
