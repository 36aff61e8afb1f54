"""The keyword co-occurrence graph and its communities (Liu et al., CIKM 2017, with Louvain)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.ragged import LOW_HALF, Tally

KEYWORDS_AN_ARTICLE = 8
MIN_ARTICLES_TOGETHER = 2
MIN_CONDITIONAL_PROBABILITY = 0.15
MAX_EDGES = 2500  # Bounds the cost of a run of Louvain.


@dataclass(frozen=True)
class KeywordCounts:
    """How many articles hold each keyword and each pair. A page of articles is counted once."""

    articles: int
    singles: Tally
    pairs: Tally

    @classmethod
    def of(cls, keys: NDArray[np.uint32]) -> "KeywordCounts":
        """A row of hashes for each article, the heaviest first, and 0 for none."""
        ordered = np.sort(keys[:, :KEYWORDS_AN_ARTICLE]).astype(np.uint64)
        first, second = (ordered[:, columns] for columns in np.triu_indices(ordered.shape[1], 1))
        return cls(len(keys), _counted(ordered[ordered != 0]), _counted((first << 32 | second)[first != 0]))

    @classmethod
    def total(cls, parts: Sequence["KeywordCounts"]) -> "KeywordCounts":
        singles, pairs = (
            Tally.of(np.concatenate([it.keys for it in some]), np.concatenate([it.totals for it in some]))
            for some in ([part.singles for part in parts], [part.pairs for part in parts])
        )
        return cls(sum(part.articles for part in parts), singles, pairs)

    def communities(self) -> list[list[int]]:
        """Each community's keywords, the commonest first."""
        is_repeated = self.pairs.totals >= MIN_ARTICLES_TOGETHER
        pairs, together = self.pairs.keys[is_repeated], self.pairs.totals[is_repeated]
        ends = np.column_stack([pairs >> 32, pairs & LOW_HALF])
        (edges,) = (together >= MIN_CONDITIONAL_PROBABILITY * self.singles[ends].max(1)).nonzero()
        # Louvain's result depends on the order of its input, and this order depends on the counts alone.
        edges = edges[(-together[edges]).argsort(kind="stable")[:MAX_EDGES]]
        import community  # With networkx it is slow to import, and a command that only reads needs neither.
        import networkx

        graph = networkx.Graph()
        graph.add_weighted_edges_from(zip(*ends[edges].T.tolist(), together[edges].tolist(), strict=True))
        number_of = community.best_partition(graph, random_state=0)
        keys = np.unique(ends[edges])
        found: defaultdict[object, list[int]] = defaultdict(list)
        for key in keys[(-self.singles[keys]).argsort(kind="stable")].tolist():
            found[number_of[key]].append(key)
        return list(found.values())


def _counted(keys: NDArray[Any]) -> Tally:
    distinct, counts = np.unique(keys, return_counts=True)
    return Tally(distinct, counts.astype(np.int32))
