"""The routes that save, list and remove searches and their alerts. They also serve a forest yet to begin."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request
from pydantic import Field

from storyforest.shells.alerts.queue import Queue
from storyforest.shells.alerts.saved_searches import NewSearch, SavedSearch, SavedSearches, address_of
from storyforest.shells.alerts.settings import AlertSettings, Destination, Format
from storyforest.shells.web.dependencies import AnyForestStore, InForest
from storyforest.store.contract import Store
from storyforest.views.filters import MAX_TEXT, BadQuery
from storyforest.views.schemas import Page, View

router = APIRouter(prefix="/v1")


class OfferedDestination(View):
    name: str
    format: Format


class ListedSearch(SavedSearch):
    briefing: str = Field(description="The path of its briefing's page.")
    state: Literal["active", "failing", "disabled", "unavailable"] | None = Field(
        description="Of its alert. It is `unavailable` while the server does not offer its destination."
    )
    waiting: int = Field(description="Its calls that are yet to be delivered.")


def _offered(request: Request, store: AnyForestStore) -> dict[str, Destination]:
    settings: AlertSettings = request.app.state.settings.alerts
    return settings.offered_in(store.forest, request.app.state.store.forest)


Offered = Annotated[dict[str, Destination], Depends(_offered)]
SearchId = Annotated[str, Path(max_length=MAX_TEXT)]
NoOtherQuery = Annotated[InForest, Query()]


@router.get("/destinations", tags=["read"])
def destinations(offered: Offered, _: NoOtherQuery) -> Page[OfferedDestination]:
    """Where this forest's alerts may go. The operator sets them, and their addresses are never shown."""
    items = [OfferedDestination(name=it.name, format=it.format) for it in offered.values()]
    return Page[OfferedDestination](items=items, next_cursor=None)


@router.get("/searches", tags=["read"])
def saved_searches(store: AnyForestStore, offered: Offered, _: NoOtherQuery) -> Page[ListedSearch]:
    """The forest's saved searches, by name."""
    items = [listed(search, store, offered) for search in SavedSearches(store).all()]
    return Page[ListedSearch](items=items, next_cursor=None)


@router.get("/searches/{id}", tags=["read"])
def saved_search(id: SearchId, store: AnyForestStore, offered: Offered, _: NoOtherQuery) -> ListedSearch:
    """One saved search, and how its alert stands."""
    return listed(SavedSearches(store).get(id), store, offered)


@router.post("/searches", tags=["write"], status_code=201)
def save_search(search: NewSearch, store: AnyForestStore, offered: Offered, _: NoOtherQuery) -> ListedSearch:
    """Save a search. With a `destination`, it is an alert on every article that is placed from now on."""
    if search.destination and search.destination not in offered:
        choices = ", ".join(map(repr, offered)) or "none; the operator adds them in `serve --searches`"
        raise BadQuery(f"destination: this forest has no {search.destination!r}. It has {choices}.")
    return listed(SavedSearches(store).save(search), store, offered)


@router.delete("/searches/{id}", tags=["write"], status_code=204)
def remove_search(id: SearchId, store: AnyForestStore, _: NoOtherQuery) -> None:
    """Remove a saved search, with its alert and its calls that wait."""
    SavedSearches(store).remove(id)


def listed(search: SavedSearch, store: Store, offered: dict[str, Destination]) -> ListedSearch:
    receiver = Queue(store, search.id).receiver
    state = receiver.state if search.destination in offered else "unavailable"
    return ListedSearch(
        **dict(search),
        briefing=address_of("/briefing", store.forest, search.filters),
        state=state if search.destination else None,
        waiting=receiver.waiting,
    )
