"""Significance, folding and branches, on trees of any shape."""

from random import Random
from struct import pack

import pytest

from storyforest.domain.records import DAY, Node
from storyforest.forest.branches import MAX_BRANCHES, branch_holding, branches_of
from storyforest.forest.folding import fold, subtree
from storyforest.forest.headlines import NAME_WIDTH, flaws_of, shortened
from storyforest.forest.significance import latest_node, significances_of
from storyforest.forest.titles import naming_node
from tests.trees import random_nodes

SHAPES = [
    *({"seed": seed, "count": count} for seed in range(4) for count in (1, 12, 300)),
    {"seed": 0, "count": 2000, "reach": 1, "roots": 0},  # Deeper than Python recurses.
    {"seed": 0, "count": 40, "roots": 1},
]


@pytest.fixture(params=SHAPES, ids=str)
def nodes(request):
    return random_nodes(**request.param)


def node(day, parent=None, terms=(1, 2, 3, 4), publishers=1, originals=None):
    originals = originals or publishers
    parent = None if parent is None else f"event-{parent}"
    marks = pack(f"<{len(terms)}H", *terms)
    return Node(f"event-{day}", day * DAY, day * DAY, originals, parent, 0, publishers, originals, marks, 4)


@pytest.mark.parametrize("limit", [1, 12])
def test_a_folded_tree_keeps_the_most_significant_and_counts_the_rest(nodes, limit):
    significances = significances_of(nodes)
    tree = fold(nodes, significances, limit)
    shown = {it.event for it in tree.shown}
    assert sorted(significances[id] for id in shown) == sorted(significances.values())[-limit:]
    assert len(shown) + tree.folded.total() == len(nodes) and tree.folded.keys() <= {None, *shown}
    parents = {it.event: it.parent for it in nodes}
    for id in shown:
        ancestor = parents[id]
        while ancestor and ancestor not in shown:
            ancestor = parents[ancestor]
        assert tree.parents[id] == ancestor
        below = {it.event for it in subtree(nodes, id)}
        assert len(below) == sum(1 + tree.folded[other] for other in below & shown)


def test_branches_hang_together_and_can_be_shown_alone(nodes):
    branches = branches_of(nodes)
    held = [it.event for branch in branches for it in branch.nodes]
    assert len(set(held)) == len(held) and 0 < len(branches) <= MAX_BRANCHES
    for row, branch in enumerate(branches):
        own = {it.event for it in branch.nodes}
        assert all(it.parent in own for it in branch.nodes[1:])
        assert branch.parent in (None, *branches[:row])
        assert branch_holding(nodes, branch.nodes[-1].event) == branch.nodes


def test_on_a_wire_novelty_developments_and_further_reports_each_count():
    plain = significances_of([node(0), node(1, 0), node(2, 0)])["event-1"]
    for second, third in (
        (node(1, 0, terms=(1, 2, 8, 9)), node(2, 0)),
        (node(1, 0), node(2, 1)),
        (node(1, 0, originals=3), node(2, 0)),
    ):
        assert significances_of([node(0), second, third])["event-1"] > plain


def test_the_turning_points_of_an_even_story_span_its_life():
    random = Random(1)
    nodes = [node(day, day - 1 if day else None, random.sample(range(40), 8)) for day in range(80)]
    days = [it.start // DAY for it in fold(nodes, significances_of(nodes), 12).shown]
    assert (days[0], days[-1]) == (0, 79)
    assert sum(day < 8 for day in days) <= 3


def test_a_story_is_named_for_what_it_grew_from_and_a_stray_is_not_its_latest():
    early_stray, late_stray = node(0, terms=(20, 21, 22, 23)), node(9, 8, terms=(30, 31, 32, 33))
    matter = [node(1, publishers=4), *(node(day, day - 1, publishers=5) for day in range(2, 9))]
    assert naming_node([early_stray, *matter, late_stray]) is matter[0]
    assert latest_node([early_stray, *matter, late_stray]) is matter[-1]
    verdict = node(90, 8)
    assert latest_node([*matter, verdict]) is verdict  # After a silence, one report is enough.


def test_a_branch_is_led_by_the_event_that_has_its_own_words():
    trunk = [node(0), *(node(day, day - 1) for day in range(1, 6))]
    fork = [node(6, 0), node(7, 6, terms=(7, 8, 1, 2)), node(8, 7, terms=(1, 2, 3, 4, 7, 8))]
    _, branch = branches_of(trunk + fork)
    assert branch.lead(significances_of(trunk + fork)) is fork[1]


@pytest.mark.parametrize(
    "headline",
    [
        "Harrow Valley dam fails after a week of ...",
        "Harrow Valley dam fails | Teller Times",
        "WATCH: Harrow Valley dam fails",
        "Did the Harrow Valley dam have to fail?",
        "HARROW VALLEY DAM FAILS",
        "Dam",
        "云岚县发生6.3级地震(组图)",
    ],
)
def test_a_poor_headline_is_known(headline):
    assert flaws_of(headline) > flaws_of("Harrow Valley dam fails") == flaws_of("云岚县发生6.3级地震") == 0


def test_a_long_headline_is_shortened_to_the_clause_that_carries_the_words():
    english = (
        "Teller's council meets all night in a school hall; Governor Maro orders an inquiry into the dam"
    )
    assert shortened(english, lambda it: "inquiry" in it) == "Governor Maro orders an inquiry into the dam"
    chinese = "云岚县政府今天上午在县城召开新闻发布会介绍最新救援情况，调查组已进驻青柯中学调查宿舍楼垮塌原因"
    assert shortened(chinese, lambda it: "调查组" in it) == "调查组已进驻青柯中学调查宿舍楼垮塌原因"
    clipped = shortened("word " * 40, len)
    assert clipped.endswith("word…") and len(clipped) <= NAME_WIDTH
