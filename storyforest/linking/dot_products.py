"""The dot products of a group's signature with its candidates', from which `features` measures likeness."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import CHANNELS, FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.ragged import Ints
from storyforest.domain.signature import Signature
from storyforest.linking.signatures import TRAIT_KINDS
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

# Two signatures are compared in each of these parts.
PARTS = (*CHANNELS, *TRAIT_KINDS, "vector")
FIRST_TRAIT, VECTOR = len(CHANNELS), len(PARTS) - 1
# The sums for each part: the product of A with B, and of each with itself; then, for terms, how much of each
# one's square is on terms that the other has, and for traits, how many each has.
SUMS = PRODUCT, SQUARE_A, SQUARE_B, AMOUNT_A, AMOUNT_B = tuple(range(5))
# The columns of `PackedSignatures.numbers`. The last two say where a signature's terms and traits end.
SIZE, TERM_COUNT, START, END, TIME_SUM, TERMS_END, TRAITS_END = range(7)
ABSENT = -1


class PackedSignatures(NamedTuple):
    """A group's signature and then its candidates', each field joined into one array."""

    numbers: Ints
    terms: NDArray[np.uint32]
    weights: NDArray[np.int32]
    traits: Ints
    counts: NDArray[np.int32]


def pack(signatures: Sequence[Signature]) -> PackedSignatures:
    numbers: list[int] = []
    terms = traits = 0
    for it in signatures:
        terms, traits = terms + len(it.terms) // 4, traits + len(it.counts) // 4
        numbers += it.size, it.term_count, it.start, it.end, it.time_sum, terms, traits
    return PackedSignatures(
        np.array(numbers, np.int64).reshape(len(signatures), -1),
        np.frombuffer(b"".join([it.terms for it in signatures]), np.uint32),
        np.frombuffer(b"".join([it.weights for it in signatures]), np.int32).reshape(-1, len(CHANNELS)),
        np.frombuffer(b"".join([it.traits for it in signatures]), np.int64),
        np.frombuffer(b"".join([it.counts for it in signatures]), np.int32),
    )


@compiled
def matches_of(keys: NDArray[Any], numbers: Ints, column: int) -> Ints:
    """For each candidate and each of the group's terms, or traits: the candidate's row for it, or ABSENT."""
    matches = np.empty((len(numbers) - 1, numbers[0, column]), np.int64)
    for candidate in range(len(matches)):
        row, end = numbers[candidate, column], numbers[candidate + 1, column]
        for own in range(matches.shape[1]):
            while row < end and keys[row] < keys[own]:
                row += 1
            matches[candidate, own] = row if row < end and keys[row] == keys[own] else ABSENT
    return matches


@compiled
def is_smaller(numbers: Ints, other: int) -> bool:
    """Whether the group is A beside another. The smaller is, so that their order of arrival does not show."""
    if numbers[0, SIZE] != numbers[other, SIZE]:
        return bool(numbers[0, SIZE] < numbers[other, SIZE])
    return bool(numbers[0, TERM_COUNT] <= numbers[other, TERM_COUNT])


@compiled
def sum_products(
    packed: PackedSignatures, vectors: NDArray[np.int32], term_matches: Ints, trait_matches: Ints
) -> Matrix:
    """For each candidate, a table of PARTS by SUMS, in which an article's vector and terms have length 1."""
    numbers, _, weights, traits, counts = packed
    squares, amounts = _own_sums(packed, vectors)
    sums = np.zeros((len(numbers) - 1, len(PARTS), len(SUMS)))
    for pair in range(len(sums)):
        other = pair + 1
        ours = 0 if is_smaller(numbers, other) else 1  # Added to a column of A, it gives the group's.
        theirs = 1 - ours
        for part in range(len(PARTS)):
            sums[pair, part, SQUARE_A + ours] = squares[0, part]
            sums[pair, part, SQUARE_A + theirs] = squares[other, part]
            sums[pair, part, AMOUNT_A + ours] = amounts[0, part]
            sums[pair, part, AMOUNT_A + theirs] = amounts[other, part]
        for own in range(term_matches.shape[1]):
            row = term_matches[pair, own]
            if row != ABSENT:
                for part in range(FIRST_TRAIT):
                    x, y = weights[own, part] * (1 / FULL_WEIGHT), weights[row, part] * (1 / FULL_WEIGHT)
                    sums[pair, part, PRODUCT] += x * y
                    sums[pair, part, AMOUNT_A + ours] += x * x
                    sums[pair, part, AMOUNT_A + theirs] += y * y
        for own in range(trait_matches.shape[1]):
            row = trait_matches[pair, own]
            if row != ABSENT:
                sums[pair, FIRST_TRAIT + (traits[own] >> 32), PRODUCT] += int(counts[own]) * int(counts[row])
        product = 0
        for axis in range(vectors.shape[1]):
            product += int(vectors[0, axis]) * int(vectors[other, axis])
        sums[pair, VECTOR, PRODUCT] = product / VECTOR_LENGTH**2
    return sums


@compiled
def _own_sums(packed: PackedSignatures, vectors: NDArray[np.int32]) -> tuple[Matrix, Matrix]:
    """For each signature and part: its product with itself, and how many traits it has."""
    numbers, _, weights, traits, counts = packed
    squares, amounts = np.zeros((len(numbers), len(PARTS))), np.zeros((len(numbers), len(PARTS)))
    first_term = first_trait = 0
    for group in range(len(numbers)):
        for part in range(FIRST_TRAIT):
            square = 0
            for row in range(first_term, numbers[group, TERMS_END]):
                square += int(weights[row, part]) * int(weights[row, part])
            squares[group, part] = square / FULL_WEIGHT**2
        for row in range(first_trait, numbers[group, TRAITS_END]):
            part = FIRST_TRAIT + (traits[row] >> 32)
            squares[group, part] += int(counts[row]) * int(counts[row])
            amounts[group, part] += counts[row]
        square = 0
        for axis in range(vectors.shape[1]):
            square += int(vectors[group, axis]) * int(vectors[group, axis])
        squares[group, VECTOR] = square / VECTOR_LENGTH**2
        first_term, first_trait = numbers[group, TERMS_END], numbers[group, TRAITS_END]
    return squares, amounts
