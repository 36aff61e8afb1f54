"""What routes ask for, the API's and the pages' alike."""

from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import Field

from storyforest.monitoring import Monitor
from storyforest.query.filters import Parameters, Search, parse
from storyforest.query.reader import Reader
from storyforest.store.base import Store

PAGE_SIZE = 20
MAX_PAGE_SIZE = 200


class InForest(Parameters):
    forest: str = Field(
        default="", max_length=200, description="If left out, the one that the server was given."
    )


class PagedSearch(Search, InForest):
    limit: int = Field(PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


async def _reader(request: Request) -> Reader:
    store: Store = request.app.state.store
    return Reader(store.of(parse(InForest, forest=request.query_params.get("forest")).forest or store.forest))


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


ForestReader = Annotated[Reader, Depends(_reader)]
ServerMonitor = Annotated[Monitor, Depends(_monitor)]
SearchQuery = Annotated[PagedSearch, Query()]
