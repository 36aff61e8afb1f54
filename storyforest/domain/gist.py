"""What an article, an event or a story is about, in a form that is quick to compare.

A gist holds small whole numbers, whose sums and products are exact in any order. So a result depends
neither on the batch that it was computed in, nor on whether the gist has been through the store.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from struct import unpack
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from storyforest.domain.analysis import FACETS
from storyforest_models.lazy import lazy_imports

with lazy_imports():  # Every record holds a gist, and reading one takes no arithmetic.
    import numpy as np

    from storyforest.domain import ragged
    from storyforest.domain.ragged import best_of, borders_of, firsts_of, owners_of, sizes_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from storyforest.domain.ragged import Ints
    from storyforest_models.svm import Matrix

T = TypeVar("T")

# Each term has one weight in each channel. All channels but the last have unit length.
CHANNELS = ("text", "title", "lead", "names", "numbers", "rare_names")
TEXT, TITLE, LEAD, NAMES, NUMBERS, RARE_NAMES = range(len(CHANNELS))
FULL_WEIGHT = 255
VECTOR_LENGTH = 400
FACT_KINDS = ("main_place", "name_starts", *FACETS)
FACET_SHIFT = 29  # A fact is the hash of a value, with the number of its kind in the bits from here up.
CONFLICT = -0.5
_FILTER_BITS = 12


class Gist(Struct, array_like=True, frozen=True, gc=False):
    """The weighted terms, vector and facts of an article, or the mean of those of an event or a story.

    `linking.term_weights` makes an article's. The arrays are kept as bytes, which are small and quick to
    join.
    """

    terms: bytes  # Hashes, sorted, as little-endian uint32.
    weights: bytes  # For each term, a byte a channel.
    vector: bytes  # int8.
    facts: bytes  # Sorted, as the terms are.

    @property
    def size(self) -> int:
        """Its number of terms."""
        return len(self.terms) // 4

    @property
    def hashes(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.terms, "<u4")

    def channel(self, channel: int) -> bytes:
        """Each term's weight in one of CHANNELS."""
        return self.weights[channel :: len(CHANNELS)]

    def heaviest(self, count: int) -> dict[int, int]:
        """The `count` terms that weigh most in the text, from hash to weight."""
        # Without numpy, which the store would otherwise import to read a story.
        weights, hashes = self.channel(TEXT), unpack(f"<{self.size}I", self.terms)
        rows = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)[:count]
        return {hashes[row]: weights[row] for row in rows if weights[row]}

    def compare(self, others: Sequence[Gist]) -> Likeness:
        return compare([self], others, np.zeros(len(others), np.int64))


@dataclass(frozen=True, slots=True)
class Likeness:
    """How alike some pairs of gists are.

    Each array has a row a pair; all but `vector`, a column a channel.
    """

    cosine: Matrix
    mine_found: Matrix  # How much of the channel's weight is on terms that the other has, anywhere.
    theirs_found: Matrix
    vector: Matrix

    def __getitem__(self, rows: Any) -> Likeness:
        return Likeness(self.cosine[rows], self.mine_found[rows], self.theirs_found[rows], self.vector[rows])

    @property
    def overall(self) -> Matrix:
        """One rough figure, for ranking."""
        return (self.cosine[:, TEXT] + self.vector) / 2


def make_gists(terms: Ints, weights: Matrix, vectors: NDArray[Any], facts: Ints, limit: int) -> list[Gist]:
    """Build a gist for each vector: sum the weights of equal terms, keep the `limit` heaviest, normalise.

    Each term and fact is a 64-bit number, with the row of its gist in the high half and its hash in the low.
    The facts are sorted and distinct.
    """
    count = len(vectors)
    order = terms.argsort(kind="stable")
    firsts = firsts_of(terms[order])
    terms, weights = terms[order[firsts]], _sums(weights.take(order, 0), firsts)
    if len(terms) > limit and np.bincount(terms >> 32).max() > limit:
        kept = np.sort(best_of(terms >> 32, weights[:, TEXT], limit))
        terms, weights = terms[kept], weights.take(kept, 0)
    owners = terms >> 32
    lengths = np.ones((count, len(CHANNELS)))
    firsts = firsts_of(owners)
    lengths[owners[firsts]] = np.sqrt(_sums(weights**2, firsts)) + 1e-9
    lengths[:, RARE_NAMES] = 1
    rounded = np.minimum(weights * (FULL_WEIGHT / lengths).take(owners, 0) + 0.5, FULL_WEIGHT).astype(
        np.uint8
    )
    scaled = vectors * (VECTOR_LENGTH / (np.sqrt((vectors**2).sum(1, keepdims=True)) + 1e-9))
    hashes, values = (terms & ragged.LOW_HALF).astype("<u4"), (facts & ragged.LOW_HALF).astype("<u4")
    return [
        Gist(hashes[a:b].tobytes(), rounded[a:b].tobytes(), vector.tobytes(), values[c:d].tobytes())
        for vector, (a, b), (c, d) in zip(
            scaled.round().clip(-127, 127).astype(np.int8),
            pairwise(borders_of(owners, count).tolist()),
            pairwise(borders_of(facts >> 32, count).tolist()),
            strict=True,
        )
    ]


def compare(mine: Sequence[Gist], others: Sequence[Gist], owners: Ints) -> Likeness:
    """The likeness of `others[i]` to `mine[owners[i]]`, for each i."""
    pairs, my_rows, their_rows = _shared([it.terms for it in mine], [it.terms for it in others], owners)
    own = _weights_of(mine).take(my_rows, 0).T.astype(np.float32, "C")
    theirs = _weights_of(others).take(their_rows, 0).T.astype(np.float32, "C")
    firsts = firsts_of(pairs)
    sums = np.zeros((3, len(CHANNELS), len(others)))
    sums[..., pairs[firsts]] = [
        np.add.reduceat(products, firsts, 1) for products in (own * theirs, own * own, theirs * theirs)
    ]
    cosine, mine_found, theirs_found = sums.transpose(0, 2, 1) / FULL_WEIGHT**2
    products = np.einsum("ij,ij->i", vectors_of(mine).take(owners, 0), vectors_of(others), dtype=np.int32)
    return Likeness(cosine, mine_found, theirs_found, products / VECTOR_LENGTH**2)


def agreement(mine: Sequence[Gist], others: Sequence[Gist], owners: Ints) -> Matrix:
    """For each pair and facet: the share of values in common; CONFLICT for none; 0 if one has none."""

    def counts(facts: Ints, lists: int) -> Ints:
        cells = (facts >> 32) * len(FACT_KINDS) + ((facts & ragged.LOW_HALF) >> FACET_SHIFT)
        return np.bincount(cells, minlength=lists * len(FACT_KINDS)).reshape(lists, len(FACT_KINDS))

    own, theirs = [it.facts for it in mine], [it.facts for it in others]
    their_facts = _owned(theirs, np.arange(len(others)))
    common = counts(their_facts[_shared(own, theirs, owners)[2]], len(others))
    fewest = np.minimum(
        counts(_owned(own, np.arange(len(mine))), len(mine))[owners], counts(their_facts, len(others))
    )
    return np.where(common, common / np.maximum(fewest, 1), CONFLICT * (fewest > 0))


def vectors_of(gists: Sequence[Gist]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join([it.vector for it in gists]), np.int8).reshape(len(gists), -1)


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count` items, evenly spaced, with the first and the last."""
    if len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]


def _weights_of(gists: Sequence[Gist]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join([it.weights for it in gists]), np.uint8).reshape(-1, len(CHANNELS))


def _owned(lists: list[bytes], owners: Ints) -> Ints:
    return np.asarray((owners << 32).repeat(sizes_of(lists) // 4) | np.frombuffer(b"".join(lists), "<u4"))


def _sums(rows: Matrix, firsts: Ints) -> Matrix:
    return np.add.reduceat(rows.T.copy(), firsts, 1).T.copy()


def _shared(mine: list[bytes], others: list[bytes], owners: Ints) -> tuple[Ints, Ints, Ints]:
    """For each hash that a pair has in common: the pair, and where it is among mine and the others'."""
    own, theirs = _owned(mine, np.arange(len(mine))), _owned(others, owners)
    # A filter of the hashes' first bits spares most of them the binary search.
    may_hold = np.zeros(len(mine) << _FILTER_BITS, bool)
    may_hold[own >> 32 - _FILTER_BITS] = True
    their_rows = may_hold.take(theirs >> 32 - _FILTER_BITS).nonzero()[0]
    sought = theirs.take(their_rows)
    my_rows = own.searchsorted(sought)
    is_shared = own.take(my_rows, mode="clip") == sought
    their_rows = their_rows[is_shared]
    return owners_of(sizes_of(others) // 4).take(their_rows), my_rows[is_shared], their_rows
