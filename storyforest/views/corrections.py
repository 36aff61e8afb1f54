"""The list of what editors have corrected."""

import re
from collections.abc import Iterator
from itertools import islice

from pydantic import Field

from storyforest.domain import corrections
from storyforest.domain.records import Applied, Event, moment
from storyforest.engine.corrections.checks import obstacle_to_undoing
from storyforest.engine.corrections.edits import shown_at
from storyforest.engine.corrections.lookups import story_of
from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import BadQuery, Parameters, Text


class CorrectionSearch(Parameters):
    story: Text = Field(default="", description="Those that touched this story, or an event now in it.")
    cursor: Text = Field(default="", description="The `next_cursor` of the page before.")
    limit: int | None = Field(default=None, ge=1, le=10**9)


def find_corrections(store: Store, search: CorrectionSearch) -> schemas.Page[schemas.CorrectionSummary]:
    """A page of corrections, the newest first. Raises NotFound for an unknown story."""
    if not re.fullmatch(r"[0-9]{0,12}", search.cursor):
        raise BadQuery("cursor: it is not the `next_cursor` of a page of this list")
    tables = Tables(store)
    story = story_of(tables, search.story).id if search.story else None
    start = indexes.rank(int(search.cursor) - 1) if search.cursor else ""
    matching = (it for it in _newest_first(tables, start) if not story or _touches(tables, it[1], story))
    found = list(islice(matching, search.limit and search.limit + 1))
    page = found[: search.limit]
    return schemas.Page[schemas.CorrectionSummary](
        items=[_summary_of(tables, id, made) for id, made in page],
        next_cursor=str(page[-1][1].number) if len(found) > len(page) else None,
    )


def _newest_first(tables: Tables, start: str) -> Iterator[tuple[str, Applied]]:
    for rows in tables.store.scan(indexes.CORRECTIONS, after=start):
        ids = [indexes.id_in(row) for row in rows]
        page = [(id, made) for id, made in zip(ids, tables.corrections.find(ids), strict=True) if made]
        yield from page


def _touches(tables: Tables, made: Applied, story: str) -> bool:
    if story in map(tables.resolve, made.stories):
        return True
    event = tables.group(made.event) if made.event else None
    return isinstance(event, Event) and event.story == story


def _summary_of(tables: Tables, id: str, made: Applied) -> schemas.CorrectionSummary:
    shown = tables.group(made.event or made.story) or tables.group(made.story)
    story, event = shown_at(shown) if shown else (None, None)
    obstacle = obstacle_to_undoing(tables, id)
    return schemas.CorrectionSummary(
        id=id,
        made_at=moment(made.time) if made.time else None,
        action=made.correction.action,
        correction=made.correction,
        sentence=_sentence(tables, made),
        story=story,
        event=event,
        undone_by=made.undone_by or None,
        can_undo=not obstacle,
        obstacle=obstacle,
    )


def _sentence(tables: Tables, made: Applied) -> str:
    """Titles are today's, so that the headline of a removed article is in none."""

    def named(id: str | None) -> str:
        group = tables.group(id or "")
        return f"“{group.title}” ({id})" if group and group.id == id else str(id)

    match correction := made.correction:
        case corrections.MergeEvents():
            return f"Merged the events {named(correction.event)} and {named(correction.other)}."
        case corrections.MergeStories():
            return f"Merged the stories {named(correction.story)} and {named(correction.other)}."
        case corrections.MoveArticle():
            return f"Moved the article {correction.article} to the event {named(correction.event)}."
        case corrections.MoveEvent(parent=str(parent)):
            return f"Put the event {named(correction.event)} and its developments under {named(parent)}."
        case corrections.MoveEvent():
            target = f"the story {named(correction.story)}" if correction.story else "a story of their own"
            return f"Moved the event {named(correction.event)} and its developments to {target}."
        case corrections.SplitEvent():
            return f"Split {_count(correction.articles, 'article')} off the event {named(correction.event)}."
        case corrections.SplitStory():
            return f"Split {_count(correction.events, 'event')} off the story {named(correction.story)}."
        case corrections.Rename(title=title) if title:
            return f"Renamed {correction.id} to “{title}”."
        case corrections.Rename():
            return f"Cleared the name of {named(correction.id)}."
        case corrections.DeleteArticle():
            return f"Deleted the article {correction.article}."
        case corrections.RenamePublisher():
            return f"Gave the articles of “{correction.source}” the publisher “{correction.publisher}”."
        case corrections.BlockPublisher():
            return f"Blocked the publisher “{correction.source}”."
        case corrections.Undo():
            if not (undone := tables.corrections.get(correction.correction)):
                return f"Undid correction {correction.correction}."
            if isinstance(deletion := undone.correction, corrections.DeleteArticle):
                return (
                    f"Allowed the deleted article {deletion.article} back. It returns when it is sent again."
                )
            return f"Undid this: {_sentence(tables, undone)}"


def _count(ids: list[str], noun: str) -> str:
    return f"1 {noun}" if len(set(ids)) == 1 else f"{len(set(ids))} {noun}s"
