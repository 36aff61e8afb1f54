"""The shape of one story: extend the best earlier event, or insert under the root (Liu et al., CIKM 2017)."""

from bisect import bisect_left, insort
from math import exp

import numpy as np

from storyforest.domain.gist import compare, spread
from storyforest.domain.membership import Decision
from storyforest.domain.ragged import owners_of, sizes_of, split
from storyforest.domain.records import DAY, Event, Node, Story
from storyforest.domain.tables import StoryTables

EXTEND = 0.06  # The least compatibility x coherence x time penalty of a parent.
TIME_DECAY = 0.5  # Over the story's whole span.
PARENTS_NEAR = 24
PARENTS_THROUGHOUT = 12
PATH_LENGTH = 8  # Of the path to the root, as much as coherence reads.
REATTACHED = 8  # Later events that may take a newcomer for their parent.


class Trees:
    """Changes stories' nodes, and notes which are loose. The caller has them attached, and saves."""

    def __init__(self, tables: StoryTables) -> None:
        self._tables = tables
        self._loose: dict[str, Node] = {}

    def add(self, story: Story, event: Event) -> None:
        node = Node(event.id, event.start, event.end, event.articles)
        insort(story.nodes, node, key=_rank)
        row = _row(story, node)
        self._loosen(story.nodes[row : row + 1 + REATTACHED])

    def update(self, story: Story, event: Event) -> None:
        node = _node(story, event.id)
        node.end, node.articles = event.end, event.articles
        if node.start != event.start:
            node.start = event.start
            story.nodes.sort(key=_rank)
            row = _row(story, node)
            overtaken = [other for other in story.nodes[:row] if other.parent == event.id]
            self._loosen(overtaken + story.nodes[row : row + 1 + REATTACHED])
        elif node.articles <= 4:  # While few articles describe it, each can change what it follows from.
            self._loosen([node])

    def remove(self, story: Story, ids: set[str]) -> None:
        story.nodes[:] = [node for node in story.nodes if node.event not in ids]
        self._loose = {id: node for id, node in self._loose.items() if id not in ids}
        self._loosen([node for node in story.nodes if node.parent in ids])

    def absorb(self, story: Story, nodes: list[Node]) -> None:
        story.nodes.extend(nodes)
        story.nodes.sort(key=_rank)
        self._loosen([node for node in story.nodes if node.parent is None][: 4 * REATTACHED])

    def replace(self, story: Story, nodes: list[Node]) -> None:
        """Give a story these nodes, from one that has split. Those whose parent went elsewhere are loose."""
        story.nodes = nodes
        ids = {node.event for node in nodes}
        self._loosen([node for node in nodes if node.parent not in ids])

    def pin(self, story: Story, event: Event, choice: Decision | None) -> None:
        """Hang an event from an editor's choice of parent; with none, from the best again."""
        self._set_pin(event.id, choice)
        self._loosen([_node(story, event.id)])

    def attach(self) -> None:
        """Find a parent for each loose node, the earliest first."""
        nodes, self._loose = sorted(self._loose.values(), key=_rank), {}
        events = self._tables.events.many(node.event for node in nodes)
        stories = self._tables.stories.many(event.story for event in events)
        self._tables.constraints.find([node.event for node in nodes])  # One read for all.
        pins = list(map(self._pinned_parent, stories, nodes))
        options = [
            [pin] if pin else _options(story, node)
            for pin, story, node in zip(pins, stories, nodes, strict=True)
        ]
        by_id = {node.event: node for story in {it.id: it for it in stories}.values() for node in story.nodes}
        for node, event, story, pin, some, compatibilities in zip(
            nodes, events, stories, pins, options, self._compatibilities(events, options), strict=True
        ):
            span = max(event.start - story.start, DAY)
            score, compatibility, parent = max(
                (
                    (
                        compatibility
                        * _coherence(compatibility, option, by_id)
                        * exp(-TIME_DECAY * max(event.start - option.end, 0) / span),
                        compatibility,
                        option.event,
                    )
                    for option, compatibility in zip(some, compatibilities, strict=True)
                ),
                default=(0.0, 0.0, None),
            )
            is_kept = pin or score >= EXTEND
            node.parent, node.compatibility = (parent, compatibility) if is_kept else (None, 0.0)
            event.parent = node.parent
            event.reason.action = "extend" if node.parent else "insert" if some else "start"
            event.reason.score = round(score, 3)
            self._tables.events.put(event.id, event)

    def _pinned_parent(self, story: Story, node: Node) -> Node | None:
        """An editor's choice lapses if the parent goes, or a late article shows that the child came first."""
        constraint = self._tables.constraints.get(node.event)
        if not (constraint and constraint.parent):
            return None
        parent = next((it for it in story.nodes[: _row(story, node)] if it.event == constraint.parent), None)
        if not parent:
            self._set_pin(node.event, None)
        return parent

    def _set_pin(self, event: str, choice: Decision | None) -> None:
        others = [decision for decision in self._tables.decisions(event) if not decision.parent]
        self._tables.set_decisions(event, [*others, choice] if choice else others)

    def _compatibilities(self, events: list[Event], options: list[list[Node]]) -> list[list[float]]:
        if not (others := self._tables.events.many([node.event for some in options for node in some])):
            return [[] for _ in events]
        owners = owners_of(sizes_of(options))
        likeness = compare([it.gist for it in events], [it.gist for it in others], owners)
        return split(np.maximum(likeness.overall, 0).round(3).tolist(), owners, len(events))

    def _loosen(self, nodes: list[Node]) -> None:
        self._loose.update((node.event, node) for node in nodes)


def _options(story: Story, node: Node) -> list[Node]:
    earlier = story.nodes[: _row(story, node)]
    return [*spread(earlier[:-PARENTS_NEAR], PARENTS_THROUGHOUT), *earlier[-PARENTS_NEAR:]]


def _node(story: Story, id: str) -> Node:
    return next(node for node in reversed(story.nodes) if node.event == id)


def _row(story: Story, node: Node) -> int:
    return bisect_left(story.nodes, node.rank, key=_rank)


def _rank(node: Node) -> tuple[int, int]:
    return node.rank


def _coherence(compatibility: float, parent: Node, by_id: dict[str, Node]) -> float:
    """The mean compatibility of neighbours on the path through this parent."""
    path = [compatibility]
    while parent.parent in by_id and len(path) < PATH_LENGTH:
        path.append(parent.compatibility)
        parent = by_id[parent.parent]
    return sum(path) / len(path)
