"""A story as it stood on an earlier day."""

from datetime import datetime

from storyforest.domain.errors import NotFound
from storyforest.domain.membership import sample_of
from storyforest.domain.records import Event, Story, moment
from storyforest.forest.descriptions import coverage_of, describe_event, describe_story
from storyforest.store.tables import Tables


def cut(tables: Tables, story: Story, until: datetime) -> list[Event]:
    """Take the later articles out of the records in memory, and with them their titles and tolls."""
    time = until.timestamp()
    if story.start > time:
        raise NotFound(
            f"{story.id} had not begun by then. It began at {moment(story.start):%Y-%m-%d %H:%M} UTC."
        )
    story.nodes = [node for node in story.nodes if node.start <= time]  # No parent starts after its child.
    events = tables.events.many(node.event for node in story.nodes)
    kept = [[member for member in tables.members(event) if member.time <= time] for event in events]
    story.source_count = len({member.publisher for members in kept for member in members})
    for node, event, members in zip(story.nodes, events, kept, strict=True):
        if event.end > time:
            event.articles, event.end, event.sample = len(members), members[-1].time, sample_of(members)
            event.source_count = len({member.publisher for member in members})
            event.coverage = coverage_of(tables, members) if event.coverage else None
            node.end, node.articles = event.end, event.articles
            describe_event(tables, event)
    describe_story(tables, story)
    return events
