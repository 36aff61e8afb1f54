"""The searches that users save. Each is a note of its forest, which every server polls for."""

from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, Self
from urllib.parse import unquote, urlencode

from pydantic import Field, model_validator

from storyforest.domain.errors import NotFound, NotSaved
from storyforest.shells.alerts.positions import StoryPosition
from storyforest.shells.alerts.settings import Destination, Name, Rules, Watch
from storyforest.store.contract import Store
from storyforest.store.forest_notes import prefix_of, remove_notes
from storyforest.views.filters import Filters, Question, parse
from storyforest.views.schemas import View

Given = dict[str, Any]  # Filters, as the parameters of a search's address.

MAX_SEARCHES = 200  # Of one forest. Each that has an alert takes a thread in every server.


class NewSearch(Question, Rules):
    """A search to save: its name, any filters, and for an alert its destination and rules."""

    name: Name
    destination: Name | None = Field(
        default=None, description="One of `/v1/destinations`. Without it, the search has no alert."
    )

    @model_validator(mode="after")
    def _check_alert(self) -> Self:
        if not self.destination and (rules := self.model_fields_set & Rules.model_fields.keys()):
            raise ValueError(f"{min(rules)} is for an alert, which needs a destination")
        if self.destination and self.about:
            raise ValueError("about: a search by meaning can be saved, but cannot have an alert")
        if not self.on:
            raise ValueError("on: an alert needs at least one of broke, spread and developed")
        return self


class SavedSearch(View):
    id: str
    name: str
    filters: Given = Field(description="As the parameters of a search.")
    destination: str | None
    rules: Rules | None = Field(description="Null if it has no alert.")
    saved_at: datetime

    def watch(self, forest: str, destination: Destination) -> Watch:
        filters = parse(Filters, **self.filters)
        return Watch(self.id, self.name, filters, destination, self.rules, forest, is_saved=True)


def parameters_of(filters: Filters) -> Given:
    """The filters that are set."""
    return filters.model_dump(mode="json", include=set(Question.model_fields), exclude_defaults=True)


def address_of(page: str, forest: str, parameters: Given) -> str:
    return f"{page}?{urlencode(parameters | {'forest': forest}, doseq=True)}"


class SavedSearches:
    """One forest's saved searches, for the API, the pages and the library."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[SavedSearch]:
        notes = self._store.notes(prefix_of(self._store, "search")).values()
        return sorted(map(SavedSearch.model_validate_json, notes), key=lambda it: it.name.casefold())

    def get(self, id: str) -> SavedSearch:
        if found := next((search for search in self.all() if search.id == id), None):
            return found
        raise NotFound(f"The forest {self._store.forest!r} has no saved search {id!r}.")

    def has(self, name: str, id: str) -> bool:
        note = self._store.note(self._key(name))
        return note is not None and SavedSearch.model_validate_json(note).id == id

    def save(self, new: NewSearch) -> SavedSearch:
        """Its alert covers every article that is placed after this returns. Raises NotSaved."""
        store = self._store
        search = SavedSearch(
            id=f"search-{token_hex(6)}",
            name=new.name,
            filters=parameters_of(new),
            destination=new.destination,
            rules=Rules(**new.model_dump(include=set(Rules.model_fields))) if new.destination else None,
            saved_at=datetime.now(UTC).replace(microsecond=0),
        )
        with store.writing():
            if len(self.all()) >= MAX_SEARCHES:
                raise NotSaved(f"A forest may have {MAX_SEARCHES} saved searches. Remove one first.")
            if new.destination:
                StoryPosition.begin(store, search.id)
            if not store.put_note(self._key(new.name), search.model_dump_json().encode(), only_if=[None]):
                remove_notes(store, search=search.id)
                raise NotSaved(f"There is already a saved search called {new.name!r}.")
        return search

    def remove(self, id: str) -> None:
        """Remove a search, with its calls that wait. Raises NotFound."""
        with self._store.writing():
            self._store.put_note(self._key(self.get(id).name), None)
            self.forget(id)

    def forget(self, id: str) -> None:
        """Delete what the alert of a removed search has remembered."""
        remove_notes(self._store, search=id)

    def _key(self, name: str) -> str:
        """It has no slash at its end, so that a name is never taken for the id of another search."""
        return prefix_of(self._store, "search", name).removesuffix("/")


def saved_in_every_forest(store: Store) -> set[tuple[str, bytes]]:
    """The forest and the note of each saved search."""
    return {(unquote(key.split("/")[1]), note) for key, note in store.notes("search/").items()}
