"""When a growing group is looked at again, and how its parts are rejoined. Events and stories share both."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")

# A cap on work: a group is compared with its neighbours about so many times while it doubles.
COMPARISONS_A_DOUBLING = 8
SMALLEST_SPLIT = 4


def is_due(size: int) -> bool:
    """Whether a group that has just grown from `size` is to be compared with its neighbours again."""
    return (size + 1) % max(_power_of_two(size) // COMPARISONS_A_DOUBLING, 1) == 0


def has_doubled(before: int, now: int) -> bool:
    """Whether a group's size has passed a power of two. If so, the group is checked for a split."""
    return now >= max(2 * _power_of_two(before), SMALLEST_SPLIT)


def rejoined(
    parts: Sequence[T],
    size: Callable[[T], int],
    score: Callable[[T, list[T]], list[float]],
    join: Callable[[T, T], T],
    threshold: float,
) -> list[T]:
    """Join each part, the smallest first, to its best sibling. Returns those that stay apart."""
    waiting, apart = list(parts), []
    while len(waiting) > 1:
        smallest, *waiting = sorted(waiting, key=size)
        scores = score(smallest, waiting)
        if scores[best := int(np.argmax(scores))] >= threshold:
            waiting[best] = join(waiting[best], smallest)
        else:
            apart.append(smallest)
    return apart + waiting


def _power_of_two(size: int) -> int:
    """The greatest that is not above the size."""
    return 1 << size.bit_length() - 1
