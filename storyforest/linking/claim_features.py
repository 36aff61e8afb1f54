"""The "claim" features of the same-event SVM: how much of a group each candidate event accounts for.

Each term of the group is shared out among the candidates that have it, and a candidate's claim is the sum of
its shares. So the names that all events of a story have count little, and a name that only one has counts
much.

The events of one story all have its names. What only one of them has tells which an article reports.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import TEXT
from storyforest.domain.signature import Signature
from storyforest.linking.dot_products import FIRST_TRAIT, VECTOR
from storyforest.linking.jit import compiled
from storyforest_models.svm import Matrix


def claims_on(group: Signature, candidates: Sequence[Signature]) -> Matrix:
    """For each candidate and each of PARTS but the vector, its share of the group's squared weights."""
    term_holdings = np.zeros((len(candidates), len(group.terms) // 4))
    trait_holdings = np.zeros((len(candidates), len(group.traits) // 8))
    for it, terms, traits in zip(candidates, term_holdings, trait_holdings, strict=True):
        _look_up(
            group.terms, group.traits, it.terms, it.weights, it.traits, it.counts, it.size, terms, traits
        )
    return _share_out(group.weights, group.traits, group.counts, term_holdings, trait_holdings)


@compiled
def _look_up(
    own_terms: bytes,
    own_traits: bytes,
    terms: bytes,
    weights: bytes,
    traits: bytes,
    counts: bytes,
    size: int,
    term_holdings: NDArray[np.float64],
    trait_holdings: NDArray[np.float64],
) -> None:
    """Note the mean weight that a candidate has on each of the group's terms and traits."""
    sought, held, amounts = (
        np.frombuffer(own_terms, np.uint32),
        np.frombuffer(terms, np.uint32),
        np.frombuffer(weights, np.int32),
    )
    j = 0
    for i in range(len(sought)):
        while j < len(held) and held[j] < sought[i]:
            j += 1
        if j < len(held) and held[j] == sought[i]:
            term_holdings[i] = amounts[j * FIRST_TRAIT + TEXT] / size
    wanted, had, amounts = (
        np.frombuffer(own_traits, np.int64),
        np.frombuffer(traits, np.int64),
        np.frombuffer(counts, np.int32),
    )
    j = 0
    for i in range(len(wanted)):
        while j < len(had) and had[j] < wanted[i]:
            j += 1
        if j < len(had) and had[j] == wanted[i]:
            trait_holdings[i] = amounts[j] / size


@compiled
def _share_out(
    weights: bytes, traits: bytes, counts: bytes, term_holdings: Matrix, trait_holdings: Matrix
) -> Matrix:
    claims, wholes = np.zeros((len(term_holdings), VECTOR)), np.zeros(VECTOR)
    amounts = np.frombuffer(weights, np.int32)
    for term in range(term_holdings.shape[1]):
        held = 1e-9
        for candidate in range(len(claims)):
            held += term_holdings[candidate, term]
        for part in range(FIRST_TRAIT):
            square = float(amounts[term * FIRST_TRAIT + part]) ** 2
            wholes[part] += square
            for candidate in range(len(claims)):
                claims[candidate, part] += square / held * term_holdings[candidate, term]
    keys, amounts = np.frombuffer(traits, np.int64), np.frombuffer(counts, np.int32)
    for trait in range(len(keys)):
        part, square, held = FIRST_TRAIT + (keys[trait] >> 32), float(amounts[trait]) ** 2, 1e-9
        wholes[part] += square
        for candidate in range(len(claims)):
            held += trait_holdings[candidate, trait]
        for candidate in range(len(claims)):
            claims[candidate, part] += square / held * trait_holdings[candidate, trait]
    for candidate in range(len(claims)):
        for part in range(VECTOR):
            claims[candidate, part] /= wholes[part] + 1e-9
    return claims
