"""How the training data tagged a unit in each of its contexts: a prior that the taggers learn to correct."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TAGS_KEPT = 3
FOLDS = 10
# A context that was never a trigger is worth remembering once it has been seen this often.
MIN_COUNT = 3


@dataclass(frozen=True)
class Lexicon:
    """A row for each context that is common or was ever in a trigger, and row 0, so it is never empty."""

    contexts: NDArray[np.uint32]  # Sorted hashes, so the model carries no text.
    tags: NDArray[np.int16]  # Its commonest tags other than "outside".
    shares: NDArray[np.float16]  # Of its occurrences, the share that had each of those tags.
    counts: NDArray[np.float16]  # The logarithm of one more than its occurrences.

    @classmethod
    def count(cls, contexts: Sequence[NDArray[np.uint32]], tags: Sequence[NDArray[np.int64]]) -> "Lexicon":
        """Both sequences have an array a passage."""
        seen = np.concatenate([np.zeros(1, np.uint32), *(rows.ravel() for rows in contexts)])
        repeated = (row.repeat(rows.shape[1]) for rows, row in zip(contexts, tags, strict=True))
        tagged = np.concatenate([np.zeros(1, np.int64), *repeated])
        pairs, hits = np.unique(
            np.stack([seen, tagged])[:, (tagged > 0) & (seen > 0)], axis=1, return_counts=True
        )
        order = np.lexsort((-hits, pairs[0]))
        (pair_contexts, pair_tags), hits = pairs[:, order], hits[order]
        every, counts = np.unique(seen, return_counts=True)
        known = np.union1d(pair_contexts, every[(counts >= MIN_COUNT) | (every == 0)]).astype(np.uint32)
        counts = counts[every.searchsorted(known)] * (known > 0)
        ranks = np.arange(len(hits)) - pair_contexts.searchsorted(pair_contexts)
        kept = ranks < TAGS_KEPT
        rows = known.searchsorted(pair_contexts[kept])
        best, shares = (
            np.zeros((len(known), TAGS_KEPT), np.int16),
            np.zeros((len(known), TAGS_KEPT), np.float16),
        )
        best[rows, ranks[kept]] = pair_tags[kept]
        shares[rows, ranks[kept]] = hits[kept] / (counts[rows] + 0.5)
        return cls(known, best, shares, np.log1p(counts).astype(np.float16))

    def recall(self, contexts: NDArray[np.uint32]) -> NDArray[np.float32]:
        """[unit, context, evidence]: TAGS_KEPT tags, then their shares, then the count."""
        rows = self.contexts.searchsorted(contexts) % len(self.contexts)
        known = np.nonzero(self.contexts[rows] == contexts)
        rows = rows[known]
        evidence = np.zeros((*contexts.shape, 2 * TAGS_KEPT + 1), np.float32)
        evidence[known] = np.hstack([self.tags[rows], self.shares[rows], self.counts[rows, None]])
        return evidence
