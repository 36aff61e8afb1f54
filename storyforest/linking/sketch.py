"""What the index of recent events keeps of a signature."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import CHANNELS, FULL_WEIGHT, TEXT, VECTOR_LENGTH
from storyforest.domain.signature import Signature
from storyforest.linking.signatures import main_language
from storyforest_models.jit import compiled

INDEXED_TERMS = 16  # Of an event, its heaviest.
TERM_SLOTS = 1 << 16


class Sketch(NamedTuple):
    """The little of a signature that a search reads."""

    vector: NDArray[np.int8]
    signs: NDArray[np.uint64]  # Of the vector's components, a bit each.
    terms: NDArray[np.uint32]  # The heaviest first, filled up with zeros.
    # For each of those: its slot in a small table, and in the lowest byte its share of the whole.
    weighted_slots: NDArray[np.uint32]
    start: int
    end: int
    language: int

    @classmethod
    def of(cls, signature: Signature) -> "Sketch":
        arrays = _sketch(signature.vector, signature.terms, signature.weights)
        return cls(*arrays, signature.start, signature.end, main_language(signature))


@compiled
def _sketch(
    summed_vector: bytes, hashes: bytes, summed_weights: bytes
) -> tuple[NDArray[np.int8], NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint32]]:
    """The vector at an article's length, its signs, and the heaviest terms with their shares of the whole."""
    vector, terms = np.frombuffer(summed_vector, np.int32), np.frombuffer(hashes, np.uint32)
    weights = np.frombuffer(summed_weights, np.int32)
    squares = 1.0
    for component in vector:
        squares += float(component) ** 2
    scale = VECTOR_LENGTH / squares**0.5
    unit, signs = np.zeros(len(vector), np.int8), np.zeros((len(vector) + 63) // 64, np.uint64)
    for axis in range(len(vector)):
        unit[axis] = max(-127, min(round(vector[axis] * scale), 127))
        signs[axis // 64] |= np.uint64(vector[axis] > 0) << np.uint64(axis % 64)

    best_terms, best_weights = np.zeros(INDEXED_TERMS, np.uint32), np.zeros(INDEXED_TERMS, np.int64)
    squares = 1.0
    for row in range(len(terms)):
        weight, place = weights[row * len(CHANNELS) + TEXT], INDEXED_TERMS - 1
        squares += float(weight) ** 2
        if weight > best_weights[place]:
            while place and weight > best_weights[place - 1]:
                best_terms[place], best_weights[place] = best_terms[place - 1], best_weights[place - 1]
                place -= 1
            best_terms[place], best_weights[place] = terms[row], weight
    weighted_slots = np.zeros(INDEXED_TERMS, np.uint32)
    for place in range(INDEXED_TERMS):
        share = int(best_weights[place] * FULL_WEIGHT / squares**0.5)
        weighted_slots[place] = best_terms[place] % TERM_SLOTS << 8 | share
    return unit, signs, best_terms, weighted_slots
