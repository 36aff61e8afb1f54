"""Both drawings show the tree that the forest holds, whatever its shape."""

import re
from datetime import timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from storyforest.forest.branches import MAX_BRANCHES
from storyforest.shells.web.pages.branches import grow
from storyforest.shells.web.pages.outline import LEVELS, Outline, outline_of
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
    picture = overview(tree, Outline([], tree, {}))
    dots = {dot.node: dot for dot in picture.dots}
    assert all(0 < a.x <= b.x < 100 for a, b in pairwise(picture.dots))
    for node, dot in dots.items():
        assert dot.radius <= dot.y <= picture.height - dot.radius
        assert dot.line.endswith(f"H{dot.x:g}")
        if node.parent:
            assert dot.line.startswith(f"M{dots[node.parent].x:g} {dots[node.parent].y:g}")
    by_coverage = sorted(picture.dots, key=lambda dot: len(dot.node.event.articles))
    assert all(a.radius <= b.radius for a, b in pairwise(by_coverage))


@pytest.mark.parametrize("pace", [0, 0.0001, 0.01, 0.2, 1])
def test_the_axis_repeats_no_label_in_any_zone(pace):
    labels = {"hour": "%m-%d %H:%M", "day": "%m-%d", "date": "%Y-%m-%d"}
    for seed in range(20):
        events = random_events(seed, 30)
        start = events[0].started_at + timedelta(days=300)  # The clocks go back soon after.
        times = [start + (event.started_at - events[0].started_at) * pace for event in events]
        events = [it.model_copy(update={"started_at": time}) for it, time in zip(events, times, strict=True)]
        picture = overview(grow(events, []), outline_of(events, []))
        assert len(picture.ticks) > 1 or pace < 0.01
        for zone in map(ZoneInfo, ("UTC", "America/New_York", "Asia/Kolkata")):
            shown = [moment.astimezone(zone).strftime(labels[picture.style]) for _, moment in picture.ticks]
            assert len(set(shown)) == len(shown)


def test_an_outline_has_each_event_once_and_under_an_ancestor(tree):
    events = {node.event.id: node.event for node in tree.nodes}
    seen = []

    def ancestors(id):
        while id := events[id].parent:
            yield id

    def check(outline, owner, level):
        assert level <= LEVELS
        for node in outline.tree.nodes:
            seen.append(node.event.id)
            above = node.parent.event.id if node.parent else owner
            assert above is None or above in ancestors(node.event.id)
        for id, fold in outline.folds.items():
            check(fold, id or owner, level + 1)

    slightest = min(events, key=lambda id: events[id].significance)
    check(outline := outline_of(list(events.values()), [], kept=[slightest, "gone"]), None, 1)
    assert sorted(seen) == sorted(events)
    assert len(outline.tree.nodes) == min(len(events), 13)
    assert slightest in {node.event.id for node in outline.tree.nodes}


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
