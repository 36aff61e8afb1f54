"""What gists have in common, term by term. The same-story features are made of these."""

from collections.abc import Sequence
from math import log1p, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import (
    CHANNELS,
    CONFLICT,
    FACET_SHIFT,
    FACT_KINDS,
    FULL_WEIGHT,
    NAMES,
    RARE_NAMES,
    TEXT,
    Gist,
)
from storyforest.domain.ragged import Ints
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

# Where each part starts in a row of overlaps. The first three have a column a channel: the cosine, and how
# much of each side's weight is on terms that the other has. The last has one for each kind of fact.
COSINE, OWN_FOUND, THEIR_FOUND, AGREEMENT = range(0, 4 * len(CHANNELS), len(CHANNELS))
_COLUMNS = AGREEMENT + len(FACT_KINDS)

Hashes = NDArray[np.uint32]


class PackedGists(NamedTuple):
    """Some gists, each field joined into one array for the compiled loops."""

    terms: Hashes
    weights: NDArray[np.uint8]
    facts: Hashes
    borders: Ints  # For each gist, where its terms and its facts start; and last, where they all end.


def pack(gists: Sequence[Gist]) -> PackedGists:
    borders = [0, 0]
    for it in gists:
        borders += borders[-2] + len(it.terms) // 4, borders[-1] + len(it.facts) // 4
    return PackedGists(
        np.frombuffer(b"".join([it.terms for it in gists]), np.uint32),
        np.frombuffer(b"".join([it.weights for it in gists]), np.uint8).reshape(-1, len(CHANNELS)),
        np.frombuffer(b"".join([it.facts for it in gists]), np.uint32),
        np.array(borders, np.int64).reshape(-1, 2),
    )


@compiled
def overlaps_of(packed: PackedGists, count: int) -> Matrix:
    """The overlap of each of the first `count` gists with each later one.

    With a `count` of 0 there is one row, which compares each gist with the one before it.
    """
    terms, weights, facts, borders = packed
    gists = len(borders) - 1
    kinds = np.zeros((gists, len(FACT_KINDS)))
    for gist in range(gists):
        for fact in facts[borders[gist, 1] : borders[gist + 1, 1]]:
            kinds[gist, fact >> FACET_SHIFT] += 1

    overlaps = np.zeros((max(count, 1), gists, _COLUMNS))
    for row in range(len(overlaps)):
        for other in range(max(count, 1), gists):
            one, overlap = row if count else other - 1, overlaps[row, other]
            i, j = borders[one, 0], borders[other, 0]
            while i < borders[one + 1, 0] and j < borders[other + 1, 0]:
                if terms[i] == terms[j]:
                    for channel in range(len(CHANNELS)):
                        x, y = weights[i, channel] / FULL_WEIGHT, weights[j, channel] / FULL_WEIGHT
                        overlap[COSINE + channel] += x * y
                        overlap[OWN_FOUND + channel] += x * x
                        overlap[THEIR_FOUND + channel] += y * y
                i, j = i + (terms[i] <= terms[j]), j + (terms[j] <= terms[i])

            i, j = borders[one, 1], borders[other, 1]
            while i < borders[one + 1, 1] and j < borders[other + 1, 1]:
                overlap[AGREEMENT + int(facts[i] >> FACET_SHIFT)] += facts[i] == facts[j]
                i, j = i + (facts[i] <= facts[j]), j + (facts[j] <= facts[i])
            for kind in range(len(FACT_KINDS)):
                fewest = min(kinds[one, kind], kinds[other, kind])
                if fewest:
                    common = overlap[AGREEMENT + kind]
                    overlap[AGREEMENT + kind] = common / fewest if common else CONFLICT
    return overlaps


@compiled
def shared_terms_of(packed: PackedGists, holders: Ints) -> Matrix:
    """The first gist against each other: the columns of `features.SHARED`, and four of unshared names.

    One prominent name is no reason to join, so these say what two gists share besides it. `holders` has the
    number of stories that hold each term of the first gist, or -1.
    """
    terms, weights, _, borders = packed
    found = np.zeros((len(borders) - 2, 16))
    for other in range(1, len(borders) - 1):
        first = second = third = rest = 0.0  # The three greatest products of weights, and the others' sum.
        count = names = top_name = words = name_count = few_stories_names = few_stories_words = 0.0
        top_name_stories, fewest_stories = 0, 64
        # Of each side: its heaviest name that the other lacks, and its most constant rare name.
        lacking, anchors = np.zeros(2), np.zeros(2)
        i, j, end = 0, borders[other, 0], borders[other + 1, 0]
        while i < len(holders) or j < end:
            in_own = j == end or (i < len(holders) and terms[i] <= terms[j])
            in_theirs = i == len(holders) or (j < end and terms[j] <= terms[i])
            for side, (is_there, at) in enumerate(((in_own, i), (in_theirs, j))):
                if is_there:
                    anchors[side] = max(anchors[side], weights[at, RARE_NAMES] / FULL_WEIGHT)
                    if weights[at, NAMES] and not (in_own and in_theirs):
                        lacking[side] = max(lacking[side], weights[at, TEXT] / FULL_WEIGHT)
            if in_own and in_theirs:
                product = weights[i, TEXT] / FULL_WEIGHT * weights[j, TEXT] / FULL_WEIGHT
                count, rest = count + (product > 0), rest + min(product, third)
                third, second = max(third, min(product, second)), max(second, min(product, first))
                first = max(first, product)
                discounted = product / holders[i] if holders[i] > 0 else 0.0
                fewest_stories = min(fewest_stories, holders[i] if holders[i] > 0 else 64)
                if weights[i, NAMES] or weights[j, NAMES]:
                    names, name_count = names + product, name_count + 1
                    few_stories_names += discounted
                    if product > top_name:
                        top_name, top_name_stories = product, max(holders[i], 1)
                else:
                    words, few_stories_words = words + product, few_stories_words + discounted
            i, j = i + in_own, j + in_theirs

        row = found[other - 1]
        row[0], row[1], row[2] = sqrt(first), sqrt(second + third + rest), sqrt(rest)
        row[3], row[4], row[5] = sqrt(top_name), sqrt(max(names - top_name, 0.0)), sqrt(words)
        row[6], row[7] = log1p(count), log1p(name_count)
        row[8], row[9] = sqrt(few_stories_names), sqrt(few_stories_words)
        row[10], row[11] = log1p(top_name_stories), log1p(fewest_stories)
        row[12], row[13], row[14], row[15] = lacking[0], lacking[1], anchors[0], anchors[1]
    return found
