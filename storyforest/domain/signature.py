"""The running sums that stand for a group of articles."""

from storyforest.domain.record import Record


class Signature(Record):
    """Sums over a group's articles, reprints left out. `linking.signatures` makes and adds them.

    All are whole numbers, so a sum is exact and survives the store unchanged. Arrays are kept as bytes.
    """

    size: int  # Articles.
    start: int
    end: int
    time_sum: int
    term_count: int  # Of all its articles together.
    vector: bytes  # int32.
    terms: bytes  # Their hashes, sorted, as uint32.
    weights: bytes  # For each term, an int32 for each of `gist.CHANNELS`.
    traits: bytes  # Sorted int64: the number of a kind of trait in the high half, and a value in the low.
    counts: bytes  # For each trait, the articles that have it, as int32.
