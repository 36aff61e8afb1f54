"""A story's tree, cut into the few branches that a reader can tell apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import sqrt

from storyforest.views import schemas

COLOURS = 7  # As many as style.css has. Colour 0, grey, is for what no branch holds.
KEYWORDS = 3


@dataclass(eq=False)
class Branch:
    colour: int = 0
    nodes: list["Node"] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)  # Those that set it apart from the other branches.

    @property
    def lead(self) -> schemas.Event:
        return most_covered(node.event for node in self.nodes)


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
        return self.parent is None or self.parent.heir is not self


@dataclass
class Tree:
    nodes: list[Node]  # In order of time.
    branches: list[Branch]  # Each is followed by those that fork from it. Grey comes last.

    @property
    def days(self) -> int:
        return (self.nodes[-1].event.started_at - self.nodes[0].event.started_at).days

    def branch_of(self, id: str) -> "Tree":
        """The branch that holds this event, as a tree with branches of its own. Without the event, all."""
        branch = next((node.branch for node in self.nodes if node.event.id == id), None)
        return grow([node.event for node in branch.nodes]) if branch else self


def grow(events: Sequence[schemas.Event]) -> Tree:
    """No step recurses, because a story of years can be deeper than Python does."""
    rest = Branch()
    by_id: dict[str | None, Node] = {}
    for event in events:
        node = by_id[event.id] = Node(event, rest, by_id.get(event.parent))
        if node.parent:
            node.parent.children.append(node)
    nodes = list(by_id.values())
    # Against at least eight, so that two articles do not look like a flood.
    most = max([8, *(len(event.articles) for event in events)])
    for node in reversed(nodes):
        node.weight += sum(child.weight for child in node.children)
        node.heir = max(node.children, key=_importance, default=None)
        node.size = (sqrt(len(node.event.articles)) - 1) / (sqrt(most) - 1)

    heads = sorted((node for node in nodes if node.forks), key=_importance, reverse=True)[:COLOURS]
    branches: list[Branch] = []
    for node in nodes:
        if node in heads:
            node.branch = Branch(colour=len(branches) + 1)
            # The later fork lies nearer to its parent, so that their lines do not cross.
            row = branches.index(node.parent.branch) + 1 if node.parent else len(branches)
            branches.insert(row, node.branch)
        elif node.parent:
            node.branch = node.parent.branch
        node.branch.nodes.append(node)
    _name(branches)
    return Tree(nodes, [*branches, rest] if rest.nodes else branches)


def most_covered(events: Iterable[schemas.Event]) -> schemas.Event:
    return max(events, key=lambda event: (event.source_count, len(event.articles)))


def _importance(node: Node) -> tuple[int, int]:
    return node.weight, len(node.event.articles)


def _name(branches: Sequence[Branch]) -> None:
    votes: list[Counter[str]] = [Counter() for _ in branches]
    for branch, counts in zip(branches, votes, strict=True):
        for node in branch.nodes:
            title = node.event.title.casefold()
            words = (word for word in node.event.keywords if any(map(str.isalpha, word)))
            counts.update({word: 4 if word.casefold() in title else 1 for word in words})
    everywhere = sum(votes, Counter[str]())
    for branch, counts in zip(branches, votes, strict=True):
        scores = {word: count * (count / everywhere[word]) ** 2 for word, count in counts.items()}
        for word in sorted(scores, key=scores.__getitem__, reverse=True):
            is_new = not any(word in other or other in word for other in branch.keywords)
            if is_new and len(branch.keywords) < KEYWORDS:
                branch.keywords.append(word)
