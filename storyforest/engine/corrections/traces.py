"""Reading a correction's trace off the changes that it made, and relating it to what has happened since."""

from collections.abc import Collection, Iterable

from storyforest.domain.records import Applied
from storyforest.domain.trace import Move, Place, Trace
from storyforest.store.tables import Tables


def trace_of(tables: Tables, correction: str) -> Trace:
    """The trace of a correction, from all that the tables have changed since the last commit."""
    articles = _moves_of_articles(tables)
    groups = [*tables.events.transitions(), *tables.stories.transitions()]
    trace = Trace(articles, _moves_of_events(tables, articles), places=places_before(tables))
    trace.last_number = tables.state.articles
    trace.retired = [id for id, before, after in groups if before and not after]
    for _, before, after in tables.memberships.transitions():
        if before and after and before.member.duplicate_of != after.member.duplicate_of:
            trace.reprints.append(before.member)
    for id, constraint, _ in tables.constraints.transitions():
        standing = tables.decisions(id)
        trace.displaced += [it for it in constraint.decisions if it not in standing] if constraint else []
        if any(decision.correction == correction for decision in standing):
            trace.constrained.append(id)
    trace.constrained.sort()
    return trace


def places_before(tables: Tables) -> dict[str, Place]:
    """Where the events that have changed hung at the last commit."""
    nodes = {
        node.event: node for _, story, _ in tables.stories.transitions() if story for node in story.nodes
    }
    return {
        id: Place(event.parent, nodes[id].compatibility, event.reason)
        for id, event, _ in tables.events.transitions()
        if event and id in nodes
    }


def whereabouts(tables: Tables, items: Collection[str], are_events: bool) -> dict[str, str]:
    """The story of each event, or the event of each article. Those that are gone are left out."""
    if are_events:
        return {event.id: event.story for event in tables.events.find(list(items)) if event}
    return {row.member.id: row.event for row in tables.memberships.find(list(items)) if row}


def later_traces(tables: Tables, made: Applied, groups: Iterable[str]) -> dict[str, Trace]:
    """By id, the corrections after this one that still hold some of these events and stories."""
    ids = sorted({it.correction for id in set(groups) for it in tables.decisions(id) if it.is_hold})
    later = [
        id for id, it in zip(ids, tables.corrections.find(ids), strict=True) if it and it.number > made.number
    ]
    return {id: trace for id, trace in zip(later, tables.traces.find(later), strict=True) if trace}


def _moves_of_articles(tables: Tables) -> dict[str, Move]:
    moves = {
        id: Move(before.event, after.event)
        for id, before, after in tables.memberships.transitions()
        if before and after and before.event != after.event
    }
    for event in tables.events.many(sorted({move.after for move in moves.values()})):
        for member in tables.members(event):
            moves.setdefault(member.id, Move(event.id, event.id))
    return moves


def _moves_of_events(tables: Tables, articles: dict[str, Move]) -> dict[str, Move]:
    """An event that was retired counts as having gone to the story that its articles went to."""
    heirs = {move.before: move.after for move in articles.values()}
    moves = {}
    for id, before, after in tables.events.transitions():
        if before and after and before.story != after.story:
            moves[id] = Move(before.story, after.story)
        elif before and not after and id in heirs:
            moves[id] = Move(before.story, tables.events[heirs[id]].story)
    for story in tables.stories.many(sorted({it.after for it in moves.values() if it.before != it.after})):
        for node in story.nodes:
            moves.setdefault(node.event, Move(story.id, story.id))
    return moves
