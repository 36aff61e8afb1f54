"""The compiled search of the index of recent events: a shortlist by the vectors' signs, then the best few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY
from storyforest.linking.sketch import INDEXED_TERMS, Sketch
from storyforest.linking.term_lists import TermLists, term_products
from storyforest_models.jit import compiled

# Caps on the work of one search.
SHORTLIST = 10  # For each ranking, by the signs of the vectors alone.
CANDIDATES = 3  # For each ranking, from the shortlists.

RANKINGS = ("vector", "terms", "recency", "topic")
# The columns of `Rows.facts`.
NUMBER, START, END, TOPIC, LANGUAGE = range(5)

_BLOCK = 256  # Rows.
_TERMS_SCALE = 1 / FULL_WEIGHT**2
_UNRANKED = -2.0  # Less than any score, and than that of an empty place.

# For each ranking, the best rows so far, or -1; and their scores.
Leaders = tuple[Ints, NDArray[np.float64]]


class Rows(NamedTuple):
    """The index's arrays, a row an event."""

    facts: Ints
    is_searched: NDArray[np.bool_]
    is_listed: NDArray[np.bool_]  # Whether the `TermLists` have the row as it now is.
    vectors: NDArray[np.int8]
    signs: NDArray[np.uint64]
    terms: NDArray[np.uint32]
    weighted_slots: NDArray[np.uint32]

    @classmethod
    def empty(cls, count: int, components: int) -> "Rows":
        """Facts and signs lie column by column in memory, because a search runs down their columns."""
        return cls(
            np.zeros((count, 5), np.int64, "F"),
            np.zeros(count, bool),
            np.zeros(count, bool),
            np.zeros((count, components), np.int8),
            np.zeros((count, (components + 63) // 64), np.uint64, "F"),
            np.zeros((count, INDEXED_TERMS), np.uint32),
            np.zeros((count, INDEXED_TERMS), np.uint32),
        )


@compiled
def search(
    table: Rows, lists: TermLists, skipped: Ints, sketch: Sketch, topic: int, within_language: bool
) -> Ints:
    """The number and the topic of each event that is proposed."""
    facts, vectors, own_vector = table.facts, table.vectors, sketch.vector
    is_wanted = table.is_searched.copy()
    for row in skipped:
        is_wanted[row] = False
    if within_language:
        for row in range(len(facts)):
            is_wanted[row] &= facts[row, LANGUAGE] == sketch.language
    by_terms = term_products(sketch.weighted_slots, table.weighted_slots, table.is_listed, lists)

    leaders = _no_leaders(CANDIDATES)
    for row in _shortlist(table, is_wanted, by_terms, sketch, topic):
        product = 0
        for axis in range(len(own_vector)):
            product += int(own_vector[axis]) * int(vectors[row, axis])
        _offer(leaders, facts, row, product / VECTOR_LENGTH**2, by_terms[row] * _TERMS_SCALE, sketch, topic)

    rows = _distinct_rows(leaders)
    found = np.empty((len(rows), 2), np.int64)
    for at, kept in enumerate(rows):
        found[at, 0], found[at, 1] = facts[kept, NUMBER], facts[kept, TOPIC]
    return found


@compiled
def _shortlist(
    table: Rows, is_wanted: NDArray[np.bool_], by_terms: NDArray[np.int32], sketch: Sketch, topic: int
) -> Ints:
    """Block by block, it marks the rows that could join the leaders, in loops that a CPU runs many at once.

    The newest rows tend to come last. It starts there, because they raise the leaders' scores soonest.
    """
    facts, leaders = table.facts, _no_leaders(SHORTLIST)
    differing, may_lead = np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.bool_)
    # Two vectors differ in a share of their signs that is their angle over pi.
    angle_a_sign = np.pi / len(sketch.vector)
    for end in range(len(facts), 0, -_BLOCK):
        start = max(end - _BLOCK, 0)
        differing[:] = 0
        for word, own_signs in enumerate(sketch.signs):
            signs = table.signs[start:end, word]
            for at in range(len(signs)):
                differing[at] += _ones_in(own_signs ^ signs[at])

        least_vector, least_terms, least_recency, least_in_topic = leaders[1][:, -1]
        wanted, products, topics = is_wanted[start:end], by_terms[start:end], facts[start:end, TOPIC]
        for at in range(len(wanted)):
            vector, terms = np.pi / 2 - angle_a_sign * differing[at], products[at] * _TERMS_SCALE
            may_lead[at] = wanted[at] & (
                (vector >= least_vector)
                | ((terms >= least_terms) & (terms > 0))
                | (max(vector + terms, 0.0) >= least_recency)
                | ((vector + terms >= least_in_topic) & (topics[at] == topic) & (topic > 0))
            )
        for at in range(len(wanted) - 1, -1, -1):
            if may_lead[at]:
                vector, terms = np.pi / 2 - angle_a_sign * differing[at], products[at] * _TERMS_SCALE
                _offer(leaders, facts, start + at, vector, terms, sketch, topic)
    return _distinct_rows(leaders)


@compiled
def _no_leaders(count: int) -> Leaders:
    return np.full((len(RANKINGS), count), -1), np.full((len(RANKINGS), count), _UNRANKED + 0.1)


@compiled
def _offer(
    leaders: Leaders, facts: Ints, row: int, vector: float, terms: float, sketch: Sketch, topic: int
) -> None:
    """Put a row among the leaders of each ranking in which it beats one. The newer event wins a tie."""
    rows, best = leaders
    gap = max(facts[row, START] - sketch.end, sketch.start - facts[row, END], 0)
    scores = (
        vector,
        terms if terms else _UNRANKED,
        (vector + terms) * DAY / (DAY + gap),
        vector + terms if facts[row, TOPIC] == topic > 0 else _UNRANKED,
    )
    for ranking in range(len(RANKINGS)):
        score, place = scores[ranking], rows.shape[1]
        while place and (
            score > best[ranking, place - 1]
            or (
                score == best[ranking, place - 1]
                and facts[row, NUMBER] > facts[rows[ranking, place - 1], NUMBER]
            )
        ):
            place -= 1
            if place + 1 < rows.shape[1]:
                rows[ranking, place + 1], best[ranking, place + 1] = (
                    rows[ranking, place],
                    best[ranking, place],
                )
        if place < rows.shape[1]:
            rows[ranking, place], best[ranking, place] = row, score


@compiled
def _distinct_rows(leaders: Leaders) -> Ints:
    distinct, size = np.zeros(leaders[0].size, np.int64), 0
    for kept in leaders[0].ravel():
        is_new = kept >= 0
        for earlier in range(size):
            is_new &= kept != distinct[earlier]
        distinct[size] = kept
        size += int(is_new)
    return distinct[:size]


@compiled
def _ones_in(bits: np.uint64) -> int:
    ones = 0
    while bits:  # The compiler makes one instruction of this loop.
        bits &= bits - np.uint64(1)
        ones += 1
    return ones
