"""The mean of some gists: what a story is about, or the earliest reports of an event."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import CHANNELS, FULL_WEIGHT, RARE_NAMES, TEXT, VECTOR_LENGTH, Gist
from storyforest_models.jit import compiled

Hashes = NDArray[np.uint32]


def blend(gists: Sequence[Gist], limit: int) -> Gist:
    """Their mean, with its `limit` heaviest terms, and the facts that at least a quarter of them have."""
    if len(gists) == 1:
        return gists[0]
    terms = np.frombuffer(b"".join([it.terms for it in gists]), np.uint32)
    facts = np.frombuffer(b"".join([it.facts for it in gists]), np.uint32)
    terms, sums = _summed(terms, terms.argsort(), b"".join([it.weights for it in gists]))
    if len(terms) > limit:
        kept = np.sort((-sums[:, TEXT]).argsort(kind="stable")[:limit])
        terms, sums = terms[kept], sums[kept]
    weights, vector = _normalised(sums, b"".join([it.vector for it in gists]), len(gists))
    return Gist(
        terms.tobytes(), weights.tobytes(), vector.tobytes(), _usual(np.sort(facts), len(gists)).tobytes()
    )


@compiled
def _summed(terms: Hashes, order: NDArray[np.int64], weights: bytes) -> tuple[Hashes, NDArray[np.int32]]:
    """The distinct terms, sorted, and for each the sums of its weights."""
    distinct, sums = np.empty(len(terms), np.uint32), np.zeros((len(terms), len(CHANNELS)), np.int32)
    cells, size = np.frombuffer(weights, np.uint8), 0
    for row in order:
        size += not size or terms[row] != distinct[size - 1]
        distinct[size - 1] = terms[row]
        for channel in range(len(CHANNELS)):
            sums[size - 1, channel] += cells[row * len(CHANNELS) + channel]
    return distinct[:size], sums[:size]


@compiled
def _normalised(
    sums: NDArray[np.int32], vectors: bytes, count: int
) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
    """The weights and the vector, at the lengths that every gist has."""
    weights = np.empty((len(sums), len(CHANNELS)), np.uint8)
    for channel in range(len(CHANNELS)):
        square = 1e-9
        for row in range(len(sums)):
            square += float(sums[row, channel]) ** 2
        scale = 1 / count if channel == RARE_NAMES else FULL_WEIGHT / square**0.5
        for row in range(len(sums)):
            weights[row, channel] = min(sums[row, channel] * scale + 0.5, FULL_WEIGHT)

    components = np.frombuffer(vectors, np.int8)
    total, square = np.zeros(len(components) // count, np.int32), 1e-9
    for gist in range(count):
        for axis, component in enumerate(components[gist * len(total) : (gist + 1) * len(total)]):
            total[axis] += component
    for axis in range(len(total)):
        square += float(total[axis]) ** 2
    vector, scale = np.empty(len(total), np.int8), VECTOR_LENGTH / square**0.5
    for axis in range(len(total)):
        vector[axis] = max(-127, min(round(total[axis] * scale), 127))
    return weights, vector


@compiled
def _usual(facts: Hashes, count: int) -> Hashes:
    """Of sorted facts, each that comes at least a quarter of `count` times."""
    usual, size, run = np.empty(len(facts), np.uint32), 0, 0
    for row in range(len(facts)):
        run = run + 1 if row and facts[row] == facts[row - 1] else 1
        usual[size] = facts[row]
        size += run == (count + 3) // 4
    return usual[:size]
