"""The whole tree in one picture: time runs to the right, and each branch has a band.

An x is a percentage of the width, so that the picture fits any screen. A y is in pixels.
"""

from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from math import sqrt

from storyforest.shells.web.pages.branches import Branch, Node, Tree

LEFT, RIGHT = 4.0, 97.0
LABEL_HEIGHT = 30
DENSE = 60  # Events, above which all is drawn finer.
TICK_GAP = 15


@dataclass
class Dot:
    node: Node
    x: float
    y: float
    radius: float
    line: str  # An SVG path from its parent, or from the root.


@dataclass
class Label:
    branch: Branch
    x: float
    y: float


@dataclass
class Overview:
    dots: list[Dot]
    labels: list[Label]
    ticks: list[tuple[float, datetime]]
    height: float
    is_dense: bool


def overview(tree: Tree) -> Overview:
    xs = _along_time(tree.nodes)
    rows = {branch: _rows(branch, xs) for branch in tree.branches}
    depths = {branch: max(rows[branch].values()) + 1 for branch in tree.branches}
    spacing = min(20, max(5, 200 // sum(depths.values())))
    is_dense = len(tree.nodes) > DENSE
    smallest, largest = (3, 8) if is_dense else (5, 12)

    ys: dict[Node, float] = {}
    labels = []
    top = 0.0
    for branch in tree.branches:
        first = branch.nodes[0]
        # Over its first event. Where that leaves no room, further left, but if it can be, after the fork.
        labels.append(Label(branch, min(xs[first], max(_fork(first, xs) + 1, 50), 68), top))
        top += LABEL_HEIGHT
        ys |= {node: top + row * spacing for node, row in rows[branch].items()}
        top += (depths[branch] - 1) * spacing + (8 if is_dense else 16)
    has_one_root = all(node.parent for node in tree.nodes[1:])
    root = (LEFT if has_one_root else 1.0, LABEL_HEIGHT)
    dots = [
        Dot(
            node,
            xs[node],
            ys[node],
            round(smallest + (largest - smallest) * node.size, 1),
            _elbow((xs[node.parent], ys[node.parent]) if node.parent else root, xs[node], ys[node]),
        )
        for node in tree.nodes
    ]
    return Overview(dots, labels, _ticks(dots), top + 8, is_dense)


def _along_time(nodes: list[Node]) -> dict[Node, float]:
    """Gaps grow with the root of the time between: a busy day opens out, and a quiet year shrinks."""
    gaps = [sqrt((b.event.started_at - a.event.started_at).total_seconds()) for a, b in pairwise(nodes)]
    usual = sum(gaps) / max(len(gaps), 1) or 1
    offsets = list(accumulate((min(gap, 5 * usual) + usual / 2 for gap in gaps), initial=0.0))
    scale = (RIGHT - LEFT) / (offsets[-1] or 1)
    return {node: round(LEFT + offset * scale, 2) for node, offset in zip(nodes, offsets, strict=True)}


def _rows(branch: Branch, xs: dict[Node, float]) -> dict[Node, int]:
    """Each line of heirs takes the first row that is free from its fork onwards."""
    rows: dict[Node, int] = {}
    taken_until: list[float] = []
    for first in sorted((node for node in branch.nodes if node.forks), key=lambda node: _fork(node, xs)):
        line = [first]
        while (heir := line[-1].heir) and heir.branch is branch:
            line.append(heir)
        row = next((row for row, x in enumerate(taken_until) if x < _fork(first, xs)), len(taken_until))
        taken_until[row : row + 1] = [xs[line[-1]] + 0.6]
        rows |= dict.fromkeys(line, row)
    return rows


def _fork(node: Node, xs: dict[Node, float]) -> float:
    return xs[node.parent] if node.parent else 0


def _elbow(start: tuple[float, float], x1: float, y1: float) -> str:
    x0, y0 = start
    if y0 == y1:
        return f"M{x0:g} {y0:g}H{x1:g}"
    turn = y1 - max(-16, min(16, y1 - y0))
    return f"M{x0:g} {y0:g}V{turn:g}Q{x0:g} {y1:g} {min(x0 + 1.6, x1):g} {y1:g}H{x1:g}"


def _ticks(dots: list[Dot]) -> list[tuple[float, datetime]]:
    """The scale is uneven, so ticks stand at events."""
    ticks = [dots[0]]
    for dot in dots:
        if ticks[-1].x + TICK_GAP <= dot.x <= RIGHT - TICK_GAP:
            ticks.append(dot)
    return [(dot.x, dot.node.event.started_at) for dot in (*ticks, dots[-1])]
