"""The cosines of groups' vectors: plain, and whitened, which discounts some common directions.

The events' and the stories' features both use them, each with its own axes.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyforest_models.background import THEMES
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

_CACHED_VECTORS = 16_384
_ONE = 1 << 24  # Coordinates are whole numbers of this part, whose products a CPU sums several at a time.
_TINY = 1e-9


class Directions(NamedTuple):
    """Some vectors, a row each, as the compiled loops read them."""

    vectors: NDArray[Any]
    # Of the vector at unit length: on each of the THEMES, and then on each common axis.
    coordinates: NDArray[np.int32]


class Whitening:
    """Projects vectors on the themes and the common axes. The same ones come often, so it remembers them."""

    def __init__(self, axes: Matrix, themes: Matrix, component: type[np.integer[Any]]) -> None:
        projection = np.ascontiguousarray(np.hstack([themes, axes]), np.float32)
        self._component = component
        self._coordinates = lru_cache(_CACHED_VECTORS)(
            lambda vector: _project(np.frombuffer(vector, component), projection).tobytes()
        )

    def directions(self, vectors: Sequence[bytes]) -> Directions:
        return Directions(
            np.frombuffer(b"".join(vectors), self._component).reshape(len(vectors), -1),
            np.frombuffer(b"".join(map(self._coordinates, vectors)), np.int32).reshape(len(vectors), -1),
        )


@compiled
def lengths_of(directions: Directions) -> Matrix:
    """For each vector: its length, and the length of its whitened unit vector."""
    lengths = np.zeros((len(directions.vectors), 2))
    for row in range(len(lengths)):
        square, common = _products(directions, row, row)
        lengths[row, 0] = sqrt(square + _TINY)
        lengths[row, 1] = sqrt(max(square / (square + _TINY) - common, 0.0) + _TINY)
    return lengths


@compiled
def cosines_of(directions: Directions, lengths: Matrix, one: int, other: int) -> tuple[float, float]:
    """The plain and the whitened cosine of two of the vectors."""
    product, common = _products(directions, one, other)
    cosine = product / (lengths[one, 0] * lengths[other, 0])
    return cosine, (cosine - common) / (lengths[one, 1] * lengths[other, 1])


@compiled
def white_cosines_of(directions: Directions, lengths: Matrix) -> Matrix:
    """Of each vector with each."""
    white = np.zeros((len(lengths), len(lengths)))
    for one in range(len(lengths)):
        for other in range(one + 1):
            white[one, other] = white[other, one] = cosines_of(directions, lengths, one, other)[1]
    return white


@compiled
def theme_of(directions: Directions, other: int, theme: int) -> float:
    """How far the first vector and another, together, are one kind of news."""
    return float(directions.coordinates[0, theme] + directions.coordinates[other, theme]) / _ONE


@compiled
def _products(directions: Directions, one: int, other: int) -> tuple[float, float]:
    """Of two vectors, and of their unit vectors' parts on the common axes."""
    vectors, coordinates = directions
    product = common = 0
    for axis in range(vectors.shape[1]):
        product += int(vectors[one, axis]) * int(vectors[other, axis])
    for axis in range(THEMES, coordinates.shape[1]):
        common += int(coordinates[one, axis]) * int(coordinates[other, axis])
    return float(product), common / _ONE**2


@compiled
def _project(vector: NDArray[Any], projection: NDArray[np.float32]) -> NDArray[np.int32]:
    sums, square = np.zeros(projection.shape[1], np.float32), _TINY
    for axis in range(len(vector)):
        component = np.float32(vector[axis])
        square += float(component) * float(component)
        for column in range(len(sums)):
            sums[column] += component * projection[axis, column]
    coordinates, scale = np.zeros(len(sums), np.int32), _ONE / sqrt(square)
    for column in range(len(sums)):
        coordinates[column] = int(sums[column] * scale)
    return coordinates
