"""Hierarchical factorization: a sentence in predicate-argument order, cut more finely at each level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from storyforest_models.spans import ROLES, Span, Trigger
from storyforest_models.wmd.words import word_starts

CHILDREN = 4
LEVELS = 3

# A leaf is a word's place in its sentence. An inner node lists its predicate first, and then the arguments.
Tree: TypeAlias = "int | list[Tree]"


@dataclass(frozen=True, slots=True)
class Factorization:
    """`units[i]` is the place of `words[i]` in the last level, which has CHILDREN places for each parent.

    Its place one level higher is `units[i] // CHILDREN`. Places that no word has are padding.
    """

    words: list[str]
    units: list[int]

    @classmethod
    def of(cls, words: Sequence[str], tree: Tree) -> "Factorization":
        units = {0: tree}
        for _ in range(LEVELS - 1):
            units = {
                CHILDREN * place + offset: child
                for place, unit in units.items()
                for offset, child in enumerate(_children(unit))
            }
        placed = [(leaf, place) for place, unit in units.items() for leaf in _leaves(unit)]
        return cls([words[leaf] for leaf, _ in placed], [place for _, place in placed])


def flat(words: Sequence[str]) -> Factorization:
    """A factorization that keeps the words in their order, for a sentence with no triggers or graph."""
    return Factorization.of(words, list(range(len(words))))


def from_triggers(text: str, words: list[str], triggers: Sequence[Trigger]) -> Factorization:
    """A clause for each trigger: itself, its participants, place and time, and the other words nearest it."""
    starts = word_starts(text, words)
    free = dict(enumerate(starts))

    def take(span: Span) -> Tree:
        inside = [
            leaf for leaf, start in free.items() if span.start < start + len(words[leaf]) and start < span.end
        ]
        for leaf in inside:
            del free[leaf]
        return list(inside)

    # Predicates choose first: a word belongs to its shallowest node.
    clauses = [(trigger, [predicate]) for trigger in triggers if (predicate := take(trigger))]
    if not clauses:
        return flat(words)
    for trigger, clause in clauses:
        clause += [take(span) for role in ROLES for span in trigger.arguments if span.type == role]
    others: list[list[Tree]] = [[] for _ in clauses]
    for leaf, start in free.items():
        gaps = [abs(trigger.start - start) for trigger, _ in clauses]
        others[gaps.index(min(gaps))].append(leaf)
    return Factorization.of(
        words, [present([*clause, rest]) for (_, clause), rest in zip(clauses, others, strict=True)]
    )


def present(nodes: Iterable[Tree]) -> Tree:
    """A node over those of its children that have words."""
    return [node for node in nodes if node != []]


def _children(node: Tree) -> list[Tree]:
    """A leaf is its own child, which pads the tree to equal depth. Too many children share their places."""
    while isinstance(node, list) and len(node) == 1:
        node = node[0]
    if isinstance(node, int):
        return [node]
    if len(node) <= CHILDREN:
        return node
    return [
        node[len(node) * part // CHILDREN : len(node) * (part + 1) // CHILDREN] for part in range(CHILDREN)
    ]


def _leaves(node: Tree) -> list[int]:
    return [node] if isinstance(node, int) else [leaf for child in node for leaf in _leaves(child)]
