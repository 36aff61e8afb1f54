"""A story's tree, cut into the few branches that a reader can tell apart, and what to call each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from storyforest.domain.records import Event, Node
from storyforest.forest.headlines import shortened
from storyforest.forest.significance import mark_of, terms_of
from storyforest.forest.titles import headline_score

MAX_BRANCHES = 7


@dataclass(eq=False)
class Branch:
    """An event and what grew from it, less the branches that fork from it."""

    parent: "Branch | None" = field(repr=False)
    nodes: list[Node] = field(default_factory=list)
    # From the mark of each of its keywords to how well that sets it apart from the other branches.
    distinction: dict[int, float] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.nodes[0].event

    def lead(self, significances: Mapping[str, float]) -> Node:
        """The event that names it: a significant one, whose headline carries what sets it apart."""
        return max(
            self.nodes,
            key=lambda node: headline_score(node, self.distinction) * significances[node.event] ** 0.5,
        )

    def name(self, lead: Event) -> str:
        """The title of its `lead` event, shortened to the clauses that set the branch apart."""
        worth = {
            label.casefold(): self.distinction.get(mark_of(term), 0) for term, label in lead.keywords.items()
        }
        return shortened(lead.title, lambda clause: sum(worth[it] for it in worth if it in clause.casefold()))


def branches_of(nodes: Sequence[Node]) -> list[Branch]:
    """The tree's largest branches, each before those that fork from it. A small subtree may be in none.

    The nodes are in order of rank. One whose parent is not among them is taken to be under the root.
    """
    heads = _heads(nodes)
    branches: list[Branch] = []
    home: dict[str | None, Branch | None] = {}
    for node in nodes:
        branch = home.get(node.parent)
        if node.event in heads:
            # The later fork lies nearer to its parent, so that their lines do not cross in a drawing.
            row = branches.index(branch) + 1 if branch else len(branches)
            branches.insert(row, branch := Branch(branch))
        if branch:
            branch.nodes.append(node)
        home[node.event] = branch
    everywhere = _holders(nodes)
    for branch in branches:
        own = _holders(branch.nodes)
        # A keyword of one event alone is that event's, however rare it is elsewhere.
        branch.distinction = {term: (count - 0.5) * count / everywhere[term] for term, count in own.items()}
    return branches


def branch_holding(nodes: Sequence[Node], event: str) -> list[Node]:
    """The nodes of this event's branch or, if it is in none, all those that are in none."""
    home = {node.event: branch for branch in branches_of(nodes) for node in branch.nodes}
    return [node for node in nodes if home.get(node.event) is home.get(event)]


def _heads(nodes: Sequence[Node]) -> set[str]:
    """The events that begin a branch. An event's largest child carries on its branch, and the others fork."""
    below = {node.event: 1 for node in nodes}

    def size(node: Node) -> tuple[int, int]:
        return below[node.event], node.articles

    heirs: dict[str, Node] = {}
    for node in reversed(nodes):  # Children before their parents.
        if node.parent and node.parent in below:
            below[node.parent] += below[node.event]
            heirs[node.parent] = max(node, heirs.get(node.parent, node), key=size)
    forks = [node for node in nodes if heirs.get(node.parent or "") is not node]
    return {node.event for node in sorted(forks, key=size, reverse=True)[:MAX_BRANCHES]}


def _holders(nodes: Sequence[Node]) -> Counter[int]:
    return Counter(chain.from_iterable(map(terms_of, nodes)))
