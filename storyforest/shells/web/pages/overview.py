"""The whole tree in one picture: time runs to the right, and each branch has a band.

In a folded story a band is a single line, on which the turning points stand out.
An x is a percentage of the width, so that the picture fits any screen. A y is in pixels.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from math import sqrt

from storyforest.shells.web.pages.branches import Branch, Node, Tree
from storyforest.shells.web.pages.outline import Outline

LEFT, RIGHT = 4.0, 97.0
LABEL_HEIGHT = 30
FOLDED_RADIUS = 2.5
TICK_GAP = 15
# For each style of label, how far apart two times must be to read differently in every zone.
# A day can have 25 hours, and the hour that is then repeated reads the same twice.
_DISTINCT = {"hour": timedelta(minutes=61), "day": timedelta(hours=25), "date": timedelta(hours=25)}


@dataclass
class Dot:
    node: Node
    x: float
    y: float
    radius: float
    line: str  # An SVG path from its parent, or from the root.
    is_folded: bool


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
    style: str  # Of the ticks' labels.


def overview(tree: Tree, outline: Outline) -> Overview:
    xs = _along_time(tree.nodes)
    shown = {node.event.id for node in outline.tree.nodes}
    rows = {it: dict.fromkeys(it.nodes, 0) if outline.folds else _rows(it, xs) for it in tree.branches}
    depths = {branch: max(rows[branch].values()) + 1 for branch in tree.branches}
    spacing = min(20, max(5, 200 // sum(depths.values())))
    smallest, largest = (6, 9) if outline.folds else (5, 12)

    ys: dict[Node, float] = {}
    labels = []
    top = 0.0
    for branch in tree.branches:
        first = branch.nodes[0]
        # Over its first event. Where that leaves no room, further left, but if it can be, after the fork.
        labels.append(Label(branch, min(xs[first], max(_fork(first, xs) + 1, 50), 68), top))
        top += LABEL_HEIGHT - (4 if outline.folds else 0)
        ys |= {node: top + row * spacing for node, row in rows[branch].items()}
        top += (depths[branch] - 1) * spacing + (9 if outline.folds else 16)
    has_one_root = all(node.parent for node in tree.nodes[1:])
    root = (LEFT if has_one_root else 1.0, min(ys.values()))
    dots = [
        Dot(
            node,
            xs[node],
            ys[node],
            round(smallest + (largest - smallest) * node.size, 1)
            if node.event.id in shown
            else FOLDED_RADIUS,
            _elbow((xs[node.parent], ys[node.parent]) if node.parent else root, xs[node], ys[node]),
            node.event.id not in shown,
        )
        for node in tree.nodes
    ]
    style = "hour" if tree.days < 4 else "day" if tree.days < 180 else "date"
    return Overview(dots, labels, _ticks(dots, _DISTINCT[style]), top + 8, style)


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


def _ticks(dots: list[Dot], distinct: timedelta) -> list[tuple[float, datetime]]:
    """The scale is uneven, so ticks stand at events."""
    first, *others = [(dot.x, dot.node.event.started_at) for dot in dots]
    ticks = [first]
    for x, moment in others:
        last_x, last_moment = others[-1]
        has_room = ticks[-1][0] + TICK_GAP <= x <= last_x - TICK_GAP and moment + distinct <= last_moment
        if (has_room or x == last_x) and ticks[-1][1] + distinct <= moment:
            ticks.append((x, moment))
    return ticks
