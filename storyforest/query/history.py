"""A story as it stood on an earlier day."""

from datetime import datetime

from storyforest.errors import NotFound
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Story, moment
from storyforest.stories.describing import describe_event, describe_story


def cut(ledger: Ledger, story: Story, until: datetime) -> list[Event]:
    """Take the later articles out of the records in memory, and with them their titles and tolls."""
    time = until.timestamp()
    if story.start > time:
        raise NotFound(
            f"{story.id} had not begun by then. It began at {moment(story.start):%Y-%m-%d %H:%M} UTC."
        )
    story.nodes = [node for node in story.nodes if node.start <= time]  # No parent starts after its child.
    events = ledger.events.many(node.event for node in story.nodes)
    for node, event in zip(story.nodes, events, strict=True):
        if event.end > time:
            event.members = [member for member in event.members if member.time <= time]
            node.end, node.articles = event.end, event.articles
            describe_event(ledger, event)
    describe_story(ledger, story)
    return events
