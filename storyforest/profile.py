"""What an article, an event or a story is about, in a form that is quick to compare.

A profile is rounded to its stored precision when it is made. So a process that reads one back
computes exactly what the process that wrote it would have.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.frame import MAX_FACTS
from storyforest_models.svm import Matrix

T = TypeVar("T")

# Each term has one weight in each channel. All channels but the last have unit length.
CHANNELS = ("text", "title", "lead", "names", "numbers", "rare_names")
TEXT, TITLE, LEAD, NAMES, NUMBERS, RARE_NAMES = range(len(CHANNELS))
# Vectors are whole numbers of this length. Their products are exact in float32, in any order of addition.
VECTOR_LENGTH = 400
CONFLICT = -0.5

Facts = list[list[str]]  # The values of each facet, such as the places that are named.


class Profile:
    __slots__ = ("facts", "terms", "vector", "weights")

    def __init__(
        self, terms: NDArray[np.uint32], weights: NDArray[np.float16], vector: NDArray[np.int8], facts: Facts
    ) -> None:
        self.terms = terms  # Hashes, sorted.
        self.weights = weights
        self.vector = vector
        self.facts = facts

    @classmethod
    def of(
        cls, terms: NDArray[np.uint32], weights: NDArray[Any], vector: NDArray[Any], facts: Facts, limit: int
    ) -> "Profile":
        """Add up the weights of equal terms, keep the `limit` heaviest, and normalise."""
        if not len(terms):
            terms, weights = np.zeros(1, np.uint32), np.zeros((1, len(CHANNELS)))
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        firsts = np.flatnonzero(np.concatenate(([True], terms[1:] != terms[:-1])))
        terms, weights = terms[firsts], np.add.reduceat(weights[order], firsts)
        if len(terms) > limit:
            kept = np.sort(np.argsort(-weights[:, TEXT], kind="stable")[:limit])
            terms, weights = terms[kept], weights[kept]
        lengths = np.sqrt((weights**2).sum(0)) + 1e-9
        lengths[RARE_NAMES] = 1
        scaled = vector * (VECTOR_LENGTH / (np.sqrt((vector**2).sum()) + 1e-9))
        return cls(
            terms,
            (weights / lengths).astype(np.float16),
            scaled.round().clip(-127, 127).astype(np.int8),
            facts,
        )

    @classmethod
    def blend(cls, profiles: Sequence["Profile"], limit: int) -> "Profile":
        if len(profiles) == 1:
            return profiles[0]
        return cls.of(
            np.concatenate([profile.terms for profile in profiles]),
            np.concatenate([profile.weights for profile in profiles], dtype=np.float32) / len(profiles),
            np.array([profile.vector for profile in profiles], np.float32).sum(0),
            [_commonest(values) for values in zip(*(profile.facts for profile in profiles), strict=True)],
            limit,
        )

    def heaviest(self, count: int) -> dict[int, float]:
        weights = self.weights[:, TEXT]
        rows = np.argsort(-weights, kind="stable")[:count]
        return {
            term: weight
            for term, weight in zip(self.terms[rows].tolist(), weights[rows].tolist(), strict=True)
            if weight
        }

    def compare(self, others: Sequence["Profile"]) -> "Likeness":
        terms = np.concatenate([other.terms for other in others])
        rows = np.searchsorted(self.terms, terms).clip(max=len(self.terms) - 1)
        shared = np.flatnonzero(self.terms[rows] == terms)
        mine = self.weights[rows[shared]].astype(np.float64)
        theirs = np.concatenate([other.weights for other in others])[shared].astype(np.float64)
        running = np.zeros((len(shared) + 1, 3 * len(CHANNELS)))
        np.cumsum(np.hstack([mine * theirs, mine**2, theirs**2]), axis=0, out=running[1:])
        borders = np.searchsorted(shared, np.cumsum([0, *(len(other.terms) for other in others)]))
        sums = (running[borders[1:]] - running[borders[:-1]]).reshape(len(others), 3, -1)
        products = np.array([other.vector for other in others], np.float32) @ self.vector.astype(np.float32)
        return Likeness(sums[:, 0], sums[:, 1], sums[:, 2], products.astype(np.float64) / VECTOR_LENGTH**2)

    def agreement(self, others: Sequence["Profile"]) -> Matrix:
        """For each other and facet: the share of values in common; CONFLICT for none; 0 if one has none."""
        mine = [set(values) for values in self.facts]
        return np.array(
            [
                [
                    len(own.intersection(theirs)) / min(len(own), len(theirs)) or CONFLICT
                    if own and theirs
                    else 0
                    for own, theirs in zip(mine, other.facts, strict=True)
                ]
                for other in others
            ]
        )

    def pack(self) -> list[Any]:
        return [
            self.terms.astype("<u4").tobytes(),
            self.weights.astype("<f2").tobytes(),
            self.vector.tobytes(),
            self.facts,
        ]

    @classmethod
    def unpack(cls, packed: list[Any]) -> "Profile":
        terms, weights, vector, facts = packed
        return cls(
            np.frombuffer(terms, "<u4"),
            np.frombuffer(weights, "<f2").reshape(-1, len(CHANNELS)),
            np.frombuffer(vector, np.int8),
            facts,
        )


@dataclass(frozen=True, slots=True)
class Likeness:
    """One profile against several: a row for each of them and, but for `vector`, a column a channel."""

    cosine: Matrix
    mine_found: Matrix  # How much of the channel's weight is on terms that the other has, anywhere.
    theirs_found: Matrix
    vector: Matrix

    def __getitem__(self, rows: Any) -> "Likeness":
        return Likeness(self.cosine[rows], self.mine_found[rows], self.theirs_found[rows], self.vector[rows])

    @property
    def overall(self) -> Matrix:
        """One rough figure, for ranking."""
        return (self.cosine[:, TEXT] + self.vector) / 2


def _commonest(lists: Sequence[list[str]]) -> list[str]:
    """The values of at least a quarter of the lists."""
    counts = Counter(chain.from_iterable(lists)).most_common(MAX_FACTS)
    return [value for value, count in counts if 4 * count >= len(lists)]


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count` items, evenly spaced, with the first and the last."""
    if len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]
