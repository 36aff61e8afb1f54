"""What the log notes for filtered feeds, which keep no state and so cannot know what a consumer holds.

From these notes, `views.changes` works out when a story may have come to match a filter or ceased to, and
when something has moved between a story that matches and one that does not.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from storyforest.domain.membership import Membership, PublisherCount
from storyforest.domain.messages import Extent, Shift, word_mark
from storyforest.domain.records import Enrichment, Event, Story
from storyforest.domain.search_marks import source_word
from storyforest.store.indexes import words_of
from storyforest.store.tables import Tables

T = TypeVar("T")
Transitions = Sequence[tuple[str, T | None, T | None]]
Fields = dict[str, Any]
Indexed = Event | Story | Enrichment | PublisherCount


def noted_for_filters(
    tables: Tables,
    updates: list[Fields],
    memberships: Transitions[Membership],
    publishers: Transitions[PublisherCount],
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
    last = {update["story"]: update for update in updates}
    unannounced = []
    for story, shift in _shifts(tables, [*events, *stories, *enrichments, *publishers], stories).items():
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


def _shifts(tables: Tables, records: Transitions[Indexed], stories: Transitions[Story]) -> dict[str, Shift]:
    """Of the stories that were there before the commit, and are now found by something else."""
    words_before = _words_by_story(before for _, before, _ in records)
    words_after = _words_by_story(after for _, _, after in records)
    earlier = {id: before for id, before, _ in stories}
    shifts = {}
    for id in sorted(words_before.keys() | words_after.keys()):
        now = tables.stories.get(id)
        if not (before := earlier.get(id, now)):
            continue
        changed = words_before[id] ^ words_after[id]
        if now and changed:
            changed -= _words_of_the_rest(tables, now, changed)
        if changed or not now or _extent(before) != _extent(now):
            shifts[id] = Shift(
                before=_extent(before),
                after=_extent(now or before),
                gained=sorted({word_mark(word) for word in changed & words_after[id]}),
                lost=sorted({word_mark(word) for word in changed & words_before[id]}),
            )
    return shifts


def _words_by_story(records: Iterable[Indexed | None]) -> defaultdict[str, set[str]]:
    words: defaultdict[str, set[str]] = defaultdict(set)
    for record in filter(None, records):
        words[record.id if isinstance(record, Story) else record.story] |= _words(record)
    return words


def _words_of_the_rest(tables: Tables, story: Story, wanted: set[str]) -> set[str]:
    """Those of some words that the story has from records that this commit leaves alone."""
    ids = [node.event for node in story.nodes]
    found: set[str] = set()
    if plain := wanted - (facts := {word for word in wanted if word.startswith("fact=")}):
        for event in tables.events.many(id for id in ids if not tables.events.uncommitted(id)):
            found |= plain & _words(event)
    if facts:
        for record in tables.enrichments.find([id for id in ids if not tables.enrichments.uncommitted(id)]):
            found |= facts & _words(record) if record else set()
    return found


def _words(record: Indexed) -> set[str]:
    if isinstance(record, Enrichment):
        return set(record.words)
    if isinstance(record, PublisherCount):  # The story's own count says it for all its events.
        return {source_word(record.publisher)} if record.publisher and not record.event else set()
    return words_of(record)


def _extent(story: Story) -> Extent:
    return Extent(story.start, story.end, story.source_count)
