"""The index of recent events, which proposes the few that a group is compared with."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY, age, event_id
from storyforest.linking.jit import compiled
from storyforest.linking.sketch import INDEXED_TERMS, TERM_SLOTS, Sketch
from storyforest.linking.window import REACH_DAYS
from storyforest.topics.tracker import Topics

# Caps on the work of one search.
SEARCHED_EVENTS = 32_768  # The nearest in time.
SHORTLIST = 10  # For each ranking, by the signs of the vectors alone.
CANDIDATES = 3  # For each ranking, from the shortlists.

RANKINGS = ("vector", "terms", "recency", "topic")
# The columns of `_Rows.facts`.
_NUMBER, _START, _END, _TOPIC, _LANGUAGE = range(5)


class _Rows(NamedTuple):
    """The index's arrays, a row an event."""

    facts: Ints
    is_searched: NDArray[np.bool_]
    vectors: NDArray[np.int8]
    signs: NDArray[np.uint64]
    terms: NDArray[np.uint32]
    weighted_slots: NDArray[np.uint32]


class EventIndex:
    """The sketches of recent events, searched in memory. `Events` fills it, and the linker calls `propose`.

    A search depends on the rows' contents and never on their order, so a new process finds the same.
    """

    def __init__(self, within_language: bool) -> None:
        self._within_language = within_language
        self._row_of: dict[int, int] = {}
        self._topics = Topics([])
        self._rows = _empty_rows(0, 0)
        self._query_weights = np.zeros(TERM_SLOTS, np.uint8)

    def __len__(self) -> int:
        return len(self._row_of)

    def __contains__(self, event: str) -> bool:
        return age(event) in self._row_of

    def put(self, event: str, sketch: Sketch) -> None:
        row = self._row_of.setdefault(age(event), len(self._row_of))
        if row == len(self._rows.facts):
            self._grow(sketch)
        rows = self._rows
        rows.vectors[row], rows.signs[row] = sketch.vector, sketch.signs
        rows.terms[row], rows.weighted_slots[row] = sketch.terms, sketch.weighted_slots
        rows.facts[row] = age(event), sketch.start, sketch.end, self._topic_of(sketch), sketch.language
        rows.is_searched[row] = True

    def remove(self, event: str) -> None:
        if (row := self._row_of.pop(age(event), None)) is not None and row != (last := len(self._row_of)):
            for column in self._rows:
                column[row] = column[last]
            self._row_of[int(self._rows.facts[row, _NUMBER])] = row

    def focus(self, day: int, topics: Topics) -> None:
        """From now on, search the events that start or end within reach of this day."""
        if topics != self._topics:
            self._topics = topics
            self._rows.facts[: len(self), _TOPIC] = list(
                map(topics.number_of, self._rows.terms[: len(self)].tolist())
            )
        self._rows.is_searched[: len(self)] = self.distances(day) <= REACH_DAYS
        if len(self) > SEARCHED_EVENTS:
            self._rows.is_searched[self._nearest_first(day)[SEARCHED_EVENTS:]] = False

    def distances(self, day: int) -> Ints:
        """For each event, the days from this day to its start or its end, whichever is nearer."""
        starts, ends = (
            self._rows.facts[: len(self), _START] // DAY,
            self._rows.facts[: len(self), _END] // DAY,
        )
        return np.asarray(np.minimum(np.abs(starts - day), np.abs(ends - day)))

    def shrink(self, day: int) -> None:
        """Keep only as many events as are searched."""
        for number in self._rows.facts[self._nearest_first(day)[SEARCHED_EVENTS:], _NUMBER].tolist():
            self.remove(event_id(number))

    def propose(self, sketch: Sketch, excluded: Collection[str] = ()) -> dict[str, bool]:
        """The best few events in each of the RANKINGS, the oldest first, and whether they share the topic."""
        skipped = np.array([self._row_of[age(event)] for event in excluded if event in self], np.int64)
        topic = self._topic_of(sketch)
        found = _search(
            self._rows, len(self), skipped, sketch, topic, self._within_language, self._query_weights
        )
        return {event_id(number): its_topic == topic > 0 for number, its_topic in sorted(found.tolist())}

    def _topic_of(self, sketch: Sketch) -> int:
        return self._topics.number_of(sketch.terms.tolist())

    def _nearest_first(self, day: int) -> Ints:
        return np.asarray(np.lexsort((-self._rows.facts[: len(self), _NUMBER], self.distances(day))))

    def _grow(self, sketch: Sketch) -> None:
        size = len(self._rows.facts)
        more = _empty_rows(size + 64, len(sketch.vector))
        columns: list[Any] = [*zip(self._rows, more, strict=True)]
        self._rows = _Rows(*map(np.concatenate, columns)) if size else more


def _empty_rows(count: int, components: int) -> _Rows:
    return _Rows(
        np.zeros((count, 5), np.int64),
        np.zeros(count, bool),
        np.zeros((count, components), np.int8),
        np.zeros((count, (components + 63) // 64), np.uint64),
        np.zeros((count, INDEXED_TERMS), np.uint32),
        np.zeros((count, INDEXED_TERMS), np.uint32),
    )


@compiled
def _search(
    table: _Rows,
    size: int,
    skipped: Ints,
    sketch: Sketch,
    topic: int,
    within_language: bool,
    own_weights: NDArray[np.uint8],
) -> Ints:
    """The number and the topic of each event that is proposed. `own_weights` is zeros, before and after."""
    rows, count = np.empty(size, np.int64), 0
    for row in range(size):
        is_wanted = table.is_searched[row] & (
            not within_language or table.facts[row, _LANGUAGE] == sketch.language
        )
        for other in range(len(skipped)):
            is_wanted &= row != skipped[other]
        rows[count] = row
        count += is_wanted
    rows = rows[:count]

    for weighted_slot in sketch.weighted_slots:
        own_weights[weighted_slot >> 8] = weighted_slot & 0xFF
    for count, is_exact in ((SHORTLIST, False), (CANDIDATES, True)):
        if len(rows) > count:
            rows = _best_rows(table, rows, sketch, topic, own_weights, count, is_exact)
    for weighted_slot in sketch.weighted_slots:
        own_weights[weighted_slot >> 8] = 0

    found = np.empty((len(rows), 2), np.int64)
    for at, kept in enumerate(rows):
        found[at, 0], found[at, 1] = table.facts[kept, _NUMBER], table.facts[kept, _TOPIC]
    return found


@compiled
def _best_rows(
    table: _Rows,
    rows: Ints,
    sketch: Sketch,
    topic: int,
    own_weights: NDArray[np.uint8],
    count: int,
    is_exact: bool,
) -> Ints:
    """Those of the rows that are among the best `count` in some ranking. The newer event wins a tie."""
    facts, _, vectors, signs, _, weighted_slots = table
    own_vector, own_signs, _, _, start, end, _ = sketch
    best, best_scores = np.full((len(RANKINGS), count), -1), np.full((len(RANKINGS), count), -1.0)
    last, angle_a_sign = count - 1, np.pi / len(own_vector)
    for at in range(len(rows)):
        row = np.uint64(rows[at])  # Unsigned, it is never checked for counting from the end.
        if is_exact:
            product = 0
            for axis in range(len(own_vector)):
                product += int(own_vector[axis]) * int(vectors[row, axis])
            by_vector = product / VECTOR_LENGTH**2
        else:
            differing = 0
            for word in range(len(own_signs)):
                differing += _ones_in(own_signs[word] ^ signs[row, word])
            # Two vectors differ in a share of their signs that is their angle over pi.
            by_vector = np.pi / 2 - angle_a_sign * differing
        product = 0
        for place in range(INDEXED_TERMS):
            weighted_slot = weighted_slots[row, place]
            product += int(own_weights[weighted_slot >> 8]) * int(weighted_slot & 0xFF)
        by_terms = product * (1 / FULL_WEIGHT**2)
        gap = max(facts[row, _START] - end, start - facts[row, _END], 0)
        scores = (
            by_vector,
            by_terms if product else -2.0,
            (by_vector + by_terms) * DAY / (DAY + gap),
            by_vector + by_terms if (facts[row, _TOPIC] == topic) & (topic > 0) else -2.0,
        )
        # Nearly every row stops here. One test of all four is quicker than four tests.
        if not (
            (scores[0] >= best_scores[0, last])
            | (scores[1] >= best_scores[1, last])
            | (scores[2] >= best_scores[2, last])
            | (scores[3] >= best_scores[3, last])
        ):
            continue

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
                best[ranking, place], best_scores[ranking, place] = rows[at], score

    distinct, size = np.zeros(best.size, np.int64), 0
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
