"""The index of recent events, which proposes the few that a group is compared with."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FULL_WEIGHT, TEXT, VECTOR_LENGTH
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY, age, event_id
from storyforest.domain.signature import Signature
from storyforest.linking.jit import compiled
from storyforest.linking.signatures import main_language, vector_of, weights_of
from storyforest.linking.window import REACH_DAYS
from storyforest.topics.tracker import Topics

# Caps on the work of one search.
SEARCHED_EVENTS = 32_768  # The nearest in time.
INDEXED_TERMS = 16  # Of an event, its heaviest.
SHORTLIST = 10  # For each ranking, by the signs of the vectors alone.
CANDIDATES = 3  # For each ranking, from the shortlists.

RANKINGS = ("vector", "terms", "recency", "topic")
_TERM_SLOTS = 1 << 16
# The columns of `EventIndex._facts`.
_NUMBER, _START, _END, _TOPIC, _LANGUAGE = range(5)


@dataclass(frozen=True, slots=True)
class Sketch:
    """The little of a signature that a search reads."""

    vector: NDArray[np.int8]
    signs: NDArray[np.uint64]  # Of the vector's components, a bit each.
    terms: NDArray[np.uint32]  # The heaviest first, filled up with zeros.
    weights: NDArray[np.uint8]
    start: int
    end: int
    language: int

    @classmethod
    def of(cls, signature: Signature) -> "Sketch":
        arrays = _sketch(vector_of(signature), np.frombuffer(signature.terms, "<u4"), weights_of(signature))
        return cls(*arrays, signature.start, signature.end, main_language(signature))


class EventIndex:
    """The sketches of recent events, searched in memory. `Events` fills it, and the linker calls `propose`.

    A search depends on the rows' contents and never on their order, so a new process finds the same.
    """

    def __init__(self, within_language: bool) -> None:
        self._within_language = within_language
        self._row_of: dict[int, int] = {}
        self._topics = Topics([])
        self._facts = np.zeros((0, 5), np.int64)
        self._is_searched = np.zeros(0, bool)
        self._vectors, self._signs = np.zeros((0, 0), np.int8), np.zeros((0, 0), np.uint64)
        self._terms = np.zeros((0, INDEXED_TERMS), np.uint32)
        self._weights = np.zeros((0, INDEXED_TERMS), np.uint8)
        self._query_weights = np.zeros(_TERM_SLOTS, np.uint8)

    def __len__(self) -> int:
        return len(self._row_of)

    def __contains__(self, event: str) -> bool:
        return age(event) in self._row_of

    def put(self, event: str, sketch: Sketch) -> None:
        row = self._row_of.setdefault(age(event), len(self._row_of))
        if row == len(self._facts):
            self._grow(sketch)
        self._vectors[row], self._signs[row] = sketch.vector, sketch.signs
        self._terms[row], self._weights[row] = sketch.terms, sketch.weights
        self._facts[row] = age(event), sketch.start, sketch.end, self._topic_of(sketch), sketch.language
        self._is_searched[row] = True

    def remove(self, event: str) -> None:
        if (row := self._row_of.pop(age(event), None)) is not None and row != (last := len(self._row_of)):
            for column in self._columns:
                column[row] = column[last]
            self._row_of[int(self._facts[row, _NUMBER])] = row

    def focus(self, day: int, topics: Topics) -> None:
        """From now on, search the events that start or end within reach of this day."""
        if topics != self._topics:
            self._topics = topics
            self._facts[: len(self), _TOPIC] = list(map(topics.number_of, self._terms[: len(self)].tolist()))
        self._is_searched[: len(self)] = self.distances(day) <= REACH_DAYS
        if len(self) > SEARCHED_EVENTS:
            self._is_searched[self._nearest_first(day)[SEARCHED_EVENTS:]] = False

    def distances(self, day: int) -> Ints:
        """For each event, the days from this day to its start or its end, whichever is nearer."""
        starts, ends = self._facts[: len(self), _START] // DAY, self._facts[: len(self), _END] // DAY
        return np.asarray(np.minimum(np.abs(starts - day), np.abs(ends - day)))

    def shrink(self, day: int) -> None:
        """Keep only as many events as are searched."""
        for number in self._facts[self._nearest_first(day)[SEARCHED_EVENTS:], _NUMBER].tolist():
            self.remove(event_id(number))

    def propose(self, sketch: Sketch, excluded: Collection[str] = ()) -> dict[str, bool]:
        """The best few events in each of the RANKINGS, the oldest first, and whether they share the topic."""
        is_searched = self._is_searched[: len(self)].copy()
        is_searched[[self._row_of[age(event)] for event in excluded if event in self]] = False
        if self._within_language:
            is_searched &= self._facts[: len(self), _LANGUAGE] == sketch.language
        rows, topic, slots = is_searched.nonzero()[0], self._topic_of(sketch), sketch.terms % _TERM_SLOTS
        self._query_weights[slots] = sketch.weights
        table = self._facts, self._vectors, self._signs, self._terms, self._weights
        query = sketch.vector, sketch.signs, self._query_weights, sketch.start, sketch.end, topic
        arguments = table + query
        for count, is_exact in ((SHORTLIST, False), (CANDIDATES, True)):
            if len(rows) > count:
                rows = _best_rows(rows, *arguments, count, is_exact)
        self._query_weights[slots] = 0
        found = sorted(self._facts[rows].tolist())
        return {event_id(facts[_NUMBER]): facts[_TOPIC] == topic > 0 for facts in found}

    @property
    def _columns(self) -> tuple[NDArray[np.generic], ...]:
        return self._facts, self._is_searched, self._vectors, self._signs, self._terms, self._weights

    def _topic_of(self, sketch: Sketch) -> int:
        return self._topics.number_of(sketch.terms.tolist())

    def _nearest_first(self, day: int) -> Ints:
        return np.asarray(np.lexsort((-self._facts[: len(self), _NUMBER], self.distances(day))))

    def _grow(self, sketch: Sketch) -> None:
        rows = 2 * len(self._facts) + 64
        self._facts, self._is_searched = np.resize(self._facts, (rows, 5)), np.resize(self._is_searched, rows)
        self._vectors = np.resize(self._vectors, (rows, len(sketch.vector)))
        self._signs = np.resize(self._signs, (rows, len(sketch.signs)))
        self._terms = np.resize(self._terms, (rows, INDEXED_TERMS))
        self._weights = np.resize(self._weights, (rows, INDEXED_TERMS))


@compiled
def _sketch(
    vector: NDArray[np.int32], terms: NDArray[np.uint32], weights: NDArray[np.int32]
) -> tuple[NDArray[np.int8], NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint8]]:
    """The vector at an article's length, its signs, and the heaviest terms with their shares of the whole."""
    squares = 1.0
    for component in vector:
        squares += float(component) ** 2
    scale = VECTOR_LENGTH / squares**0.5
    unit, signs = np.zeros(len(vector), np.int8), np.zeros((len(vector) + 63) // 64, np.uint64)
    for axis in range(len(vector)):
        unit[axis] = max(-127, min(round(vector[axis] * scale), 127))
        signs[axis // 64] |= np.uint64(vector[axis] > 0) << np.uint64(axis % 64)

    best_terms, best_weights = np.zeros(INDEXED_TERMS, np.uint32), np.zeros(INDEXED_TERMS, np.int64)
    squares = 1.0
    for row in range(len(terms)):
        weight, place = weights[row, TEXT], INDEXED_TERMS - 1
        squares += float(weight) ** 2
        if weight > best_weights[place]:
            while place and weight > best_weights[place - 1]:
                best_terms[place], best_weights[place] = best_terms[place - 1], best_weights[place - 1]
                place -= 1
            best_terms[place], best_weights[place] = terms[row], weight
    shares = np.zeros(INDEXED_TERMS, np.uint8)
    for place in range(INDEXED_TERMS):
        shares[place] = int(best_weights[place] * FULL_WEIGHT / squares**0.5)
    return unit, signs, best_terms, shares


@compiled
def _best_rows(
    rows: Ints,
    facts: Ints,
    vectors: NDArray[np.int8],
    signs: NDArray[np.uint64],
    terms: NDArray[np.uint32],
    weights: NDArray[np.uint8],
    own_vector: NDArray[np.int8],
    own_signs: NDArray[np.uint64],
    own_weights: NDArray[np.uint8],
    start: int,
    end: int,
    topic: int,
    count: int,
    is_exact: bool,
) -> Ints:
    """Those of the rows that are among the best `count` in some ranking. The newer event wins a tie."""
    scores, best = np.zeros(len(RANKINGS)), np.full((len(RANKINGS), count), -1)
    best_scores = np.full((len(RANKINGS), count), -1.0)
    for row in rows:
        if is_exact:
            product = 0
            for axis in range(len(own_vector)):
                product += int(own_vector[axis]) * int(vectors[row, axis])
            by_vector = product / VECTOR_LENGTH**2
        else:
            differing = 0
            for word in range(len(own_signs)):
                bits = own_signs[word] ^ signs[row, word]
                while bits:  # The compiler makes one instruction of this loop.
                    bits &= bits - np.uint64(1)
                    differing += 1
            # Two vectors differ in a share of their signs that is their angle over pi.
            by_vector = np.pi * (0.5 - differing / len(own_vector))
        product = 0
        for place in range(INDEXED_TERMS):
            product += int(own_weights[terms[row, place] % _TERM_SLOTS]) * int(weights[row, place])
        by_terms = product / FULL_WEIGHT**2
        gap = max(facts[row, _START] - end, start - facts[row, _END], 0)
        scores[0] = by_vector
        scores[1] = by_terms if product else -2
        scores[2] = (by_vector + by_terms) * DAY / (DAY + gap)
        scores[3] = by_vector + by_terms if facts[row, _TOPIC] == topic > 0 else -2

        for ranking in range(len(RANKINGS)):
            score, place = scores[ranking], count
            while place and (
                score > best_scores[ranking, place - 1]
                or (
                    score == best_scores[ranking, place - 1]
                    and facts[row, _NUMBER] > facts[best[ranking, place - 1], _NUMBER]
                )
            ):
                place -= 1
                if place + 1 < count:
                    best[ranking, place + 1] = best[ranking, place]
                    best_scores[ranking, place + 1] = best_scores[ranking, place]
            if place < count:
                best[ranking, place], best_scores[ranking, place] = row, score

    distinct, size = np.zeros(best.size, np.int64), 0
    for row in best.ravel():
        is_new = row >= 0
        for earlier in distinct[:size]:
            is_new &= row != earlier
        distinct[size] = row
        size += is_new
    return distinct[:size]
