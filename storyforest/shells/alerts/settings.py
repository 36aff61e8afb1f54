"""What a search is alerted to, and the operator's file of destinations and searches."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, HttpUrl, ValidationError, model_validator

from storyforest.domain.article import ForestName, explain
from storyforest.domain.errors import StoryForestError
from storyforest.shells.alerts.calls import signing_keys
from storyforest.views.filters import Either, Filters, Parameters

Occasion = Literal["broke", "spread", "developed"]
Format = Literal["json", "slack", "mattermost", "discord", "teams"]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Rules(Parameters):
    """When a search calls about a story."""

    on: Either[Occasion] = Field(default=list(get_args(Occasion)), description="What to call about.")
    steps: Either[Annotated[int, Field(ge=2, le=10**6)]] = Field(
        default=[5, 15, 50, 150, 500], description="A story has `spread` at each of these many publishers."
    )
    min_significance: float = Field(
        default=2, ge=0, le=1000, description="A story has `developed` when a new event reaches this."
    )
    max_age_days: float = Field(
        default=3, gt=0, le=36_500, description="An article that arrives so late is old news."
    )


class Destination(Parameters):
    """Where calls go. Only the operator sees more of it than its name and its format."""

    name: Name
    url: HttpUrl = Field(repr=False)
    secret: str | None = Field(default=None, min_length=16, repr=False)
    format: Format = "json"
    forests: list[ForestName] | Literal["all"] | None = None  # Whose users may choose it.
    resend: bool = False  # It drops repeats, so an alert that may not have arrived is sent again.

    @model_validator(mode="after")
    def _check_secret(self) -> Self:
        if self.secret:
            signing_keys(self.secret)
        elif self.format == "json":
            raise ValueError("secret: it is needed, unless `format` is that of a chat room")
        return self


@dataclass(frozen=True)
class Watch:
    """A search that calls a destination. Without rules, it calls about each event that matches."""

    id: str  # What its notes and metrics go by. For a search in the file, it is the name.
    name: str
    filters: Filters
    destination: Destination
    rules: Rules | None = None
    forest: str | None = None  # The server's own, if None.
    is_saved: bool = False  # By a user, who may remove it at any time.


@dataclass(frozen=True)
class AlertSettings:
    """What `serve --searches` has read."""

    searches: Sequence[Watch] = ()
    destinations: Mapping[str, Destination] = field(default_factory=dict)
    public_url: str = ""  # Where readers reach the pages. It has no slash at its end.

    def offered_in(self, forest: str, servers_own: str) -> dict[str, Destination]:
        """The destinations that a forest's users may choose. One that names no forests is the server's."""
        return {
            name: it
            for name, it in self.destinations.items()
            if it.forests == "all" or forest in ([servers_own] if it.forests is None else it.forests)
        }


class _File(Parameters):
    public_url: HttpUrl | None = None
    destination: list[dict[str, Any]] = Field(default=[])
    search: list[dict[str, Any]] = Field(default=[])


class _FileSearch(Filters, Rules):
    name: Name
    forest: ForestName | None = None
    destination: Name | None = None


def read_settings(path: Path) -> AlertSettings:
    try:
        return settings_in(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise StoryForestError(f"The saved searches in {path} cannot be read: {cause}.") from None


def settings_in(document: Mapping[str, Any]) -> AlertSettings:
    """From the file's contents. Raises ValueError."""
    if not any(isinstance(document.get(name), list) for name in ("search", "destination")):
        raise ValueError("it has no [[search]] and no [[destination]]")
    file = _File.model_validate(document)
    destinations = {it.name: it for it in map(Destination.model_validate, file.destination)}
    if len(destinations) < len(file.destination):
        raise ValueError("two destinations have one name")
    searches = [_watch_in(dict(table), destinations) for table in file.search]
    if len({(search.forest, search.name) for search in searches}) < len(searches):
        raise ValueError("two searches have one name")
    return AlertSettings(searches, destinations, str(file.public_url or "").rstrip("/"))


def _watch_in(table: dict[str, Any], destinations: Mapping[str, Destination]) -> Watch:
    address = {name: table.pop(name) for name in ("url", "secret", "format", "resend") if name in table}
    search = _FileSearch.model_validate(table)
    if "on" not in table and (rules := table.keys() & Rules.model_fields):
        raise ValueError(f"{min(rules)} is for alerts on stories, and the search {search.name!r} has no `on`")
    if not search.destination:
        destination = Destination(name=search.name, **address)
    elif address:
        raise ValueError(f"the search {search.name!r} has both a destination and its own {min(address)}")
    elif search.destination in destinations:
        destination = destinations[search.destination]
    else:
        raise ValueError(f"there is no destination {search.destination!r}")
    return Watch(
        search.name, search.name, search, destination, search if "on" in table else None, search.forest
    )
