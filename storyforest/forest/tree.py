"""The shape of one story: extend the best earlier event, or insert under the root (Liu et al., CIKM 2017)."""

from bisect import bisect_left, insort

from storyforest.domain.gist import spread
from storyforest.domain.membership import Decision
from storyforest.domain.ragged import owners_of, sizes_of, split
from storyforest.domain.records import Event, Node, Story
from storyforest.domain.tables import StoryTables
from storyforest.forest.parent_features import COMPATIBILITY, add_coherence, features_of
from storyforest.linking.models import ParentJudge
from storyforest_models.svm import Matrix

PARENTS_NEAR = 24
PARENTS_THROUGHOUT = 12
REATTACHED = 8  # Later events that may take a newcomer for their parent.


class Trees:
    """Adds and removes stories' nodes, for `Stories`.

    A node that needs its parent chosen again is called loose. `attach` chooses for all the loose nodes.
    """

    def __init__(self, tables: StoryTables, judge: ParentJudge) -> None:
        self._tables = tables
        self._judge = judge
        self._loose: dict[str, Node] = {}

    def add(self, story: Story, event: Event) -> None:
        node = Node(event.id, event.start, event.end, event.articles)
        insort(story.nodes, node, key=_rank)
        row = _row(story, node)
        self._loosen(story.nodes[row : row + 1 + REATTACHED])

    def update(self, story: Story, event: Event) -> None:
        """Copy an event's new times and size into its node."""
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
        """Add the nodes of a story that has merged into this one."""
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
            [pin] if pin else options_of(story, node)
            for pin, story, node in zip(pins, stories, nodes, strict=True)
        ]
        by_id = {node.event: node for story in {it.id: it for it in stories}.values() for node in story.nodes}
        features = iter(self._features(events, options))
        for node, event, pin, some in zip(nodes, events, pins, options, strict=True):
            node.parent, node.compatibility, score = None, 0.0, 0.0
            if some:
                add_coherence(rows := next(features), some, by_id)
                scores = self._judge(rows)
                best = int(scores[:-1].argmax())
                score = float(scores[best])
                if pin or score >= scores[-1]:
                    node.parent, node.compatibility = some[best].event, float(rows[best, COMPATIBILITY])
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

    def _features(self, events: list[Event], options: list[list[Node]]) -> list[Matrix]:
        """Of the events that have options."""
        others = self._tables.events.many([node.event for some in options for node in some])
        grouped = split(others, owners_of(sizes_of(options)), len(events))
        choosing = [event for event, some in zip(events, options, strict=True) if some]
        return features_of(choosing, [some for some in grouped if some])

    def _loosen(self, nodes: list[Node]) -> None:
        self._loose.update((node.event, node) for node in nodes)


def options_of(story: Story, node: Node) -> list[Node]:
    """The earlier events that a node may hang from, in order. The story's first is always among them."""
    earlier = story.nodes[: _row(story, node)]
    return [*spread(earlier[:-PARENTS_NEAR], PARENTS_THROUGHOUT), *earlier[-PARENTS_NEAR:]]


def _node(story: Story, id: str) -> Node:
    return next(node for node in reversed(story.nodes) if node.event == id)


def _row(story: Story, node: Node) -> int:
    return bisect_left(story.nodes, node.rank, key=_rank)


def _rank(node: Node) -> tuple[int, int]:
    return node.rank
