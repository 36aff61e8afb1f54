"""Keeping stories' records in step with their events: nodes, gists, postings and ids.

The story linker and the editors decide what belongs together. This module decides nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

from storyforest.domain.gist import Gist, spread
from storyforest.domain.records import Event, Node, Story, age, story_id
from storyforest.domain.tables import StoryTables
from storyforest.forest.postings import StoryPostings
from storyforest.forest.tree import Trees
from storyforest.linking.blending import blend
from storyforest.linking.events import Regrouping
from storyforest.linking.models import ParentJudge

GIST_EVENTS = 16
GIST_TERMS = 192


class Stories:
    """Creates, grows, unites and divides one forest's stories, for the story linker and for corrections.

    Call `finish` after some changes.
    """

    def __init__(self, tables: StoryTables, parent_judge: ParentJudge) -> None:
        self.tables = tables
        self.postings = StoryPostings(tables)
        self.trees = Trees(tables, parent_judge)
        self._touched: dict[str, Story] = {}  # Their gists are out of date.

    def follow(self, regrouping: Regrouping) -> list[Event]:
        """Take in what has happened to events. Returns the new ones, which the caller must `add`."""
        for event in regrouping.changed:
            if event.id in regrouping.held_in:
                self.add(event, self.tables.stories[regrouping.held_in[event.id]])
        self._drop(regrouping.retired)
        old = [event for event in regrouping.changed if event.story]
        for event, story in zip(old, self.tables.stories.many(it.story for it in old), strict=True):
            self.trees.update(self._touch(story), event)
        return [event for event in regrouping.changed if not event.story]

    def new(self, gist: Gist, revived: str = "") -> Story:
        """An empty story, which must be given events before `finish`. An undo passes the `revived` id."""
        if revived:
            self.tables.successors.put(revived, None)
        story = Story(revived or story_id(self.tables.next_number("stories")), [], gist)
        self.tables.stories.put(story.id, story)
        return story

    def add(self, event: Event, story: Story | None) -> Story:
        """Put an event that is in no story into this one, or else into a new one."""
        story = story or self.new(event.gist)
        self.tables.stories.put(story.id, story)
        event.story = story.id
        self.trees.add(self._touch(story), event)
        return story

    def move(self, event: Event, target: Story | None) -> Story:
        """Move one event into that story, or else into one of its own. The last event takes the id along."""
        home = self.tables.stories[event.story]
        if home is target:
            return home
        if len(home.nodes) == 1:
            return self.unite(home, target) if target else home
        self._drop([(event, None)])
        return self.add(event, target)

    def move_branch(self, event: Event, target: Story | None) -> Story:
        """Like `move`, but all that hangs from the event goes along, and keeps its shape."""
        home = self.tables.stories[event.story]
        branch = {event.id}
        for node in home.nodes:  # Parents come first.
            if node.parent in branch:
                branch.add(node.event)
        if home is target or (len(branch) == len(home.nodes) and not target):
            return home
        if target and len(branch) == len(home.nodes):
            return self.unite(home, target)
        target = target or self.new(event.gist)
        self.transfer(branch, home, target)
        return target

    def transfer(self, events: set[str], home: Story, target: Story) -> None:
        """Move events, with the edges among them. If that empties their home, the caller must `retire` it."""
        nodes = [node for node in home.nodes if node.event in events]
        self.trees.remove(self._touch(home), events)
        self._assign([node.event for node in nodes], target)
        self.trees.replace(self._touch(target), sorted(target.nodes + nodes, key=lambda node: node.rank))

    def unite(self, one: Story, other: Story) -> Story:
        """Merge two stories into the one with the older id, and return that."""
        older, younger = sorted((one, other), key=lambda story: age(story.id))
        self._assign([node.event for node in younger.nodes], older)
        self.retire(younger, older)
        self.trees.absorb(self._touch(older), younger.nodes)
        return older

    def retire(self, story: Story, heir: Story | None) -> None:
        """Delete a story. Its id then leads to the heir, which takes over what editors decided of it."""
        self.postings.unpost(story)
        self.tables.pass_on_constraint(story.id, heir.id if heir else None)
        self._touched.pop(story.id, None)
        self.tables.stories.put(story.id, None)
        if heir:
            self.tables.successors.put(story.id, heir.id)
            self._touch(heir)

    def divide(self, story: Story, parts: Sequence[Collection[str]]) -> list[Story]:
        """Make a story of each part of this one's events. The part with most articles keeps the id."""
        nodes = [[node for node in story.nodes if node.event in part] for part in parts]
        largest = max(nodes, key=lambda some: (sum(node.articles for node in some), -age(some[0].event)))
        found = []
        for some in nodes:
            part = story if some is largest else self.new(story.gist)
            if part is not story:
                self._assign([node.event for node in some], part)
            self.trees.replace(self._touch(part), some)
            found.append(part)
        return found

    def refresh(self) -> None:
        """Bring the changed stories' gists and postings up to date, so that they can be compared."""
        stories, self._touched = list(self._touched.values()), {}
        if stories:
            self.save(stories)

    def finish(self) -> None:
        """Bring the changed stories up to date, and find parents for the events that need one."""
        self.refresh()
        self.trees.attach()

    def gists_of(self, groups: Sequence[Sequence[Node]]) -> list[Gist]:
        """The mean of a sample of each group's events."""
        samples = [[node.event for node in spread(nodes, GIST_EVENTS)] for nodes in groups]
        self.tables.events.find(list(chain.from_iterable(samples)))  # One read for all.
        return [blend([event.gist for event in self.tables.events.many(ids)], GIST_TERMS) for ids in samples]

    def save(self, stories: Sequence[Story]) -> None:
        """Compute the stories' gists again, and write them and their postings."""
        for story, gist in zip(stories, self.gists_of([it.nodes for it in stories]), strict=True):
            story.gist = gist
            self.tables.stories.put(story.id, story)
        self.postings.post(stories)

    def _assign(self, events: Sequence[str], story: Story) -> None:
        for event in self.tables.events.many(events):
            event.story = story.id
            self.tables.events.put(event.id, event)

    def _drop(self, retired: Sequence[tuple[Event, Event | None]]) -> None:
        """Take events out of their stories. A story that is left empty leads to that of the event's heir."""
        gone: defaultdict[str, set[str]] = defaultdict(set)
        for event, _ in retired:
            gone[event.story].add(event.id)
        heirs = {event.story: heir for event, heir in retired}
        stories = self.tables.stories.many(gone)
        for story in stories:
            self.trees.remove(self._touch(story), gone[story.id])
        for story in [story for story in stories if not story.nodes]:
            if heir := heirs[story.id]:
                self.unite(story, self.tables.stories[heir.story])
            else:
                self.retire(story, None)

    def _touch(self, story: Story) -> Story:
        self._touched[story.id] = story
        return story
