"""Undoing a correction, whatever has happened since."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from storyforest.domain.corrections import DeleteArticle, PublisherEdit
from storyforest.domain.gist import Gist
from storyforest.domain.membership import Decision, Member, originals_among
from storyforest.domain.records import Event, Story, age
from storyforest.domain.trace import Move
from storyforest.engine import publishers
from storyforest.engine.corrections.edits import Shown, describe_again, shown_at
from storyforest.engine.corrections.traces import later_traces, places_before
from storyforest.engine.corrections.undo_targets import claimed_by, share_out, skip_over
from storyforest.engine.steps import Clusterer


class Reversal:
    """Undoes one correction, once `checks.obstacle_to_undoing` has found no obstacle."""

    def __init__(self, clusterer: Clusterer, id: str) -> None:
        self._clusterer, self._id = clusterer, id
        self._tables, self._events, self._stories = clusterer.tables, clusterer.events, clusterer.stories
        self._made, self._trace = clusterer.tables.corrections[id], clusterer.tables.traces[id]
        moves = [*self._trace.articles.values(), *self._trace.events.values()]
        groups = {clusterer.tables.resolve(id) for move in moves for id in (move.before, move.after)}
        self._later = later_traces(clusterer.tables, self._made, groups)
        self._revived_events: set[str] = set()

    def make(self, undo: str) -> Shown:
        """Move everything back, and restore decisions and parents. `undo` is the id of the undo itself."""
        tables, made = self._tables, self._made
        tables.corrections.put(self._id, replace(made, undone_by=undo))
        tables.traces.put(self._id, None)
        if isinstance(correction := made.correction, DeleteArticle):
            # Its text is gone for good. Without the tombstone, it is taken in when it is next sent.
            tables.articles.put(correction.article, None)
        elif isinstance(correction, PublisherEdit):
            others = [rule for rule in tables.rules.rules if rule.correction != self._id]
            publishers.set_rules(tables, self._clusterer.window, others)
        else:
            self._take_back_decisions()
            self._return_articles()
            self._return_events()
            self._restore_decisions()
            self._restore_places()
            self._hold_the_stories_of_held_events()
            self._rewrite_later_traces()
        shown = tables.group(made.event or made.story) or tables.group(made.story)
        return shown_at(shown) if shown else (made.story, made.event)

    def _take_back_decisions(self) -> None:
        """Remove the correction's own decisions, and those that its merges passed on to the survivor."""
        tables, trace = self._tables, self._trace
        for id in [*trace.constrained, *(decision.about for decision in trace.displaced)]:
            if group := tables.group(id):
                decisions = tables.decisions(group.id)
                kept = [it for it in decisions if it.correction != self._id and it not in trace.displaced]
                tables.set_decisions(group.id, kept)
                describe_again(tables, group)

    def _return_articles(self) -> None:
        tables, events, moves = self._tables, self._events, self._trace.articles
        claimed = claimed_by((trace.articles for trace in self._later.values()), moves)
        members: dict[str, list[Member]] = {}  # Of each event that changes, as it is to be.
        returning: defaultdict[str, list[Member]] = defaultdict(list)
        sources: dict[str, Event] = {}  # For each event that articles return to, one that they come from.
        for event in filter(None, tables.events.find(self._joined(moves))):
            present = tables.members(event)
            originals = [member.id for member in originals_among(present)]
            goals = self._goals(originals, event.id, moves)
            newcomers = [id for id in originals if id not in goals and id not in claimed]
            goals |= share_out(newcomers, goals, self._gists_of_articles)
            members[event.id] = []
            for member in present:
                goal = goals.get(member.duplicate_of or member.id, event.id)
                returning[goal].append(member)
                sources[goal] = event
        homes = {id: tables.events.get(id) or self._revive_event(id) for id in [*members, *returning]}
        for id, home in homes.items():
            members[id] = ([] if id in members else tables.members(home)) + returning[id]
        for id, home in homes.items():
            if members[id]:
                events.reset(home, self._as_reprints_again(members[id]))
        for id, home in homes.items():
            if not members[id]:
                events.retire(home, homes.get(_heir(id, [it for it in sources if sources[it] is home])))
        regrouping = events.finish()
        for id in sorted(self._revived_events):  # Here until `_return_events`, so that no story is emptied.
            self._stories.add(homes[id], tables.stories[sources[id].story])
        self._stories.follow(regrouping)
        self._stories.finish()

    def _as_reprints_again(self, members: Sequence[Member]) -> list[Member]:
        """An article that was parted from its original reprints it again, unless either has changed since."""
        by_id = {member.id: member for member in members}
        reprinted = {member.duplicate_of for member in members}
        for old in self._trace.reprints:
            old = replace(old, counted_as=by_id.get(old.id, old).counted_as)  # It may have been renamed.
            original = by_id.get(old.duplicate_of)
            is_unchanged = by_id.get(old.id) == replace(old, duplicate_of="") and old.id not in reprinted
            if not (is_unchanged and original) or original.duplicate_of:
                continue
            if original.number <= self._trace.last_number:
                by_id[old.id] = old
                self._clusterer.window.replace(replace(self._tables.indexed_articles[old.id], member=old))
        return list(by_id.values())

    def _return_events(self) -> None:
        tables, moves = self._tables, self._trace.events
        claimed = claimed_by((trace.events for trace in self._later.values()), moves)
        revived = {id: self._goal(moves[id]) for id in sorted(self._revived_events) if id in moves}
        goals: dict[str, str] = {}
        for story in filter(None, tables.stories.find(self._joined(moves))):
            present = [node.event for node in story.nodes]
            known = self._goals(present, story.id, moves)
            newcomers = [id for id in present if id not in known and id not in claimed]
            goals |= known | share_out(newcomers, known, self._gists_of_events)
            for id in newcomers:  # Parents come first. A parent that an editor chose is followed.
                if (constraint := tables.constraints.get(id)) and constraint.parent:
                    goals[id] = goals.get(constraint.parent, story.id)
        transfers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for id, goal in (goals | revived).items():
            if (source := tables.events[id].story) != goal:
                transfers[source, goal].add(id)
        for (source, goal), ids in transfers.items():
            home = tables.stories[source]
            self._stories.transfer(ids, home, tables.stories.get(goal) or self._revive_story(goal, home))
        for story in tables.stories.many(dict.fromkeys(source for source, _ in transfers)):
            if not story.nodes:
                self._close(story, [goal for source, goal in transfers if source == story.id])

    def _close(self, emptied: Story, goals: list[str]) -> None:
        """End a story whose events have all gone to these goals.

        One that the correction did not know took in a split's part later. Its id and its name must last.
        """
        tables = self._tables
        if any(move.after == emptied.id for move in self._trace.events.values()):
            self._stories.retire(emptied, tables.stories.get(_heir(emptied.id, goals)))
        else:
            self._stories.unite(emptied, tables.stories[tables.resolve(min(goals, key=age))])

    def _restore_decisions(self) -> None:
        tables = self._tables
        for decision in reversed(self._trace.displaced):
            made, group = tables.corrections.get(decision.correction), tables.group(decision.about)
            if not group or (made and made.undone_by):
                continue
            decisions = tables.decisions(group.id)
            if not decision.parent:
                tables.set_decisions(group.id, [decision, *decisions])
            elif (
                isinstance(group, Event)
                and group.id == decision.about
                and not any(it.parent for it in decisions)  # A later choice stands.
            ):
                self._stories.trees.pin(tables.stories[group.story], group, decision)
            describe_again(tables, group)
        self._stories.finish()

    def _restore_places(self) -> None:
        """Hang each event where it hung before the correction or else before this undo, if it still can."""
        tables = self._tables
        now = places_before(tables)
        events = filter(None, tables.events.find([*(now | self._trace.places)]))
        for story in tables.stories.many(sorted({event.story for event in events})):
            earlier: set[str | None] = {None}
            for node in story.nodes:
                options = (self._trace.places.get(node.event), now.get(node.event))
                if place := next((it for it in options if it and it.parent in earlier), None):
                    constraint = tables.constraints.get(node.event)
                    if not (constraint and constraint.parent not in (None, place.parent)):
                        event = tables.events[node.event]
                        event.parent, event.reason = place.parent, place.reason
                        node.parent, node.compatibility = place.parent, place.compatibility
                        describe_again(tables, event)
                earlier.add(node.event)

    def _hold_the_stories_of_held_events(self) -> None:
        """Another correction's event may now be in a story that nothing holds, and could be taken from it."""
        tables = self._tables
        for story in [story for story in tables.stories.changed() if not tables.is_held(story.id)]:
            constraints = filter(None, tables.constraints.find([node.event for node in story.nodes]))
            holders = {it.correction for each in constraints for it in each.decisions if it.is_hold}
            for id in sorted(holders):
                tables.set_decisions(story.id, [*tables.decisions(story.id), Decision(id, story.id)])
                if trace := tables.traces.get(id):
                    trace.constrained.append(story.id)
                    tables.traces.put(id, trace)

    def _rewrite_later_traces(self) -> None:
        for id, later in self._later.items():
            skip_over(self._trace.articles, later.articles)
            skip_over(self._trace.events, later.events)
            self._tables.traces.put(id, later)

    def _joined(self, moves: dict[str, Move]) -> list[str]:
        """The groups that the correction moved something into, by the ids that they have now."""
        return sorted({self._tables.resolve(it.after) for it in moves.values() if it.before != it.after})

    def _goals(self, items: Sequence[str], group: str, moves: dict[str, Move]) -> dict[str, str]:
        """Where those of a group's items go that are still where the correction left them."""
        resolve = self._tables.resolve
        return {
            id: self._goal(moves[id]) for id in items if id in moves and resolve(moves[id].after) == group
        }

    def _goal(self, move: Move) -> str:
        """The group that an item came from, or the one that it has merged into for another reason."""
        survivor = None if move.before in self._trace.retired else self._tables.group(move.before)
        return survivor.id if survivor else move.before

    def _revive_event(self, id: str) -> Event:
        self._revived_events.add(id)
        return self._events.new(id)

    def _revive_story(self, id: str, source: Story) -> Story:
        return self._stories.new(source.gist, id)

    def _gists_of_articles(self, ids: Sequence[str]) -> list[Gist]:
        return [article.gist for article in self._tables.window_articles(ids)]

    def _gists_of_events(self, ids: Sequence[str]) -> list[Gist]:
        return [event.gist for event in self._tables.events.many(ids)]


def _heir(emptied: str, goals: Sequence[str]) -> str:
    """Where the id of a group that an undo has emptied is to lead, or "". It must be an older one."""
    return min((goal for goal in goals if age(goal) < age(emptied)), key=age, default="")
