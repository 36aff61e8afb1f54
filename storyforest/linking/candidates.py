"""The index of recent events, which proposes the few that a group is compared with."""

from collections.abc import Collection
from typing import Any

import numpy as np

from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY, age, event_id
from storyforest.linking.event_search import END, NUMBER, START, TOPIC, Rows, search
from storyforest.linking.sketch import Sketch
from storyforest.linking.term_lists import TermLists
from storyforest.linking.window import REACH_DAYS
from storyforest.topics.tracker import Topics

SEARCHED_EVENTS = 32_768  # A cap on work: the nearest in time.
MOST_INDEXED = SEARCHED_EVENTS * 9 // 8  # A search runs over the others' rows too.
_TIME_BITS = 40
_MOST_UNLISTED = 512  # The changes after which the term lists are made again.


class EventIndex:
    """The sketches of recent events, searched in memory. `Events` fills it, and the linker calls `propose`.

    A search depends on the rows' contents and never on their order, so a new process finds the same.
    """

    def __init__(self, within_language: bool) -> None:
        self._within_language = within_language
        self._row_of: dict[int, int] = {}
        self._topics = Topics([])
        self._rows = Rows.empty(0, 0)
        self._lists = TermLists.none()
        self._unlisted = 0

    def __len__(self) -> int:
        return len(self._row_of)

    def __contains__(self, event: str) -> bool:
        return age(event) in self._row_of

    def put(self, event: str, sketch: Sketch) -> None:
        row = self._row_of.setdefault(number := age(event), len(self._row_of))
        if row == len(self._rows.facts):
            self._grow(sketch)
        rows = self._rows
        rows.vectors[row], rows.signs[row] = sketch.vector, sketch.signs
        rows.terms[row], rows.weighted_slots[row] = sketch.terms, sketch.weighted_slots
        rows.facts[row] = number, sketch.start, sketch.end, self._topic_of(sketch), sketch.language
        rows.is_searched[row] = True
        self._unlist(row)

    def remove(self, event: str) -> None:
        if (row := self._row_of.pop(age(event), None)) is None:
            return
        if row != (last := len(self)):
            for column in self._rows:
                column[row] = column[last]
            self._row_of[int(self._rows.facts[row, NUMBER])] = row
            self._unlist(row)
        self._rows.is_searched[last] = False

    def focus(self, day: int, topics: Topics) -> None:
        """From now on, search the events that start or end within reach of this day."""
        if topics != self._topics:
            self._topics = topics
            self._rows.facts[: len(self), TOPIC] = list(
                map(topics.number_of, self._rows.terms[: len(self)].tolist())
            )
        self._rows.is_searched[: len(self)] = self.distances(day) <= REACH_DAYS
        self._rows.is_searched[self._past_the_cap(day)] = False

    def distances(self, day: int) -> Ints:
        """For each event, the days from this day to its start or its end, whichever is nearer."""
        starts, ends = (self._rows.facts[: len(self), column] // DAY for column in (START, END))
        return np.asarray(np.minimum(np.abs(starts - day), np.abs(ends - day)))

    def shrink(self, day: int) -> None:
        """Keep only as many events as are searched."""
        for number in self._rows.facts[self._past_the_cap(day), NUMBER].tolist():
            self.remove(event_id(number))

    def propose(self, sketch: Sketch, excluded: Collection[str] = ()) -> dict[str, bool]:
        """The best few events in each ranking, the oldest first, and whether they share the topic."""
        if not self._row_of:
            return {}
        if self._unlisted > _MOST_UNLISTED:
            self._lists, self._unlisted = TermLists.of(self._rows.weighted_slots[: len(self)]), 0
            self._rows.is_listed[:] = True
        skipped = np.array([self._row_of[age(event)] for event in excluded if event in self], np.int64)
        topic = self._topic_of(sketch)
        found = search(self._rows, self._lists, skipped, sketch, topic, self._within_language)
        return {event_id(number): its_topic == topic > 0 for number, its_topic in sorted(found.tolist())}

    def _topic_of(self, sketch: Sketch) -> int:
        return self._topics.number_of(sketch.terms.tolist())

    def _unlist(self, row: int) -> None:
        self._rows.is_listed[row] = False
        self._unlisted += 1

    def _past_the_cap(self, day: int) -> Ints:
        """The rows of all but the SEARCHED_EVENTS nearest.

        Of those equally many days away, the last reported stay, and then the newest.
        """
        if len(self) <= SEARCHED_EVENTS:
            return np.zeros(0, np.int64)
        facts = self._rows.facts[: len(self)]
        remoteness = (self.distances(day) << _TIME_BITS) - facts[:, END]
        # Only those from the last place on are sorted.
        (rest,) = (remoteness >= np.partition(remoteness, SEARCHED_EVENTS)[SEARCHED_EVENTS]).nonzero()
        order = np.lexsort((-facts[rest, NUMBER], remoteness[rest]))
        return np.asarray(rest[order[SEARCHED_EVENTS - len(self) :]])

    def _grow(self, sketch: Sketch) -> None:
        """By a small share, because a search also runs over the rows that are not yet in use."""
        size = len(self._rows.facts)
        grown = Rows.empty(size + size // 16 + 64, len(sketch.vector))
        columns: list[Any] = [*zip(grown, self._rows, strict=True)] if size else []
        for new, old in columns:
            new[:size] = old
        self._rows = grown
