"""Many short lists held as one flat array, so that arithmetic over all of them takes no Python loop.

An element's owner is the number of the list that it is in.
"""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Ints = NDArray[np.int64]

LOW_HALF = 0xFFFFFFFF


def sizes_of(lists: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, lists), np.int64, len(lists))


def owners_of(sizes: Ints) -> Ints:
    """For lists of these sizes, the owner of each element: [2, 1] gives [0, 0, 1]."""
    return np.arange(len(sizes)).repeat(sizes)


def borders_of(owners: Ints, lists: int) -> Ints:
    """Where each list starts, and where the last ends. The owners are sorted."""
    return owners.searchsorted(np.arange(lists + 1))


def split(items: list[T], owners: Ints, lists: int) -> list[list[T]]:
    """Cut the flat items back into their lists."""
    return [items[start:end] for start, end in pairwise(borders_of(owners, lists).tolist())]


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers of several ranges, one after another."""
    return np.asarray((starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum()))


def firsts_of(keys: NDArray[Any]) -> Ints:
    """Where each run of equal keys starts."""
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return is_first.nonzero()[0]


def best_of(owners: Ints, scores: NDArray[Any], count: int) -> Ints:
    """The elements with each owner's highest scores, by owner and then the best first. Ties keep order."""
    # A float that is not negative sorts as its bits do, and one key sorts several times faster than two.
    bits = (scores - min(scores.min(initial=0), 0)).astype(np.float32).view(np.int32)
    order = ((owners << 32) - bits).argsort(kind="stable")
    ordered = owners[order]
    is_kept = np.ones(len(order), bool)
    np.not_equal(ordered[count:], ordered[:-count], out=is_kept[count:])
    return np.asarray(order[is_kept])


@dataclass(frozen=True)
class Tally:
    """Distinct keys, sorted, with the sum of each one's amounts."""

    keys: NDArray[Any]
    totals: NDArray[Any]

    @classmethod
    def of(cls, keys: NDArray[Any], amounts: NDArray[Any]) -> "Tally":
        """Sum the amounts of equal keys. They must be whole numbers, so that the order does not matter."""
        order = keys.argsort()
        keys = keys[order]
        firsts = firsts_of(keys)
        return cls(keys[firsts], np.add.reduceat(amounts[order], firsts))

    def __getitem__(self, keys: NDArray[Any]) -> NDArray[Any]:
        """0 for a key that it lacks."""
        if not len(self.keys):
            return np.zeros(keys.shape, self.totals.dtype)
        rows = self.keys.searchsorted(keys) % len(self.keys)
        return np.asarray(self.totals[rows] * (self.keys[rows] == keys))
