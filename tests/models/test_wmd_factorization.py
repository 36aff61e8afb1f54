"""Trees from AMR, from triggers, and from nothing."""

from itertools import groupby

import pytest

from storyforest_models import ModelError
from storyforest_models.spans import PARTICIPANT, PLACE, TIME, Span, Trigger
from storyforest_models.wmd.amr import from_amr
from storyforest_models.wmd.factorization import flat, from_triggers
from storyforest_models.wmd.words import MAX_WORDS, split_words


def level(sentence, depth):
    placed = zip(sentence.units, sentence.words, strict=True)
    groups = groupby(placed, lambda each: each[0] // 4 ** (2 - depth))
    return [" ".join(word for _, word in group) for _, group in groups]


def test_active_and_passive_come_to_one_order():
    graph = '(c / chase-01 :ARG0 (t / cat :name (n / name :op1 "Tom")) :ARG1 (m / mouse :mod (l / little)))'
    active = from_amr(split_words("Tom chased the little mouse."), graph)
    passive = from_amr(split_words("The little mouse was chased by Tom."), graph)
    assert level(active, 0) == ["chased Tom mouse the little"]
    assert level(passive, 1) == ["was chased", "by Tom", "mouse The little"]
    assert level(active, 2) == ["chased", "Tom", "mouse", "the little"]


def test_a_node_with_two_parents_stays_at_its_shallowest():
    graph = "(w / want-01 :ARG1 (s / sit-01 :ARG0 (b / boy) :polarity -) :ARG0 b)"
    assert level(from_amr(split_words("boys want not sitting"), graph), 1) == ["want", "sitting not", "boys"]


@pytest.mark.parametrize(
    "graph",
    [
        "(a / dog :ARG0-of (b / bark-01 :ARG0 a :ARG1 b))",
        "(z / unrelated)",
        '(a / dog :name "a ) \\" (")',
        "".join(f"(v{depth} / dog :mod " for depth in range(3000)) + "-" + ")" * 3000,
    ],
    ids=["cycles", "no alignment", "brackets in a string", "deep"],
)
def test_an_odd_graph_loses_no_word(graph):
    assert sorted(from_amr(["a", "dog", "barks"], graph).words) == ["a", "barks", "dog"]


@pytest.mark.parametrize("graph", ["(a / dog", "(a dog)", "dog", "(a / dog))", "(a / dog) (b / cat)", " "])
def test_a_broken_graph_is_refused(graph):
    with pytest.raises(ModelError, match="AMR graph"):
        from_amr(["dog"], graph)


def trigger(text, word, **arguments):
    def place(part):
        return text.index(part), text.index(part) + len(part)

    spans = tuple(Span(*place(part), role) for part, role in arguments.items())
    return Trigger(*place(word), "event", arguments=spans)


def test_triggers_give_clauses_in_predicate_argument_order():
    text = "On Monday in Eldwick rebels attacked, and police fled."
    triggers = [
        trigger(text, "attacked", Monday=TIME, Eldwick=PLACE, rebels=PARTICIPANT),
        trigger(text, "fled", police=PARTICIPANT, Monday=TIME),
    ]
    tree = from_triggers(text, split_words(text), triggers)
    assert level(tree, 1) == ["attacked rebels Eldwick Monday On in and", "fled police"]
    assert level(tree, 2)[:3] == ["attacked", "rebels", "Eldwick"]


def test_chinese_triggers_are_matched_to_words():
    text = "昨天，四川发生地震。"
    tree = from_triggers(text, split_words(text), [trigger(text, "震", 四川=PLACE, 昨天=TIME)])
    assert level(tree, 1) == ["地震", "四川", "昨天", "发生"]


def test_without_triggers_the_words_are_cut_evenly():
    text = "a b c d e f g h"
    assert from_triggers(text, split_words(text), []) == flat(text.split())
    assert level(flat(text.split()), 1) == ["a b", "c d", "e f", "g h"]


def test_words_are_capped_and_never_none():
    assert split_words("Some 4,000 left at 3:15, U.S. aides said") == [
        *("Some", "4,000", "left", "at", "3:15", "U", "S", "aides", "said")
    ]
    assert len(split_words("word " * 200_000)) == MAX_WORDS
    assert flat(split_words("?!")).units == [0]
