"""The list of a story's events: its turning points, each with the events that are folded under it.

A large fold opens as turning points of its own. The page holds them all, so unfolding needs no server.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

from storyforest.domain.records import Node
from storyforest.forest.folding import fold
from storyforest.shells.web.pages.branches import Tree, grow
from storyforest.views import schemas
from storyforest.views.reader import SHOWN_WHOLE, TURNING_POINTS

LEVELS = 3  # Of lists within lists. The last folds nothing, because a phone has no room to indent further.
UNFOLDED_WHOLE = 30  # Events. Whoever opens a fold wants to read it, so only a long one is folded again.


@dataclass
class Outline:
    events: Sequence[schemas.Event]  # Shown or folded, in order of time.
    tree: Tree  # Of those that are shown.
    folds: dict[str | None, "Outline"]  # By the event that they grew from. None is for those that have none.

    def holds(self, id: str) -> bool:
        return any(event.id == id for event in self.events)


def outline_of(
    events: Sequence[schemas.Event],
    branches: Sequence[schemas.Branch],
    kept: Collection[str] = (),
    levels: int = LEVELS,
) -> Outline:
    """`kept` are shown besides the turning points: a live page must not fold away what is being read."""
    if len(events) <= (SHOWN_WHOLE if levels == LEVELS else UNFOLDED_WHOLE) or levels == 1:
        return Outline(events, grow(events, branches), {})
    nodes = [Node(event.id, 0, 0, 0, event.parent) for event in events]
    significances = {event.id: event.significance for event in events}
    turning_points = {node.event for node in fold(nodes, significances, TURNING_POINTS).shown}
    shown = turning_points | (significances.keys() & kept)
    parents = fold(nodes, significances | dict.fromkeys(shown, inf), len(shown)).parents
    hidden = defaultdict(list)
    for event in events:
        if event.id not in shown:
            hidden[parents[event.id]].append(event)
    tree = grow(
        [it.model_copy(update={"parent": parents[it.id]}) for it in events if it.id in shown], branches
    )
    folds = {parent: outline_of(own, branches, levels=levels - 1) for parent, own in hidden.items()}
    return Outline(events, tree, folds)
