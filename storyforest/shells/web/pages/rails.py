"""The tree beside the list of events: time runs down, with one row to an event.

Each row is a small picture of its own, so that a title may wrap to any height. An x counts lanes.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from storyforest.shells.web.pages.branches import Node, Tree

DOT_Y = 18
BOTTOM = 400  # Below any row, which cuts its picture off.


@dataclass
class Row:
    node: Node
    lane: int
    lines: dict[int, str]  # From colour to SVG path.
    onward: dict[int, str]  # Likewise, the lines that pass a fold below the row. They are 1 high.


@dataclass
class Rails:
    rows: list[Row]
    span: int  # From the first lane to the last.


def rails(tree: Tree) -> Rails:
    """A line leaves a parent, lets children off on the way, and ends in the last of them.

    The heir keeps its parent's lane. Children that come after the heir ride a second line beside it.
    """
    order = {node: row for row, node in enumerate(tree.nodes)}
    roots = [node for node in tree.nodes if not node.parent]
    waiting = {0: roots[::-1]}  # From lane to the nodes that its line has yet to reach, the next one last.
    rows = []
    span = 1
    for node in tree.nodes:
        lines: defaultdict[int, str] = defaultdict(str)
        source = next(lane for lane, riders in waiting.items() if riders[-1] is node)
        waiting[source].pop()
        if not waiting[source]:
            del waiting[source]
        lane = _free(waiting, source)
        if node.parent or len(roots) > 1:
            lines[node.branch.colour] += f"M{source} 0Q{source} {DOT_Y} {lane} {DOT_Y}"
        for passing, riders in waiting.items():
            lines[riders[0].branch.colour] += f"M{passing} 0V{BOTTOM}"
        if heir := node.heir:
            early = [child for child in reversed(node.children) if order[child] <= order[heir]]
            late = [child for child in reversed(node.children) if order[child] > order[heir]]
            waiting[lane] = early
            lines[heir.branch.colour] += f"M{lane} {DOT_Y}V{BOTTOM}"
            if late:
                side = _free(waiting, lane)
                waiting[side] = late
                lines[late[0].branch.colour] += f"M{lane} {DOT_Y}Q{side} {DOT_Y} {side} {DOT_Y + 22}V{BOTTOM}"
        onward: defaultdict[int, str] = defaultdict(str)
        for passing, riders in waiting.items():
            onward[riders[0].branch.colour] += f"M{passing} 0V1"
        rows.append(Row(node, lane, lines, onward))
        span = max(span, lane, *waiting)
    return Rails(rows, span)


def _free(waiting: dict[int, list[Node]], near: int) -> int:
    return next(
        lane for step in count() for lane in (near + step, near - step) if lane >= 0 and lane not in waiting
    )
