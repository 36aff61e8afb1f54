"""The index of recent events, turned round: for each slot of a term, the rows that have it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.linking.sketch import TERM_SLOTS
from storyforest_models.jit import compiled

WeightedSlots = NDArray[np.uint32]  # As in a `Sketch`.


class TermLists(NamedTuple):
    borders: NDArray[np.int32]  # Where each slot's list starts, and where the last ends.
    entries: NDArray[np.uint32]  # A row's number, and in the lowest byte its weight.

    @classmethod
    def of(cls, rows: WeightedSlots) -> "TermLists":
        return cls(*_listed(rows))

    @classmethod
    def none(cls) -> "TermLists":
        """As `of` no rows, with no compiled code to load."""
        return cls(np.zeros(TERM_SLOTS + 1, np.int32), np.zeros(0, np.uint32))


@compiled
def term_products(
    own: WeightedSlots, rows: WeightedSlots, is_listed: NDArray[np.bool_], lists: TermLists
) -> NDArray[np.int32]:
    """The product of one sketch's term weights with each row's.

    The lists are made only now and then. A row that has changed since is not `is_listed`, and is read itself.
    """
    products, weights = np.zeros(len(rows), np.int32), np.zeros(TERM_SLOTS, np.uint8)
    for weighted_slot in own:
        slot, weight = weighted_slot >> 8, weighted_slot & 0xFF
        if weight and not weights[slot]:  # Of two terms in one slot, the heavier counts.
            weights[slot] = weight
            for entry in lists.entries[lists.borders[slot] : lists.borders[slot + 1]]:
                products[entry >> 8] += int(weight) * int(entry & 0xFF)
    for row in range(len(rows)):
        if not is_listed[row]:
            products[row] = 0
            for weighted_slot in rows[row]:
                products[row] += int(weights[weighted_slot >> 8]) * int(weighted_slot & 0xFF)
    return products


@compiled
def _listed(rows: WeightedSlots) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """A counting sort. Each border starts at its list's end, and moves back as the list is filled."""
    borders = np.zeros(TERM_SLOTS + 1, np.int32)
    for row in range(len(rows)):
        for weighted_slot in rows[row]:
            borders[weighted_slot >> 8] += weighted_slot & 0xFF > 0
    for slot in range(TERM_SLOTS):
        borders[slot + 1] += borders[slot]
    entries = np.zeros(borders[TERM_SLOTS], np.uint32)
    for row in range(len(rows)):
        for weighted_slot in rows[row]:
            if weighted_slot & 0xFF:
                borders[weighted_slot >> 8] -= 1
                entries[borders[weighted_slot >> 8]] = row << 8 | weighted_slot & 0xFF
    return borders, entries
