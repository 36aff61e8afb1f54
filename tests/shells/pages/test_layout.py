"""Both drawings show the tree that the forest holds, whatever its shape."""

import re
from itertools import pairwise

import pytest

from storyforest.forest.branches import MAX_BRANCHES
from storyforest.shells.web.pages.branches import grow
from storyforest.shells.web.pages.overview import overview
from storyforest.shells.web.pages.rails import BOTTOM, DOT_Y, rails
from tests.trees import random_branches, random_events

SHAPES = [
    *({"seed": seed, "count": count} for seed in range(8) for count in (3, 12, 300)),
    {"seed": 0, "count": 2000, "reach": 1, "roots": 0},  # Deeper than Python recurses.
    {"seed": 0, "count": 40, "roots": 1},
]


@pytest.fixture(params=SHAPES, ids=str)
def tree(request):
    return grow(random_events(**request.param), random_branches(**request.param))


def test_a_branch_hangs_together_and_has_its_own_colour(tree):
    assert sorted(id(node) for branch in tree.branches for node in branch.nodes) == sorted(
        map(id, tree.nodes)
    )
    assert len({branch.colour for branch in tree.branches}) == len(tree.branches) <= MAX_BRANCHES + 1
    for branch in tree.branches:
        if branch.colour:
            assert all(node.parent.branch is branch for node in branch.nodes[1:])
            assert branch.name


def test_the_overview_runs_along_time_and_joins_each_event_to_its_parent(tree):
    picture = overview(tree)
    dots = {dot.node: dot for dot in picture.dots}
    assert all(0 < a.x <= b.x < 100 for a, b in pairwise(picture.dots))
    for node, dot in dots.items():
        assert dot.radius <= dot.y <= picture.height - dot.radius
        assert dot.line.endswith(f"H{dot.x:g}")
        if node.parent:
            assert dot.line.startswith(f"M{dots[node.parent].x:g} {dots[node.parent].y:g}")
    by_coverage = sorted(picture.dots, key=lambda dot: len(dot.node.event.articles))
    assert all(a.radius <= b.radius for a, b in pairwise(by_coverage))


def test_following_a_rail_upwards_leads_to_the_parent(tree):
    drawn = rails(tree)
    above = {0: None}  # From lane to the event that its line comes from.
    for row in drawn.rows:
        paths = "".join(row.lines.values())
        for source in re.findall(rf"M(\d+) 0Q\d+ {DOT_Y} {row.lane} {DOT_Y}", paths) or [0]:
            assert above[int(source)] is row.node.parent
        passing = [int(lane) for lane in re.findall(rf"M(\d+) 0V{BOTTOM}", paths)]
        leaving = [int(side or lane) for lane, side in re.findall(rf"M(\d+) {DOT_Y}(?:V|Q(\d+))", paths)]
        assert row.lane not in passing
        assert len({*passing, *leaving}) == len(passing) + len(leaving)
        assert max([row.lane, *leaving]) <= drawn.span
        above = {lane: above[lane] for lane in passing} | dict.fromkeys(leaving, row.node)
    assert not above
