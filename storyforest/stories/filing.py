"""Keeping the stories, and their ids, in step with the events."""

from collections import defaultdict

from storyforest.events.grouping import Regrouping
from storyforest.models import Judge
from storyforest.profile import Profile, spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Story, age
from storyforest.stories.matching import StoryMatcher
from storyforest.stories.postings import StoryPostings
from storyforest.stories.tree import Tree

FILE = 0.45  # The score at which an event joins a story.
PROPOSE = 0.25  # An event's score for another story at which its own is compared with that one.
UNITE = 0.55  # The score at which two stories become one.
PROFILE_EVENTS = 16
PROFILE_TERMS = 192


class StoryFiler:
    def __init__(self, ledger: Ledger, judge: Judge) -> None:
        self._ledger = ledger
        self._postings = StoryPostings(ledger)
        self._matcher = StoryMatcher(ledger, self._postings, judge)

    def follow(self, regrouping: Regrouping, into: str | None = None) -> None:
        """Mend the trees first, so that the classifier then reads sound ones.

        With a story for new events to go `into`, no classifier is asked.
        """
        self._drop(regrouping.retired)
        new = [event for event in regrouping.changed if not event.story]
        old = [event for event in regrouping.changed if event.story]
        for event in old:
            story = self._ledger.stories[event.story]
            Tree(self._ledger, story).update(event)
            self.save(story)
        for event in new:
            if into:
                self._add(event, self._ledger.stories[into])
            else:
                self._file(event)
        for event in () if into else old:
            if len(event.originals).bit_count() == 1:  # Only when it has doubled is there much to learn.
                self._unite_related(event, self._matcher.match(event, self._hints(event)))

    def refile(self, event: Event) -> None:
        """Decide afresh for an event whose only article has been corrected."""
        story = self._ledger.stories[event.story]
        if len(story.nodes) > 1 and not story.edited:
            self._drop([(event, None)])
            event.story = ""
            self._file(event)

    def move(self, event: Event, target: Story | None, parent: Event | None) -> None:
        """Put an event where an editor says: in that story, or else in one of its own."""
        home = self._ledger.stories[event.story]
        if len(home.nodes) > 1 and home is not target:
            self._drop([(event, None)])
            self._add(event, target)
        elif target and home is not target:
            self.unite(home, target)
        story = self._ledger.stories[event.story]
        Tree(self._ledger, story).pin(event, parent)
        self.save(story)

    def save(self, story: Story) -> None:
        events = self._ledger.events.many(node.event for node in spread(story.nodes, PROFILE_EVENTS))
        story.profile = Profile.blend([event.profile for event in events], PROFILE_TERMS)
        self._postings.post(story)
        self._ledger.stories.put(story.id, story)

    def _file(self, event: Event) -> None:
        matches = event.reason.stories = self._matcher.match(event, self._hints(event))
        best = next(iter(matches), None)
        self._add(event, self._ledger.stories[best] if best and matches[best] >= FILE else None)
        if event.story == best:
            self._unite_related(event, matches)

    def _add(self, event: Event, story: Story | None) -> None:
        story = story or Story(f"story-{self._ledger.next_number('stories')}", [], event.profile)
        event.story = story.id
        Tree(self._ledger, story).add(event)
        self.save(story)

    def _unite_related(self, event: Event, matches: dict[str, float]) -> None:
        """An event that also fits another story may show that the two are one."""
        if related := [id for id, score in matches.items() if score >= PROPOSE and id != event.story]:
            story = self._ledger.stories[event.story]
            best, score = next(iter(self._matcher.match(story, related).items()))
            other = self._ledger.stories[best]
            if score >= UNITE and not (story.edited and other.edited):
                self.unite(story, other)

    def unite(self, one: Story, other: Story) -> None:
        older, younger = sorted((one, other), key=lambda story: age(story.id))
        older.edited, older.name = older.edited or younger.edited, older.name or younger.name
        for event in self._ledger.events.many(node.event for node in younger.nodes):
            event.story = older.id
            self._ledger.events.put(event.id, event)
        self._delete(younger)
        self._ledger.successors.put(younger.id, older.id)
        Tree(self._ledger, older).absorb(younger.nodes)
        self.save(older)

    def _drop(self, retired: list[tuple[Event, Event | None]]) -> None:
        gone: defaultdict[str, set[str]] = defaultdict(set)
        for event, _ in retired:
            gone[event.story].add(event.id)
        heirs = {event.story: heir for event, heir in retired}
        emptied = []
        for story in self._ledger.stories.many(gone):
            Tree(self._ledger, story).remove(gone[story.id])
            if story.nodes:
                self.save(story)
            else:
                emptied.append(story)
        for story in emptied:
            if heir := heirs[story.id]:
                self.unite(story, self._ledger.stories[heir.story])
            else:
                self._delete(story)

    def _delete(self, story: Story) -> None:
        self._postings.unpost(story)
        self._ledger.stories.put(story.id, None)

    def _hints(self, event: Event) -> list[str]:
        """The stories of the articles that its latest article was compared with."""
        links = self._ledger.placements[event.originals[-1].id].links
        placements = self._ledger.placements.find(list(links))
        events = self._ledger.events.many(placement.event for placement in placements if placement)
        return [other.story for other in events if other.story]
