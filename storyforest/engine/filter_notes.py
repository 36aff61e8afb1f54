"""What the log notes for its two readers that keep no copy of a story: filtered feeds, and the search index.

From these notes, `views.changes` works out when a story may have come to match a filter or ceased to, and
when something has moved between a story that matches and one that does not. `views.search` learns which
articles to index again. The notes hold ids and numbers, and never a word of an article.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from storyforest.domain.membership import Constraint, Membership
from storyforest.domain.messages import Extent, Shift
from storyforest.domain.records import Enrichment, Event, IndexedArticle, State, Story
from storyforest.store.indexes import topic_index
from storyforest.store.tables import Tables

T = TypeVar("T")
Transitions = Sequence[tuple[str, T | None, T | None]]
Fields = dict[str, Any]

MAX_LISTED_ARTICLES = 100  # The most articles that a shift lists.
_NO_SHIFT = Shift()


def noted_for_filters(
    tables: Tables,
    updates: list[Fields],
    indexed_articles: Transitions[IndexedArticle],
    memberships: Transitions[Membership],
    events: Transitions[Event],
    stories: Transitions[Story],
    enrichments: Transitions[Enrichment],
) -> list[Fields]:
    """One commit's updates, with the fields that a LogEntry adds."""
    _note_moves(updates, memberships, events)
    new = {id for id, before, _ in stories if not before}
    for update in updates:
        if update["type"] == "story" and update["story"] in new:
            update["is_new"] = True
    shifts = _Shifts(tables, events, stories)
    shifts.note_articles(memberships)
    shifts.note_restated(updates)
    shifts.note_topics()
    shifts.note_names()
    shifts.note_facts(enrichments)
    shifts.note_analyses(indexed_articles)
    last = {update["story"]: update for update in updates}
    unannounced = []
    for story, shift in shifts.finished():
        if story not in last:
            unannounced.append({"type": "story", "story": story, "shift": shift})
        elif last[story]["type"] != "story_removed":  # That reaches every consumer anyway.
            last[story]["shift"] = shift
    return unannounced + updates


def _note_moves(
    updates: list[Fields], memberships: Transitions[Membership], events: Transitions[Event]
) -> None:
    story_before = {id: before.story for id, before, _ in events if before}
    placing = [update for update in updates if update["type"] == "event"]
    came_from = {id: story_before[before.event] for id, before, _ in memberships if before}
    for update in placing:
        story = update["story"]
        if story_before.get(update["event"], story) != story:
            update["event_from"] = story_before[update["event"]]
        update["articles_from"] = sorted({came_from.get(id, story) for id in update["articles"]} - {story})


class _Shifts:
    """Collects, for each story, how a commit changes what it is found by."""

    def __init__(self, tables: Tables, events: Transitions[Event], stories: Transitions[Story]) -> None:
        self._tables, self._events, self._stories = tables, events, stories
        self._before = {id: before for id, before, _ in events if before}
        self._new_stories = {id for id, before, _ in stories if not before}  # They need no shifts.
        self._last_number = (tables.states.stored([""])[0] or State()).articles
        self._shifts: defaultdict[str, Shift] = defaultdict(Shift)

    def note_articles(self, memberships: Transitions[Membership]) -> None:
        tables = self._tables
        rows, changed = (
            [(before, after) for _, before, after in memberships],
            {id for id, _, _ in memberships},
        )
        for id, earlier, event in self._events:
            if earlier and event and earlier.story != event.story:  # It takes its articles along.
                stayed = [Membership(id, it) for it in tables.members(event) if it.id not in changed]
                rows += zip(stayed, stayed, strict=True)
        for before, after in rows:
            old, new = before and self._before[before.event], after and tables.events[after.event]
            is_same = bool(before and after and before.member.number == after.member.number)
            is_named = bool(old and new and old.id != new.id and (old.edited or new.edited))
            if old and new and is_same and old.story == new.story and not is_named:
                continue
            if before and old:
                self._shifts[old.story].left.append(before.member.number)
                self._shifts[old.story].is_untold |= old.edited
            if after and new and after.member.number <= self._last_number:
                self._shifts[new.story].arrived.append(after.member.number)
                self._shifts[new.story].is_untold |= new.edited
            elif new and new.story not in self._new_stories:
                self._shifts[new.story].last_turn = self._last_number

    def note_restated(self, updates: list[Fields]) -> None:
        for update in updates:
            if update["type"] == "articles_updated":
                self._shifts[update["story"]].is_restated = True

    def note_topics(self) -> None:
        for _, before, after in (*self._events, *self._stories):
            for story, topic in _topic_of(before) ^ _topic_of(after):
                if story not in self._new_stories:
                    self._shifts[story].topics.append(topic)

    def note_names(self) -> None:
        for id, before, after in self._tables.constraints.transitions():
            is_renamed = (before or Constraint()).title != (after or Constraint()).title
            if is_renamed and (group := self._tables.group(id)) and group.id == id:
                self._shifts[group.story if isinstance(group, Event) else id].renamed.append(id)

    def note_facts(self, enrichments: Transitions[Enrichment]) -> None:
        for _, before, after in enrichments:
            old, new = (record.facts if record else [] for record in (before, after))
            if old != new and (record := after or before):
                quoted = {fact.sentence.article for fact in (*old, *new)}
                for story in {it.story for it in (before, record) if it}:
                    self._shifts[story].revised += quoted

    def note_analyses(self, indexed_articles: Transitions[IndexedArticle]) -> None:
        """A reanalysis, or a publisher's new name, changes what articles are found by, but no number."""
        tables = self._tables
        for id, before, after in indexed_articles:
            if (
                before
                and after
                and before.member.number == after.member.number
                and _read(before) != _read(after)
            ):
                shift = self._shifts[tables.events[tables.memberships[id].event].story]
                shift.revised.append(id)
                shift.is_untold = True
                tables.update_state(reanalysed_at=tables.store.head().seq)

    def finished(self) -> Iterator[tuple[str, Shift]]:
        """Of the stories that were there before the commit. A new one is announced with all its articles."""
        earlier = {id: before for id, before, _ in self._stories}
        for id in sorted(self._shifts.keys() | earlier.keys()):
            if id in self._new_stories and id not in self._shifts:
                continue
            shift, now = self._shifts[id], self._tables.stories.get(id)
            if not (before := earlier.get(id, now)):
                if now and (shift.revised or shift.renamed):  # The index needs these all the same.
                    yield id, Shift(revised=shift.revised, renamed=shift.renamed)
                continue
            if now and _extent(before) == _extent(now) and shift == _NO_SHIFT:
                continue
            shift.before, shift.after = _extent(before), _extent(now or before)
            moved = len(shift.left) + len(shift.arrived)
            if (
                shift.is_untold
                or moved > MAX_LISTED_ARTICLES
                or (moved and (before.edited or (now or before).edited))
            ):
                shift.is_untold, shift.left, shift.arrived = True, [], []
            shift.left, shift.arrived = sorted(shift.left), sorted(shift.arrived)
            shift.topics, shift.revised = sorted(set(shift.topics)), sorted(set(shift.revised))
            yield id, shift


def _topic_of(record: Event | Story | None) -> set[tuple[str, str]]:
    """Its story, and the index that lists it."""
    if not (record and record.topic):
        return set()
    if isinstance(record, Event):
        return {(record.story, topic_index("event", record.topic))}
    return {(record.id, topic_index("story", record.topic))}


def _read(indexed: IndexedArticle) -> tuple[object, ...]:
    return (
        indexed.member.publisher,
        indexed.lang,
        indexed.keywords,
        indexed.account,
        indexed.places,
        indexed.actors,
        indexed.gist.vector,
    )


def _extent(story: Story) -> Extent:
    return Extent(story.start, story.end, story.source_count)
