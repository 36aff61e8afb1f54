"""The "claim" features of the same-event SVM: how much of a group each candidate event accounts for.

Each term of the group is shared out among the candidates that have it, and a candidate's claim is the sum of
its shares. So the names that all events of a story have count little, and a name that only one has counts
much.
"""

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import TEXT
from storyforest.domain.ragged import Ints
from storyforest.linking.dot_products import ABSENT, FIRST_TRAIT, SIZE, VECTOR, PackedSignatures
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix


@compiled
def claims_on(packed: PackedSignatures, term_matches: Ints, trait_matches: Ints) -> Matrix:
    """For each candidate and each of PARTS but the vector, its share of the group's squared weights."""
    numbers, _, weights, traits, counts = packed
    claims, wholes = np.zeros((len(numbers) - 1, VECTOR)), np.zeros(VECTOR)

    shares = _shares(term_matches, weights[:, TEXT], numbers)
    for term in range(term_matches.shape[1]):
        for part in range(FIRST_TRAIT):
            square = float(weights[term, part]) * float(weights[term, part])
            wholes[part] += square
            for candidate in range(len(claims)):
                claims[candidate, part] += square * shares[term, candidate]

    shares = _shares(trait_matches, counts, numbers)
    for trait in range(trait_matches.shape[1]):
        part, square = FIRST_TRAIT + (traits[trait] >> 32), float(counts[trait]) * float(counts[trait])
        wholes[part] += square
        for candidate in range(len(claims)):
            claims[candidate, part] += square * shares[trait, candidate]

    for candidate in range(len(claims)):
        for part in range(VECTOR):
            claims[candidate, part] /= wholes[part] + 1e-9
    return claims


@compiled
def _shares(matches: Ints, amounts: NDArray[np.int32], numbers: Ints) -> Matrix:
    """Share out each of the group's terms or traits, by the mean amount that each candidate has of it."""
    shares = np.zeros((matches.shape[1], len(matches)))
    for own in range(len(shares)):
        held = 0.0
        for candidate in range(len(matches)):
            row = matches[candidate, own]
            if row != ABSENT:
                shares[own, candidate] = amounts[row] / numbers[candidate + 1, SIZE]
                held += shares[own, candidate]
        if held:
            for candidate in range(len(matches)):
                shares[own, candidate] /= held + 1e-9
    return shares
