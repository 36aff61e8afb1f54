"""Showing a large tree by its most significant events, with the rest folded under them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storyforest.domain.records import Node


@dataclass(frozen=True)
class FoldedTree:
    shown: list[Node]  # In order of rank.
    parents: dict[str, str | None]  # Each event's nearest ancestor that is shown.
    folded: Counter[str | None]  # How many hidden events each shown one stands for. None is the root.


def fold(
    nodes: Sequence[Node], significances: Mapping[str, float], limit: int | None, top: str | None = None
) -> FoldedTree:
    """Keep `limit` events, and among them `top` whatever its significance. A tie goes to the earlier."""
    ranked = sorted(nodes, key=lambda node: (node.event != top, -significances[node.event]))
    kept = {node.event for node in ranked[:limit]}
    parents: dict[str, str | None] = {}
    for node in nodes:
        parents[node.event] = node.parent if node.parent in kept else parents.get(node.parent or "")
    folded = Counter(parent for event, parent in parents.items() if event not in kept)
    return FoldedTree([node for node in nodes if node.event in kept], parents, folded)


def subtree(nodes: Sequence[Node], top: str) -> list[Node]:
    """An event and all that grew from it."""
    inside = {top}
    for node in nodes:
        if node.parent in inside:
            inside.add(node.event)
    return [node for node in nodes if node.event in inside]
