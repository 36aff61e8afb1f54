"""The shape of one story: extend the best earlier event, or insert under the root (Liu et al., CIKM 2017)."""

from bisect import bisect_left, insort
from math import exp

from storyforest.profile import spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Event, Node, Story

EXTEND = 0.06  # The least compatibility x coherence x time penalty of a parent.
TIME_DECAY = 0.5  # Over the story's whole span.
PARENTS_NEAR = 24
PARENTS_THROUGHOUT = 12
PATH_LENGTH = 8  # Of the path to the root, as much as coherence reads.
REATTACHED = 8  # Later events that may take a newcomer for their parent.


class Tree:
    """Changes a story's nodes. The caller saves the story."""

    def __init__(self, ledger: Ledger, story: Story) -> None:
        self._ledger = ledger
        self._nodes = story.nodes

    def add(self, event: Event) -> None:
        node = Node(event.id, event.start, event.end, len(event.members))
        insort(self._nodes, node, key=lambda node: node.rank)
        row = self._row(node)
        self._attach(self._nodes[row : row + 1 + REATTACHED])

    def update(self, event: Event) -> None:
        node = self._node(event.id)
        node.end, node.articles = event.end, len(event.members)
        if node.start != event.start:
            node.start = event.start
            self._nodes.sort(key=lambda node: node.rank)
            row = self._row(node)
            overtaken = [other for other in self._nodes[:row] if other.parent == event.id]
            self._attach(overtaken + self._nodes[row : row + 1 + REATTACHED])
        elif node.articles <= 4:  # While few articles describe it, each can change what it follows from.
            self._attach([node])

    def remove(self, ids: set[str]) -> None:
        self._nodes[:] = [node for node in self._nodes if node.event not in ids]
        self._attach([node for node in self._nodes if node.parent in ids])

    def absorb(self, nodes: list[Node]) -> None:
        self._nodes.extend(nodes)
        self._nodes.sort(key=lambda node: node.rank)
        self._attach([node for node in self._nodes if node.parent is None][: 4 * REATTACHED])

    def pin(self, event: Event, parent: Event | None) -> None:
        """Hang an event from an editor's choice of parent; with none, from the best again."""
        node = self._node(event.id)
        node.parent, node.pinned = parent.id if parent else None, parent is not None
        self._attach([node])

    def _attach(self, nodes: list[Node]) -> None:
        by_id = {node.event: node for node in self._nodes}
        for node in nodes:
            event = self._ledger.events[node.event]
            earlier = self._nodes[: self._row(node)]
            options = [*spread(earlier[:-PARENTS_NEAR], PARENTS_THROUGHOUT), *earlier[-PARENTS_NEAR:]]
            # A pin lapses if the parent goes, or if a late article shows that the child came first.
            chosen = [other for other in earlier if other.event == node.parent] if node.pinned else []
            options, node.pinned = chosen or options, bool(chosen)
            score, compatibility, parent = max(self._scores(event, options, by_id), default=(0.0, 0.0, None))
            node.parent, node.compatibility = (
                (parent, compatibility) if chosen or score >= EXTEND else (None, 0.0)
            )
            event.parent = node.parent
            event.reason.action = "extend" if node.parent else "insert" if earlier else "start"
            event.reason.score = round(score, 3)
            self._ledger.events.put(event.id, event)

    def _scores(
        self, event: Event, options: list[Node], by_id: dict[str, Node]
    ) -> list[tuple[float, float, str]]:
        if not options:
            return []
        profiles = [other.profile for other in self._ledger.events.many(node.event for node in options)]
        compatibilities = event.profile.compare(profiles).overall.clip(min=0).round(3).tolist()
        span = max(event.start - self._nodes[0].start, DAY)
        return [
            (
                compatibility
                * _coherence(compatibility, option, by_id)
                * exp(-TIME_DECAY * max(event.start - option.end, 0) / span),
                compatibility,
                option.event,
            )
            for option, compatibility in zip(options, compatibilities, strict=True)
        ]

    def _node(self, id: str) -> Node:
        return next(node for node in reversed(self._nodes) if node.event == id)

    def _row(self, node: Node) -> int:
        return bisect_left(self._nodes, node.rank, key=lambda node: node.rank)


def _coherence(compatibility: float, parent: Node, by_id: dict[str, Node]) -> float:
    """The mean compatibility of neighbours on the path through this parent."""
    path = [compatibility]
    while parent.parent in by_id and len(path) < PATH_LENGTH:
        path.append(parent.compatibility)
        parent = by_id[parent.parent]
    return sum(path) / len(path)
