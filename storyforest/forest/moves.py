"""Which articles have changed their event or story since the last commit, and the counts that follow."""

from collections import Counter, defaultdict

from storyforest.domain.membership import Member, Membership, PublisherCount, publisher_key
from storyforest.domain.tables import DescriptionTables


class Moves:
    """The articles that have joined or left events in this commit. `descriptions` makes one for each commit.

    The work is in proportion to the articles that moved, whatever the size of their events.
    """

    def __init__(self, tables: DescriptionTables) -> None:
        self._tables = tables
        self._rows = [(before, after) for _, before, after in tables.memberships.transitions()]
        # By event id. A corrected article has both left and joined.
        self.joined: defaultdict[str, list[Member]] = defaultdict(list)
        self.left: set[str] = {before.event for before, _ in self._rows if before}
        for _, after in self._rows:
            if after:
                self.joined[after.event].append(after.member)

    def count_publishers(self) -> None:
        """Bring the `publisher` rows up to date, and with them each event's and story's `source_count`."""
        tables = self._tables
        story_before = {id: before.story for id, before, _ in tables.events.transitions() if before}
        story_after = {event.id: event.story for event in tables.events.changed()}
        # An event that has changed its story takes all its articles along.
        rows, moved = list(self._rows), tables.memberships.changes()
        for event in tables.events.changed():
            if story_before.get(event.id, event.story) != event.story:
                stayed = [Membership(event.id, it) for it in tables.members(event) if it.id not in moved]
                rows += zip(stayed, stayed, strict=True)

        gains: Counter[tuple[str, str]] = Counter()
        for pair in rows:
            for row, story_of, gain in zip(pair, (story_before, story_after), (-1, 1), strict=True):
                if row:
                    gains[row.event, row.member.publisher] += gain
                    gains[story_of[row.event], row.member.publisher] += gain

        counts = tables.publishers.find([publisher_key(*key) for key in gains])
        for ((id, publisher), gain), before in zip(gains.items(), counts, strict=True):
            is_event = id in story_before or id in story_after
            articles = (before.articles if before else 0) + gain
            place = (story_after.get(id, ""), id) if is_event else (id, "")
            if (after := PublisherCount(*place, publisher, articles) if articles else None) != before:
                tables.publishers.put(publisher_key(id, publisher), after)
                if record := tables.events.get(id) if is_event else tables.stories.get(id):
                    record.source_count += bool(after) - bool(before)
