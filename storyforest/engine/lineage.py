"""What the log says of where a story or an event comes from: a split, or an undo that gives its id back."""

from collections import Counter, defaultdict

from storyforest.domain.membership import Membership
from storyforest.domain.records import Event, State, Story, age
from storyforest.engine.filter_notes import Fields, Transitions
from storyforest.store.tables import Tables


def lineage_of(
    tables: Tables,
    memberships: Transitions[Membership],
    events: Transitions[Event],
    stories: Transitions[Story],
) -> dict[str, Fields]:
    """By id, the fields for the updates of each story and event that begins in this commit."""
    story_before = {id: before.story for id, before, _ in events if before}
    # For each story and event, how many of its articles each other one had.
    sources: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for _, old, new in memberships:
        if old and new and new.event not in story_before:
            sources[new.event][old.event] += 1
            sources[tables.events[new.event].story][story_before[old.event]] += 1
    for _, before, after in events:
        if before and after and before.story != after.story:
            sources[after.story][before.story] += after.articles
    if not sources:
        return {}

    counters = tables.states.stored([""])[0] or State()
    lineage: dict[str, Fields] = {}
    for records, last_number in ((events, counters.events), (stories, counters.stories)):
        for id, earlier, record in records:
            if record and not earlier and sources[id]:
                lineage[id] = {"split_from": sources[id].most_common(1)[0][0]}
                if age(id) <= last_number:
                    lineage[id] |= {"revived": True, "led_to": _successors_before(tables, id)}
    return lineage


def _successors_before(tables: Tables, id: str) -> list[str]:
    chain = [id]
    while successor := tables.successors.stored(chain[-1:])[0]:
        chain.append(successor)
    return chain[1:]
