"""The graph that two texts share (Liu et al., "Matching Article Pairs with Graphical Decomposition and
Convolutions", ACL 2019). Nothing in it depends on which text comes first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

KEYWORDS = 10  # Of each text, and as many again of the words that both have.
MAX_CONCEPT = 6  # Keywords, before any is shared with another concept.
OVERLAP = 0.75  # A keyword also joins a community that pulls it this much as hard as its own.
MIN_LIKENESS = 0.1  # Below it for every concept, a sentence goes to the spare one.
LEAD_SENTENCES = 3  # With the headline.
BM25_K, BM25_B = 1.2, 0.75

# The first vertices are no concepts, and have no edges: they are the paper's global features.
VIEWS = ("headline", "lead", "whole")
SIMILARITIES = ("tf_idf", "tf", "bm25", "jaccard", "ochiai")
VERTEX_FEATURES = len(SIMILARITIES) + 28
WORD_FEATURES = 12


@dataclass(frozen=True)
class Text:
    """Words in reading order, as hashes. Sentence 0 is the headline, and no sentence is empty."""

    words: NDArray[np.uint32]
    sentences: Rows  # Of each word.
    rarity: Floats
    is_name: Mask
    is_number: Mask
    is_date: Mask  # A weekday or a month.
    grams: NDArray[np.uint32]  # Pairs of words; in Chinese, characters and their pairs.
    gram_words: Rows  # The word at which each starts.

    @property
    def length(self) -> int:
        return int(self.sentences[-1]) + 1

    @cached_property
    def salience(self) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
        """Its distinct terms, and how much each stands out."""
        terms, first, rows = np.unique(self.words, return_index=True, return_inverse=True)
        place = self.sentences[first]
        weight = 1 + np.log(np.bincount(rows)) + 0.5 * (place == 0) + 0.5 * (place < LEAD_SENTENCES)
        return terms, weight * self.rarity[first] * np.where(self.is_name[first], 1.25, 1)


@dataclass(frozen=True)
class Graph:
    """The words and sentences of one text are followed by those of the other."""

    words: NDArray[np.uint32]
    word_features: NDArray[np.float16]
    sentences: NDArray[np.int16]  # Of each word.
    holds: Mask  # [text, vertex, sentence]
    features: Floats  # [vertex, feature]
    edges: Floats  # Between the concepts, which follow the views.
    keywords: list[NDArray[np.uint32]]  # Of each concept. The spare one has none.


def build_graph(one: Text, other: Text) -> Graph:
    def both(field: str) -> NDArray[Any]:
        return np.concatenate([getattr(one, field), getattr(other, field)])

    sentences = np.concatenate([one.sentences, other.sentences + one.length])
    places = np.concatenate([np.arange(one.length), np.arange(other.length)])
    sides = np.repeat(np.eye(2, dtype=bool), [one.length, other.length], axis=1)
    terms, columns = np.unique(both("words"), return_inverse=True)
    counts = _count(sentences, columns, len(places))
    idf, names, numbers, dates = np.zeros((4, len(terms)), np.float32)
    np.maximum.at(idf, columns, both("rarity"))
    names[columns[both("is_name")]] = numbers[columns[both("is_number")]] = dates[
        columns[both("is_date")]
    ] = 1

    # 1. Keywords that share a sentence are joined, and the communities are the concepts.
    salience = np.zeros((2, len(terms)))
    for row, (own, weights) in zip(salience, (one.salience, other.salience), strict=True):
        row[np.searchsorted(terms, own)] = weights
    ranked = [(np.argsort(-row, kind="stable")[:KEYWORDS], row) for row in (*salience, salience.prod(0))]
    keywords = np.unique(np.concatenate([best[row[best] > 0] for best, row in ranked]))
    present = (counts[:, keywords] > 0).astype(np.float64)
    concepts = np.zeros((len(found := communities(present.T @ present)), len(terms)), np.float32)
    concepts[:, keywords] = found
    # 2. Each sentence goes to its most similar concept, or to the spare one.
    vectors = _unit(counts * idf)
    likeness = (vectors @ _unit(concepts * idf).T).round(5)
    chosen = np.where(likeness.max(1) >= MIN_LIKENESS, likeness.argmax(1), len(concepts))
    used = np.unique(chosen)
    concepts = np.vstack([concepts, np.zeros_like(idf)])[used]
    views = [places == 0, places < LEAD_SENTENCES, places >= 0]
    holds = np.vstack([*views, used[:, None] == chosen]) & sides[:, None]
    bags = holds.astype(np.float32) @ counts
    # 3. Concepts are joined by the similarity of their sentences.
    documents = _unit(bags.sum(0)[len(VIEWS) :] * idf)

    gram_words = np.concatenate([one.gram_words, other.gram_words + len(one.words)])
    gram_columns = np.unique(both("grams"), return_inverse=True)[1]
    gram_bags = holds.astype(np.float32) @ _count(sentences[gram_words], gram_columns, len(places))
    opposite = sides[0, sentences].astype(np.intp)  # For each word, the text that it is not in.
    found_in = (bags[opposite, : len(VIEWS), columns] > 0).T
    grams_found = gram_bags[opposite[gram_words], len(VIEWS) - 1, gram_columns] > 0
    across = vectors[: one.length] @ vectors[one.length :].T
    echo = np.concatenate(
        [across.max(1), across.max(0)]
    )  # Each sentence's likeness to its nearest counterpart.
    words = len(sentences)
    word_features = [
        *(idf[columns], names[columns], numbers[columns], dates[columns]),
        *(places[sentences] == 0, 1 / (1 + places[sentences] / LEAD_SENTENCES), echo[sentences]),
        *(*found_in, found_in[-1] * idf[columns]),
        np.bincount(gram_words, grams_found, words) / np.bincount(gram_words, minlength=words).clip(min=1),
    ]
    kinds = np.array([idf**2, idf**2 * names, idf * numbers, dates]).T
    return Graph(
        words=both("words"),
        word_features=np.array(word_features, np.float16).T,
        sentences=sentences.astype(np.int16),
        holds=holds,
        features=_vertex_features(bags, gram_bags, idf, kinds, holds * echo),
        edges=documents @ documents.T,
        keywords=[terms[row > 0] for row in concepts],
    )


def communities(together: NDArray[np.float64]) -> Mask:
    """Overlapping communities, a row each: greedy modularity, and then the keywords on a border are shared.

    `together` counts the sentences that hold each pair of keywords.
    """
    weights = together * (1 - np.eye(len(together)))
    degrees = weights.sum(1)
    # Whole numbers, so that ties are exact.
    gains = weights * degrees.sum() - np.outer(degrees, degrees)
    np.fill_diagonal(gains, -np.inf)
    members, sizes = np.eye(len(weights), dtype=bool), np.ones(len(weights))
    while gains.max() > 0:
        kept, gone = divmod(int(gains.argmax()), len(gains))
        members[kept] |= members[gone]
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], 0
        joined = np.where(sizes + sizes[kept] > MAX_CONCEPT, -np.inf, gains[kept] + gains[gone])
        gains[kept] = gains[:, kept] = joined
        gains[gone] = gains[:, gone] = -np.inf
    members = members[sizes > 0]
    pull = members @ weights / (members.sum(1, keepdims=True) - members).clip(min=1)
    return np.asarray(members | (pull >= np.maximum(OVERLAP * (pull * members).sum(0), 1.5)))


def similarities(one: Floats, other: Floats, idf: Floats) -> list[Floats]:
    """SIMILARITIES, between the same rows of two tables of term counts."""
    has, other_has = np.sign(one), np.sign(other)
    shared, size, other_size = (has * other_has).sum(1), has.sum(1), other_has.sum(1)
    usual_length = (one + other).sum(1, keepdims=True) / 2

    def bm25(query: Floats, document: Floats) -> Floats:
        """As a share of the most that the query could score."""
        length = _ratio(document.sum(1, keepdims=True), usual_length)
        saturated = document / (document + BM25_K * (1 - BM25_B + BM25_B * length))
        return _ratio(np.asarray(query * saturated @ idf), query @ idf)

    return [
        _cosine(one * idf, other * idf),
        _cosine(one, other),
        (bm25(has, other) + bm25(other_has, one)) / 2,
        _ratio(shared, size + other_size - shared),
        _ratio(shared, np.sqrt(size * other_size)),
    ]


def _vertex_features(bags: Floats, gram_bags: Floats, idf: Floats, kinds: Floats, echoes: Floats) -> Floats:
    has, has_gram = np.sign(bags), np.sign(gram_bags)

    def matched(has: Floats, weights: Floats) -> list[Floats]:
        """A cosine; and, the lesser text first, the weight and how much of it the other text has anywhere."""
        weight = has @ weights
        found = _ratio(has * has[::-1, len(VIEWS) - 1, None] @ weights, weight)
        cosine = _ratio(has[0] * has[1] @ weights, np.sqrt(weight.prod(0)))
        return [cosine, *np.sort(found, 0), *np.log1p(np.sort(weight, 0))]

    sizes = has.sum(2)
    return np.column_stack(
        [
            *similarities(bags[0], bags[1], idf),
            *matched(has, kinds),
            *matched(has_gram, np.ones((has_gram.shape[2], 1), np.float32)),
            *np.sort(echoes.max(2), 0),
            sizes.min(0) > 0,
        ]
    ).astype(np.float32)


def _count(sentences: Rows, columns: Rows, length: int) -> Floats:
    width = columns.max(initial=0) + 1
    counts = np.bincount(sentences * width + columns, minlength=length * width)
    return counts.reshape(length, width).astype(np.float32)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.maximum(whole, 1e-9))


def _unit(rows: Floats) -> Floats:
    return _ratio(rows, np.sqrt((rows * rows).sum(1, keepdims=True)))


def _cosine(one: Floats, other: Floats) -> Floats:
    return np.asarray((_unit(one) * _unit(other)).sum(1))
