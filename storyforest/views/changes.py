"""Following a forest's change log, whole or through a filter.

A filtered feed keeps no state. It passes the updates of the stories that match now, and adds what the log's
notes call for (see `engine.filter_notes`): all of what enters its view, and the removal of what leaves it.
An addition describes the forest as it is now, which may be ahead of the log's entry. That does no harm,
because whatever has changed since has an entry of its own further on.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field

from storyforest.domain.errors import NotFound
from storyforest.domain.messages import LogEntry, Shift, Update
from storyforest.store.contract import ChangesExpired, Store
from storyforest.store.indexes import path_of
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import Either, Filters, Text
from storyforest.views.reader import Reader
from storyforest.views.search.groups import finder_for

if TYPE_CHECKING:
    from storyforest.views.search.matches import Matches


_MAX_READ = 2000  # Of the log, for one answer, however little of it the filters keep.
_MAX_STEP = 256
_REMOVALS = ("articles_removed", "event_removed")


class Following(Filters):
    """The filters choose stories, as they are when the log is read."""

    story: Either[Text] = Field(default=[], description="This story alone, and any that it merges with.")
    cursor: int | None = Field(
        default=None, ge=0, le=10**15, description="The last `seq` that has been seen."
    )


def read_changes(store: Store, following: Following, after: int, limit: int) -> schemas.Changes:
    """The updates after a sequence number. Those that share a `seq` stay together, even past the `limit`."""
    last = store.head().seq
    if after > last:
        raise ChangesExpired(f"The log ends at change {last}, so this cursor is from another store.")
    kept: list[Update] = []
    end, step = min(last, after + _MAX_READ), limit
    while after < end and len(kept) < limit:
        entries = [LogEntry.model_validate_json(body) for body in store.changes(after, step)]
        step = max(min(2 * step, _MAX_STEP), limit)  # Each step runs the search, however small it is.
        if following.narrows or following.story:
            answers = _FilteredPage(store, following, entries).answers()
        else:
            answers = ([update] for update in _titled(store, entries))
        for entry, updates in zip(entries, answers, strict=True):
            kept += updates
            after = entry.seq
            if len(kept) >= limit:
                break
    return schemas.Changes(items=kept, next_cursor=str(after), more=after < last)


def updates_of(store: Store, bodies: Sequence[bytes]) -> list[Update]:
    """Turn stored entries of the log into the updates that consumers get."""
    return _titled(store, [LogEntry.model_validate_json(body) for body in bodies])


def _titled(store: Store, entries: Sequence[LogEntry]) -> list[Update]:
    """With today's titles. What has merged since has its survivor's, and what has been removed has none."""
    tables = Tables(store)
    titles: dict[str, str] = {}
    for kind, table in (("story", tables.stories), ("event", tables.events)):
        ids = list({entry.event or entry.story for entry in entries if entry.type == kind})
        tables.successors.find(ids)  # One read for all.
        for id, record in zip(ids, table.find([tables.resolve(id) for id in ids]), strict=True):
            titles[id] = record.title if record else ""
    updates = []
    for entry in entries:
        title = titles[entry.event or entry.story] if entry.type in ("story", "event") else None
        fields = {name: getattr(entry, name) for name in Update.model_fields}
        updates.append(Update.model_validate(fields | {"title": title}))
    return updates


class _FilteredPage:
    """Turns some entries of the log into the updates that a filtered feed gives for them."""

    def __init__(self, store: Store, following: Following, entries: list[LogEntry]) -> None:
        self._store, self._following, self._entries = store, following, entries
        self._tables, self._reader = Tables(store), Reader(store)
        self._finder = finder_for(store, "story", following)  # Its index holds these entries at least.
        named = {
            id
            for entry in entries
            for id in (entry.story, entry.event_from, *entry.articles_from, _survivor(entry))
            if id
        }
        self._tables.successors.find(list(named))  # One read for all.
        named |= {self._tables.resolve(id) for id in named}
        self._followed = self._among_followed(named)
        self._chosen = self._matching(self._followed)
        # The stories of which the consumer may hold something.
        self._held = self._chosen | {entry.story for entry in entries if self._may_have_left(entry)}
        self._given_whole: set[str] = set()

    def answers(self) -> Iterator[list[Update]]:
        """For each entry, its own update if that passes, and then the additions."""
        passing = [entry for entry in self._entries if self._passes(entry)]
        own = {update.seq: [update] for update in _titled(self._store, passing)}
        for entry in self._entries:
            additions = [*self._for_moves(entry), *self._for_the_story(entry)]
            yield own.get(entry.seq, []) + [
                Update(forest=entry.forest, seq=entry.seq, **fields) for fields in additions
            ]

    def _among_followed(self, stories: set[str]) -> set[str]:
        if not self._following.story:
            return stories
        followed = set(map(self._tables.resolve, self._following.story))
        return {id for id in stories if self._tables.resolve(id) in followed}

    def _matching(self, stories: set[str]) -> set[str]:
        if not self._following.narrows:
            return stories
        return {card.id for card in self._finder.among([path_of(id) for id in stories])}

    def _passes(self, entry: LogEntry) -> bool:
        # A story that is gone cannot be tested, and a correction may have taken from one that matches.
        if entry.story in self._chosen or entry.type in ("story_removed", "correction", "restored"):
            return True
        if entry.type in _REMOVALS:  # A withdrawal must reach whoever has ever been given the article.
            return entry.story in self._followed
        if entry.type == "story_merged" and self._following.story and self._may_have_been_followed(entry):
            return True
        if entry.type in ("event_merged", "story_merged"):
            return entry.story in self._held or self._tables.resolve(entry.story) in self._chosen
        return False

    def _may_have_been_followed(self, entry: LogEntry) -> bool:
        """Retention may have forgotten that a story led to the followed one, or an undo has parted them."""
        return not self._tables.group(entry.story) or entry.seq <= self._tables.state.revived_at

    def _may_have_left(self, entry: LogEntry) -> bool:
        shift = entry.shift
        if not (shift and entry.story in self._followed and self._finder.admits(*shift.before)):
            return False
        if entry.type == "story_merged" and not (self._finder.matches or self._finder.topics):
            return True
        return not self._finder.admits(*shift.after) or self._may_have_changed(entry, shift, shift.left)

    def _may_have_entered(self, entry: LogEntry, shift: Shift) -> bool:
        """News brings nothing in if an earlier article matches.

        That article may have come to the story, or come to match, only later. But then the entry that says
        so is still ahead, and gives the whole story.
        """
        if not self._finder.admits(*shift.after):
            return False
        if not self._finder.admits(*shift.before) or self._may_have_changed(entry, shift, shift.arrived):
            return True
        matches = self._finder.matches
        return bool(
            matches and shift.last_turn is not None and not matches.has_one_in(entry.story, shift.last_turn)
        )

    def _may_have_changed(self, entry: LogEntry, shift: Shift, numbers: list[int]) -> bool:
        """Whether the filters may tell the story from what it was, given some articles that came or went."""
        following = self._following
        if not self._finder.topics.isdisjoint(shift.topics):
            return True
        if not self._finder.matches:
            return False
        if shift.is_untold or (shift.renamed and following.q) or (shift.revised and following.fact):
            return True
        if shift.is_restated and following.meta:
            return True
        # The articles are tested as they are now, which says nothing of what has changed in them.
        is_testable = not (following.fact or following.meta) and entry.seq > self._tables.state.reanalysed_at
        return bool(numbers) and (not is_testable or self._articles.may_have(numbers))

    @cached_property
    def _articles(self) -> "Matches":
        """Without the names that they may have come under since."""
        from storyforest.views.search.matches import Matches  # It imports Tantivy.

        return Matches(self._store, "article", self._following)

    def _for_moves(self, entry: LogEntry) -> Iterator[dict[str, Any]]:
        """The entry of a move names only the story that was entered, and the articles that are new to it."""
        if entry.story in self._chosen:
            if entry.event and entry.event_from:
                with suppress(NotFound):
                    event = self._reader.event(entry.event)
                    if event.id == entry.event and self._matching(self._among_followed({event.story})):
                        yield _whole_event(event) | {"story": entry.story, "parent": entry.parent}
            return
        left = {"event": entry.event, "filter": "left", "moved_to": entry.story}
        if sources := [story for story in entry.articles_from if story in self._held]:
            yield left | {"type": "articles_removed", "story": sources[0], "articles": entry.articles}
        if entry.event_from in self._held:
            yield left | {"type": "event_removed", "story": entry.event_from}

    def _for_the_story(self, entry: LogEntry) -> Iterator[dict[str, Any]]:
        id = entry.story
        if self._following.story and entry.type == "story":
            # Whoever follows a revived story was given those that its id led to.
            for other in sorted(set(entry.led_to) - self._among_followed(set(entry.led_to))):
                yield {"type": "story_removed", "story": other, "filter": "left"}
        if entry.is_new and id in self._chosen:
            self._given_whole.add(id)
        if self._following.story and (survivor := _survivor(entry)) in self._chosen:
            yield from self._whole_story(survivor)
        elif id in self._chosen:
            if entry.shift and id not in self._given_whole and self._may_have_entered(entry, entry.shift):
                yield from self._whole_story(id)
        elif self._may_have_left(entry) and entry.type != "story_merged":
            story = self._tables.stories.get(id)
            for node in reversed(story.nodes) if story else ():
                yield {"type": "event_removed", "story": id, "event": node.event, "filter": "left"}
            yield {"type": "story_removed", "story": id, "filter": "left"}

    def _whole_story(self, id: str) -> Iterator[dict[str, Any]]:
        if id in self._given_whole:
            return
        self._given_whole.add(id)
        for story in self._reader.trees([id]):
            yield {"type": "story", "story": id, "title": story.title, "filter": "entered"}
            yield from map(_whole_event, story.events)


def _survivor(entry: LogEntry) -> str:
    """The story that this one has merged into, if that is what the entry says."""
    return entry.replaced_by or "" if entry.type == "story_merged" else ""


def _whole_event(event: schemas.Event) -> dict[str, Any]:
    fields = event.model_dump(include={"story", "parent", "title", "started_at", "source_count", "articles"})
    return fields | {"type": "event", "event": event.id, "filter": "entered"}
