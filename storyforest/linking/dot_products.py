"""The dot products of two signatures, from which `features` computes every measure of their likeness."""

import numpy as np

from storyforest.domain.gist import CHANNELS, FULL_WEIGHT, VECTOR_LENGTH
from storyforest.domain.signature import Signature
from storyforest.linking.jit import compiled
from storyforest.linking.signatures import TRAIT_KINDS
from storyforest_models.svm import Matrix

# Two signatures are compared in each of these parts.
PARTS = (*CHANNELS, *TRAIT_KINDS, "vector")
FIRST_TRAIT, VECTOR = len(CHANNELS), len(PARTS) - 1
# The sums for each part: the product of A with B, and of each with itself; then, for terms, how much of each
# one's square is on terms that the other has, and for traits, how many each has.
SUMS = PRODUCT, SQUARE_A, SQUARE_B, AMOUNT_A, AMOUNT_B = range(5)


def sum_products(a: Signature, b: Signature, sums: Matrix) -> None:
    """Fill in a table of zeros, PARTS by SUMS, in which an article's vector and terms have length 1."""
    _sum_products(
        *(a.vector, a.terms, a.weights, a.traits, a.counts),
        *(b.vector, b.terms, b.weights, b.traits, b.counts),
        sums,
    )


@compiled
def _sum_products(
    vector_a: bytes,
    terms_a: bytes,
    weights_a: bytes,
    traits_a: bytes,
    counts_a: bytes,
    vector_b: bytes,
    terms_b: bytes,
    weights_b: bytes,
    traits_b: bytes,
    counts_b: bytes,
    sums: Matrix,
) -> None:
    a, b = np.frombuffer(vector_a, np.int32), np.frombuffer(vector_b, np.int32)
    product = square_a = square_b = 0
    for axis in range(len(a)):
        product += int(a[axis]) * int(b[axis])
        square_a += int(a[axis]) * int(a[axis])
        square_b += int(b[axis]) * int(b[axis])
    sums[VECTOR, PRODUCT] = product / VECTOR_LENGTH**2
    sums[VECTOR, SQUARE_A] = square_a / VECTOR_LENGTH**2
    sums[VECTOR, SQUARE_B] = square_b / VECTOR_LENGTH**2

    hashes_a, hashes_b = np.frombuffer(terms_a, np.uint32), np.frombuffer(terms_b, np.uint32)
    a, b = np.frombuffer(weights_a, np.int32), np.frombuffer(weights_b, np.int32)
    i = j = 0
    while i < len(hashes_a) or j < len(hashes_b):
        in_a = j == len(hashes_b) or (i < len(hashes_a) and hashes_a[i] <= hashes_b[j])
        in_b = i == len(hashes_a) or (j < len(hashes_b) and hashes_b[j] <= hashes_a[i])
        for part in range(FIRST_TRAIT):
            x = a[i * FIRST_TRAIT + part] * (1 / FULL_WEIGHT) if in_a else 0.0
            y = b[j * FIRST_TRAIT + part] * (1 / FULL_WEIGHT) if in_b else 0.0
            sums[part, SQUARE_A] += x * x
            sums[part, SQUARE_B] += y * y
            if in_a and in_b:
                sums[part, PRODUCT] += x * y
                sums[part, AMOUNT_A] += x * x
                sums[part, AMOUNT_B] += y * y
        i += in_a
        j += in_b

    keys_a, keys_b = np.frombuffer(traits_a, np.int64), np.frombuffer(traits_b, np.int64)
    a, b = np.frombuffer(counts_a, np.int32), np.frombuffer(counts_b, np.int32)
    i = j = 0
    while i < len(keys_a) or j < len(keys_b):
        in_a = j == len(keys_b) or (i < len(keys_a) and keys_a[i] <= keys_b[j])
        in_b = i == len(keys_a) or (j < len(keys_b) and keys_b[j] <= keys_a[i])
        part = FIRST_TRAIT + ((keys_a[i] if in_a else keys_b[j]) >> 32)
        x, y = float(a[i]) if in_a else 0.0, float(b[j]) if in_b else 0.0
        sums[part, PRODUCT] += x * y
        sums[part, SQUARE_A] += x * x
        sums[part, SQUARE_B] += y * y
        sums[part, AMOUNT_A] += x
        sums[part, AMOUNT_B] += y
        i += in_a
        j += in_b
