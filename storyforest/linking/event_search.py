"""The compiled search of the index of recent events: a shortlist by the vectors' signs, then the best few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY
from storyforest.linking.jit import compiled
from storyforest.linking.sketch import INDEXED_TERMS, Sketch
from storyforest.linking.term_lists import TermLists, term_products

# Caps on the work of one search.
SHORTLIST = 10  # For each ranking, by the signs of the vectors alone.
CANDIDATES = 3  # For each ranking, from the shortlists.

RANKINGS = ("vector", "terms", "recency", "topic")
# The columns of `Rows.facts`.
NUMBER, START, END, TOPIC, LANGUAGE = range(5)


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
    facts, is_searched, is_listed, vectors, signs, _, weighted_slots = table
    own_vector, own_signs, _, own_slots, _, _, language = sketch
    is_wanted = is_searched.copy()
    for row in skipped:
        is_wanted[row] = False
    rows, count = np.empty(len(facts), np.uint32), 0
    for row in range(len(facts)):
        rows[count] = row
        count += is_wanted[row] & (not within_language or facts[row, LANGUAGE] == language)
    rows = rows[:count]
    by_terms = term_products(own_slots, weighted_slots, is_listed, lists)

    by_vector = np.zeros(len(facts), np.int32)
    for word in range(len(own_signs)):
        own_word = own_signs[word]
        for row in range(len(facts)):
            by_vector[row] += _ones_in(own_word ^ signs[row, word])
    # Two vectors differ in a share of their signs that is their angle over pi.
    as_cosine = np.pi / 2, -np.pi / len(own_vector)
    rows = _best_rows(facts, rows, by_vector, as_cosine, by_terms, sketch, topic, SHORTLIST)

    for row in rows:
        product = 0
        for axis in range(len(own_vector)):
            product += int(own_vector[axis]) * int(vectors[row, axis])
        by_vector[row] = product
    rows = _best_rows(
        facts, rows, by_vector, (0.0, 1 / VECTOR_LENGTH**2), by_terms, sketch, topic, CANDIDATES
    )

    found = np.empty((len(rows), 2), np.int64)
    for at, kept in enumerate(rows):
        found[at, 0], found[at, 1] = facts[kept, NUMBER], facts[kept, TOPIC]
    return found


@compiled
def _best_rows(
    facts: Ints,
    rows: NDArray[np.uint32],
    by_vector: NDArray[np.int32],
    as_cosine: tuple[float, float],
    by_terms: NDArray[np.int32],
    sketch: Sketch,
    topic: int,
    count: int,
) -> NDArray[np.uint32]:
    """Those of the rows that are among the best `count` in some ranking. The newer event wins a tie.

    `as_cosine` has the offset and the factor that make a cosine of `by_vector`.
    """
    if len(rows) <= count:
        return rows
    best, best_scores = np.full((len(RANKINGS), count), -1), np.full((len(RANKINGS), count), -1.0)
    least_vector = least_recency = least_in_topic = -1.0
    least_terms = 1 / FULL_WEIGHT**2
    for row in rows[::-1]:  # The newest tend to come last, and they raise the bars soonest.
        vector, terms = as_cosine[0] + as_cosine[1] * by_vector[row], by_terms[row] * (1 / FULL_WEIGHT**2)
        both, is_in_topic = vector + terms, (facts[row, TOPIC] == topic) & (topic > 0)
        # Nearly every row stops here. One test of all four is quicker than four tests.
        if not (
            (vector >= least_vector)
            | (terms >= least_terms)
            | (max(both, 0.0) >= least_recency)
            | (is_in_topic & (both >= least_in_topic))
        ):
            continue

        gap = max(facts[row, START] - sketch.end, sketch.start - facts[row, END], 0)
        scores = vector, terms if terms else -2.0, both * DAY / (DAY + gap), both if is_in_topic else -2.0
        for ranking in range(len(RANKINGS)):
            score, place = scores[ranking], count
            while place and (
                score > best_scores[ranking, place - 1]
                or (
                    score == best_scores[ranking, place - 1]
                    and facts[row, NUMBER] > facts[best[ranking, place - 1], NUMBER]
                )
            ):
                place -= 1
                if place + 1 < count:
                    best[ranking, place + 1] = best[ranking, place]
                    best_scores[ranking, place + 1] = best_scores[ranking, place]
            if place < count:
                best[ranking, place], best_scores[ranking, place] = row, score
        least_vector, least_terms = best_scores[0, -1], max(best_scores[1, -1], least_terms)
        least_recency, least_in_topic = best_scores[2, -1], best_scores[3, -1]

    distinct, size = np.zeros(best.size, np.uint32), 0
    for kept in best.ravel():
        is_new = kept >= 0
        for earlier in range(size):
            is_new &= kept != distinct[earlier]
        distinct[size] = kept
        size += is_new
    return distinct[:size]


@compiled
def _ones_in(bits: np.uint64) -> int:
    ones = 0
    while bits:  # The compiler makes one instruction of this loop.
        bits &= bits - np.uint64(1)
        ones += 1
    return ones
