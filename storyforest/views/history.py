"""A story as it stood on an earlier day."""

from datetime import datetime

from storyforest.domain.errors import NotFound
from storyforest.domain.membership import Decision, sample_of
from storyforest.domain.records import Story, moment
from storyforest.store.tables import Tables
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.forest.descriptions import coverage_of, describe_event, describe_story
    from storyforest.topics.tracker import TopicTracker


class Moved(Exception):
    """A commit fell between two reads, and they disagree."""


class NotBegun(NotFound):
    """A story was asked for as it stood before its first article."""

    def __init__(self, story: Story) -> None:
        self.story, self.started_at = story.id, moment(story.start)
        super().__init__(
            f"{story.id} had not begun by then. It began at {self.started_at:%Y-%m-%d %H:%M} UTC: "
            "choose that time or a later one."
        )


def cut(tables: Tables, story: Story, until: datetime) -> bool:
    """Rewind a story to `until`: drop later articles and names from its records, and describe them again.

    Returns whether there was anything to take out. The tables must never be committed.
    """
    time = until.timestamp()
    if story.start > time:
        raise NotBegun(story)
    has_later_news = story.end > time
    story.nodes = [node for node in story.nodes if node.start <= time]  # No parent starts after its child.
    ids = [story.id, *(node.event for node in story.nodes)]
    renamed = _forget_later_names(tables, ids, time, has_later_news)
    if not (has_later_news or renamed):
        return False
    events = tables.events.many(node.event for node in story.nodes)
    if [(it.story, it.articles) for it in events] != [(story.id, node.articles) for node in story.nodes]:
        raise Moved
    kept = [[member for member in tables.members(event) if member.time <= time] for event in events]
    if not all(kept):
        raise Moved
    story.source_count = len({member.publisher for members in kept for member in members})
    topics = TopicTracker(tables)
    changed = {event.id for event in events if event.end > time or event.id in renamed}
    for node, event, members in zip(story.nodes, events, kept, strict=True):
        if event.id in changed:
            event.articles, event.end, event.sample = len(members), members[-1].time, sample_of(members)
            event.source_count = len({member.publisher for member in members})
            event.coverage = coverage_of(tables, members) if len(members) > len(event.sample) else None
            node.end, node.articles = event.end, event.articles
            describe_event(tables, event, tables.state.encoder, topics)
    describe_story(tables, story, changed, topics)
    return True


def _forget_later_names(tables: Tables, ids: list[str], time: float, has_later_news: bool) -> set[str]:
    """Returns the ids of those that had one. A name of unknown date may describe any news of the story."""

    def is_later(name: Decision) -> bool:
        made = tables.corrections.get(name.correction)
        return made.time > time if made and made.time else has_later_news

    renamed = set()
    for id, constraint in zip(ids, tables.constraints.find(ids), strict=True):
        if constraint and (later := [it for it in constraint.decisions if it.title and is_later(it)]):
            tables.set_decisions(id, [it for it in constraint.decisions if it not in later])
            renamed.add(id)
    return renamed
