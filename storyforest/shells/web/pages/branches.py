"""A story's tree with what its two drawings need: colours, sizes, and the line that each event is on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import sqrt

from storyforest.views import schemas


@dataclass(eq=False)
class Branch:
    colour: int = 0  # style.css has one for each branch. Colour 0, grey, is for what no branch holds.
    name: str = ""
    nodes: list["Node"] = field(default_factory=list)

    @property
    def lead(self) -> schemas.Event:
        return most_significant(node.event for node in self.nodes)


@dataclass(eq=False)
class Node:
    event: schemas.Event
    branch: Branch
    parent: "Node | None" = field(repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)
    heir: "Node | None" = field(default=None, repr=False)  # The child with the most below it.
    weight: int = 1  # The events from here down.
    size: float = 0  # From 0 for one article to 1 for the story's most covered event, by area.

    @property
    def forks(self) -> bool:
        """Whether it begins a line of its own, where an heir carries on its parent's."""
        return self.parent is None or self.parent.heir is not self or self.parent.branch is not self.branch


@dataclass
class Tree:
    nodes: list[Node]  # In order of time.
    branches: list[Branch]  # Each is followed by those that fork from it. Grey comes last.

    @property
    def days(self) -> int:
        return (self.nodes[-1].event.started_at - self.nodes[0].event.started_at).days


def grow(events: Sequence[schemas.Event], named: Sequence[schemas.Branch]) -> Tree:
    """No step recurses, because a story of years can be deeper than Python does."""
    by_age = sorted(named, key=lambda branch: branch.started_at)
    branches, rest = [Branch(by_age.index(branch) + 1, branch.name) for branch in named], Branch()
    home = {id: branch for branch, view in zip(branches, named, strict=True) for id in view.events}
    by_id: dict[str | None, Node] = {}
    for event in events:
        node = by_id[event.id] = Node(event, home.get(event.id, rest), by_id.get(event.parent))
        node.branch.nodes.append(node)
        if node.parent:
            node.parent.children.append(node)
    nodes = list(by_id.values())
    # Against at least eight, so that two articles do not look like a flood.
    most = max([8, *(len(event.articles) for event in events)])
    for node in reversed(nodes):
        node.weight += sum(child.weight for child in node.children)
        node.heir = max(node.children, key=_claim_to_line, default=None)
        node.size = (sqrt(len(node.event.articles)) - 1) / (sqrt(most) - 1)
    return Tree(nodes, [branch for branch in (*branches, rest) if branch.nodes])


def most_significant(events: Iterable[schemas.Event]) -> schemas.Event:
    return max(events, key=lambda event: event.significance)


def _claim_to_line(child: Node) -> tuple[bool, int, int]:
    return bool(child.parent and child.parent.branch is child.branch), child.weight, len(child.event.articles)
