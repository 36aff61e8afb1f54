"""The articles with the most similar vectors: exactly among the near pages, and by an index among the far."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from storyforest.events.page import Page, turns_of
from storyforest.profile import vectors_of
from storyforest.ragged import best_of, split
from storyforest.store.records import Brief

if TYPE_CHECKING:
    from usearch.index import Index

SHARD_SIZE = 131_072
_BULK = 20_000  # So many are added on all cores, in an order that varies.
_BLOCKS = 64


def exactly(pages: Sequence[Page], briefs: Sequence[Brief], count: int) -> list[list[Brief]]:
    """For each of a step's articles, among those that come before it."""
    pages = [page for page in pages if page.briefs]
    if not (pages and briefs):
        return [[] for _ in briefs]
    everyone = list(chain.from_iterable(page.briefs for page in pages))
    queries, turns = vectors_of([brief.profile for brief in briefs]).astype(np.float32), turns_of(briefs)
    products = np.full((len(briefs), -(-len(everyone) // _BLOCKS) * _BLOCKS), -np.inf, np.float32)
    start = 0
    for page in pages:
        columns = products[:, start : start + len(page.briefs)]
        np.matmul(queries, page.vectors.T, out=columns)
        if page.briefs[-1].member.number >= turns[0]:
            last = turns_of(page.briefs[-len(briefs) :])
            columns[:, -len(last) :][last >= turns[:, None]] = -np.inf
        start += len(page.briefs)
    # At least `count` reach the `count`-th best of the blocks' maxima, and few more do.
    maxima = products.reshape(len(briefs), -1, _BLOCKS).max(1)
    floors = np.maximum(np.sort(maxima)[:, -count, None], np.finfo(np.float32).min)
    owners, rows = np.divmod((products >= floors).ravel().nonzero()[0], products.shape[1])
    best = best_of(owners, products[owners, rows], count)
    return split([everyone[row] for row in rows[best].tolist()], owners[best], len(briefs))


class FarIndex:
    """USearch's HNSW graphs, over the signs of the vectors' components.

    Nothing is removed from a shard. The pages hold the shards, and so one goes with the last of its pages.
    """

    def __init__(self) -> None:
        self._open: Index | None = None

    def search(self, pages: Sequence[Page], briefs: Sequence[Brief], count: int) -> list[list[int]]:
        """For each article, some turns. They may be of articles that have since left the window."""
        found: list[list[int]] = [[] for _ in briefs]
        if pages and briefs:
            self._add([page for page in reversed(pages) if page.sharded < len(page.briefs)])
            signs = _signs(briefs)
            for shard in sorted({shard for page in pages for shard in page.shards}, key=len):
                keys = shard.search(signs, count, threads=1).keys
                for turns, row in zip(found, np.atleast_2d(keys)[:, : len(shard)].tolist(), strict=True):
                    turns += row
        return found

    def _add(self, pages: Sequence[Page]) -> None:
        from usearch.index import Index

        threads = 0 if sum(len(page.briefs) - page.sharded for page in pages) > _BULK else 1
        for page in pages:
            new = page.briefs[page.sharded :]
            signs, turns = _signs(new), turns_of(new)
            if self._open is None or len(self._open) >= SHARD_SIZE:
                self._open = Index(
                    ndim=8 * signs.shape[1],
                    metric="hamming",
                    dtype="b1",
                    connectivity=8,
                    expansion_add=24,
                    expansion_search=32,
                )
            is_new = ~np.atleast_1d(self._open.contains(turns))  # The page may have been read before.
            if is_new.any():
                self._open.add(turns[is_new], signs[is_new], threads=threads)
            page.shards.add(self._open)
            page.sharded = len(page.briefs)


def _signs(briefs: Sequence[Brief]) -> NDArray[np.uint8]:
    return np.packbits(vectors_of([brief.profile for brief in briefs]) > 0, axis=1)
