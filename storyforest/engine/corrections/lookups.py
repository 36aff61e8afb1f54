"""Finding what a correction names. A retired id leads to its survivor, and an unknown one raises NotFound."""

from storyforest.domain.errors import NotFound
from storyforest.domain.records import Applied, Event, Story
from storyforest.store.tables import Tables


def event_of(tables: Tables, id: str) -> Event:
    if event := tables.events.get(tables.resolve(id)):
        return event
    raise _not_found(tables, "event", id)


def story_of(tables: Tables, id: str) -> Story:
    if story := tables.stories.get(tables.resolve(id)):
        return story
    raise _not_found(tables, "story", id)


def group_of(tables: Tables, id: str) -> Event | Story:
    if group := tables.group(id):
        return group
    raise _not_found(tables, "story or event", id)


def home_of(tables: Tables, article: str) -> Event:
    """The event that an article is in."""
    if membership := tables.memberships.get(article):
        return tables.events[membership.event]
    raise _not_found(tables, "article", article)


def correction_of(tables: Tables, id: str) -> Applied:
    if made := tables.corrections.get(id):
        return made
    raise _not_found(tables, "correction", id)


def _not_found(tables: Tables, kind: str, id: str) -> NotFound:
    return NotFound(f"The forest {tables.store.forest!r} has no {kind} {id!r}.")
