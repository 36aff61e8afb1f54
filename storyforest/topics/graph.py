"""The keyword co-occurrence graph and its communities (Liu et al., CIKM 2017, with Louvain)."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, islice

import community
import networkx

KEYWORDS_AN_ARTICLE = 8
MIN_ARTICLES_TOGETHER = 2
MIN_CONDITIONAL_PROBABILITY = 0.15
MAX_EDGES = 4000  # Bounds the cost of a run of Louvain.


def graph_keywords(keywords: Iterable[str]) -> list[str]:
    return list(islice(keywords, KEYWORDS_AN_ARTICLE))


class KeywordCounts:
    """How many articles hold each keyword and each pair, counted as the articles arrive."""

    def __init__(self) -> None:
        self.articles = 0
        self.singles: Counter[str] = Counter()
        self.pairs: Counter[tuple[str, str]] = Counter()
        self.labels: dict[str, str] = {}

    def add(self, keywords: dict[str, str]) -> None:
        terms = sorted(graph_keywords(keywords))
        self.articles += 1
        self.singles.update(terms)
        self.pairs.update(combinations(terms, 2))
        self.labels.update((term, keywords[term]) for term in terms)

    def include(self, other: "KeywordCounts") -> None:
        self.articles += other.articles
        self.singles.update(other.singles)
        self.pairs.update(other.pairs)
        self.labels.update(other.labels)

    def communities(self) -> list[dict[str, str]]:
        """Each community's terms and their labels, the commonest first."""
        singles = self.singles
        edges = (
            (together, first, second)
            for (first, second), together in self.pairs.items()
            if together >= MIN_ARTICLES_TOGETHER
            and together >= MIN_CONDITIONAL_PROBABILITY * max(singles[first], singles[second])
        )
        # Louvain's result depends on the order of its input, and `nlargest` sorts it.
        graph = networkx.Graph()
        graph.add_weighted_edges_from((a, b, together) for together, a, b in heapq.nlargest(MAX_EDGES, edges))
        number_of = _louvain(graph)
        found: defaultdict[object, dict[str, str]] = defaultdict(dict)
        for term in sorted(graph, key=lambda term: (-singles[term], term)):
            found[number_of[term]][term] = self.labels[term]
        return list(found.values())


def _louvain(graph: networkx.Graph) -> dict[str, object]:
    return dict(community.best_partition(graph, random_state=0))
