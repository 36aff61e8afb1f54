"""Making every correction but an undo."""

from msgspec.structs import replace

from storyforest.domain import corrections
from storyforest.domain.membership import Decision, Member, originals_among
from storyforest.domain.records import Event, Story
from storyforest.engine.corrections.lookups import event_of, group_of, home_of, story_of
from storyforest.engine.steps import Clusterer
from storyforest.engine.versions import tombstone
from storyforest.linking import reprints
from storyforest.store.tables import Tables

Shown = tuple[str, str | None]  # The story and the event where a correction's result is to be seen.


class Edit:
    """Makes one correction that `checks.check` has passed.

    The events and stories that it regroups are held from then on; see `Constraint.is_held`.
    """

    def __init__(self, clusterer: Clusterer, id: str) -> None:
        self._clusterer, self._id = clusterer, id
        self._tables, self._events, self._stories = clusterer.tables, clusterer.events, clusterer.stories

    def make(self, correction: corrections.Edit) -> Shown:
        tables = self._tables
        match correction:
            case corrections.MergeEvents():
                shown: Event | Story = self._merge_events(correction)
            case corrections.MergeStories():
                shown = self._merge_stories(correction)
            case corrections.MoveArticle():
                shown = self._move_article(correction)
            case corrections.MoveEvent():
                shown = self._move_event(correction)
            case corrections.SplitEvent():
                shown = self._split_event(correction)
            case corrections.SplitStory():
                shown = self._split_story(correction)
            case corrections.Rename():
                shown = self._rename(correction)
            case corrections.DeleteArticle():
                shown, old = home_of(tables, correction.article), tables.articles[correction.article]
                tables.articles.put(correction.article, replace(tombstone(old.received, old), deleted=True))
                self._clusterer.withdraw(correction.article)
        return shown_at(shown)

    def _merge_events(self, correction: corrections.MergeEvents) -> Event:
        tables = self._tables
        event, other = event_of(tables, correction.event), event_of(tables, correction.other)
        stories = event.story, other.story
        if event is not other:
            (event,) = self._events.regroup([event, other], [tables.members(event) + tables.members(other)])
            self._follow_events(into=event.story)
        self._hold(event.id, *stories)
        return event

    def _merge_stories(self, correction: corrections.MergeStories) -> Story:
        story, other = story_of(self._tables, correction.story), story_of(self._tables, correction.other)
        if story is not other:
            story = self._stories.unite(story, other)
            self._stories.finish()
        self._hold(story.id)
        return story

    def _move_article(self, correction: corrections.MoveArticle) -> Event:
        tables, events = self._tables, self._events
        home, target = home_of(tables, correction.article), event_of(tables, correction.event)
        if home is not target:
            leaving, staying = self._part(home, {correction.article})
            originals = tables.indexed_articles.many(member.id for member in originals_among(leaving))
            events.amend(home, staying, lost=originals)
            events.amend(target, tables.members(target) + leaving, gained=originals)
            if not staying:
                events.retire(home, None)
            self._follow_events(into=target.story)
        self._hold(home.id, home.story, target.id)
        return target

    def _move_event(self, correction: corrections.MoveEvent) -> Event:
        tables = self._tables
        event = event_of(tables, correction.event)
        parent = event_of(tables, correction.parent) if correction.parent else None
        source, target = event.story, parent.story if parent else correction.story
        story = self._stories.move_branch(event, story_of(tables, target) if target else None)
        choice = Decision(self._id, event.id, parent=parent.id) if parent else None
        self._stories.trees.pin(story, event, choice)
        self._stories.finish()
        self._hold(source, event.id, *([parent.id] if parent else []))
        return event

    def _split_event(self, correction: corrections.SplitEvent) -> Event:
        event = event_of(self._tables, correction.event)
        parts = self._events.regroup([event], self._part(event, set(correction.articles)))
        self._follow_events(into=event.story)
        self._hold(*(part.id for part in parts))
        return home_of(self._tables, correction.articles[0])

    def _split_story(self, correction: corrections.SplitStory) -> Story:
        story = story_of(self._tables, correction.story)
        leaving = set(map(self._tables.resolve, correction.events))
        stayed, left = self._stories.divide(story, [{node.event for node in story.nodes} - leaving, leaving])
        self._stories.finish()
        self._hold(stayed.id, left.id)
        return left

    def _rename(self, correction: corrections.Rename) -> Event | Story:
        tables = self._tables
        named = group_of(tables, correction.id)
        decisions = tables.decisions(named.id)
        if correction.title:
            tables.set_decisions(named.id, [*decisions, Decision(self._id, named.id, correction.title)])
        else:
            tables.set_decisions(named.id, [decision for decision in decisions if not decision.title])
        describe_again(tables, named)
        return named

    def _part(self, event: Event, ids: set[str]) -> tuple[list[Member], list[Member]]:
        """Those that leave, and those that stay. Reprints follow their original, unless they leave alone."""
        named = [member for member in self._tables.members(event) if member.id in ids]
        alone = [member.id for member in named if member.duplicate_of and member.duplicate_of not in ids]
        reprints.mark(self._events, self._clusterer.window, event, dict.fromkeys(alone, ""))
        members = self._tables.members(event)
        leaving = {it.id: it for it in members if not ids.isdisjoint((it.id, it.duplicate_of))}
        return list(leaving.values()), [member for member in members if member.id not in leaving]

    def _follow_events(self, into: str) -> None:
        """Bring the stories in step with regrouped events. A new event goes `into` one: no model is asked."""
        for event in self._stories.follow(self._events.finish()):
            self._stories.add(event, self._tables.stories[into])
        self._stories.finish()

    def _hold(self, *ids: str) -> None:
        """Hold those that are left of some events and stories, and the stories of those events."""
        tables = self._tables
        for group in filter(None, map(tables.group, ids)):
            for id in {group.id, shown_at(group)[0]}:
                if (hold := Decision(self._id, id)) not in tables.decisions(id):
                    tables.set_decisions(id, [*tables.decisions(id), hold])
            describe_again(tables, group)


def shown_at(group: Event | Story) -> Shown:
    """The id of the story, and that of the event if the group is one."""
    return (group.story, group.id) if isinstance(group, Event) else (group.id, None)


def describe_again(tables: Tables, group: Event | Story) -> None:
    """Have the commit derive its title and its `edited` anew, and those of an event's story."""
    story, _ = shown_at(group)
    if isinstance(group, Event):
        tables.events.put(group.id, group)
    tables.stories.put(story, tables.stories[story])
