"""What the parent model knows of an event and of each earlier event that it might follow from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FACT_KINDS, TITLE, VECTOR_LENGTH, Gist, agreement, compare, vectors_of
from storyforest.domain.ragged import Ints, owners_of, sizes_of
from storyforest.domain.records import DAY, Event, Node
from storyforest_models.svm import Matrix

TIME_DECAY = 0.5  # Over the story's whole span.
TIME_UNIT = DAY // 4  # Gaps much shorter than this hardly differ.
PATH_LENGTH = 8  # Of the path to the root, as much as coherence reads.

FEATURES = (
    "compatibility",
    "time penalty",
    "share of the best compatibility",
    "likeness within the story",
    "parent's title found",
    "trigger types",
    "category",
    "gap",
    "same time",
    "first",
    "latest",
    "coherence",
)
COMPATIBILITY, TIME_PENALTY, COHERENCE = map(FEATURES.index, ("compatibility", "time penalty", "coherence"))
_FACTS = [FACT_KINDS.index(kind) for kind in ("trigger_types", "category")]


def features_of(events: Sequence[Event], options: Sequence[Sequence[Event]]) -> list[Matrix]:
    """For each event, a row for each of its options, which are in order of time. Each has at least one.

    Coherence is left at 0. It depends on the parents chosen before, so `add_coherence` sets it later.
    """
    if not events:
        return []
    sizes = sizes_of(options)
    owners, firsts = owners_of(sizes), sizes.cumsum() - sizes
    others = [option for some in options for option in some]
    mine, theirs = [it.gist for it in events], [it.gist for it in others]
    likeness = compare(mine, theirs, owners)
    compatibility = np.maximum(likeness.overall, 0).round(3)
    start = np.array([event.start for event in events])[owners]
    starts, ends = np.array([[it.start for it in others], [it.end for it in others]])
    span = np.maximum(start - starts[firsts][owners], DAY)
    position = np.arange(len(others)) - firsts[owners]
    rows = np.column_stack(
        [
            compatibility,
            np.exp(-TIME_DECAY * np.maximum(start - ends, 0) / span),
            compatibility / (np.maximum.reduceat(compatibility, firsts)[owners] + 0.01),
            _likeness_within(mine, theirs, sizes, likeness.vector),
            np.sqrt(likeness.theirs_found[:, TITLE]),
            agreement(mine, theirs, owners)[:, _FACTS],
            np.log1p(np.maximum(start - starts, 0) / TIME_UNIT),
            start == starts,
            position == 0,
            position == sizes[owners] - 1,
            np.zeros(len(others)),
        ]
    )
    return np.split(rows, firsts[1:])


def add_coherence(rows: Matrix, options: Sequence[Node], by_id: Mapping[str, Node]) -> None:
    """Set each row's mean compatibility of neighbours on the path to the root through that option."""
    coherences = []
    for total, node in zip(rows[:, COMPATIBILITY].tolist(), options, strict=True):
        steps = 1
        while steps < PATH_LENGTH and (parent := by_id.get(node.parent or "")):
            total, steps, node = total + node.compatibility, steps + 1, parent
        coherences.append(total / steps)
    rows[:, COHERENCE] = coherences


def _likeness_within(mine: Sequence[Gist], theirs: Sequence[Gist], sizes: Ints, cosines: Matrix) -> Matrix:
    """The cosine of two vectors once the story's centre is taken from both: what the pair alone share.

    The centre is the mean of the event, its options and one zero vector, which leaves a lone pair something
    to share. Products are of whole numbers, so that they do not depend on the batch.
    """
    owners, own, others = owners_of(sizes), vectors_of(mine), vectors_of(theirs)
    sums = own + np.add.reduceat(others, sizes.cumsum() - sizes, dtype=np.int16)
    counts = sizes[owners] + 2

    def products(one: NDArray[Any], other: NDArray[Any]) -> Matrix:
        return np.asarray(np.einsum("ij,ij->i", one, other, dtype=np.int32) / VECTOR_LENGTH**2)

    centre = products(sums, sums)[owners] / counts**2
    mine_along, theirs_along = products(own, sums)[owners] / counts, products(others, sums[owners]) / counts
    squares = (1 - 2 * mine_along + centre) * (1 - 2 * theirs_along + centre)
    return np.asarray((cosines - mine_along - theirs_along + centre) / np.sqrt(np.maximum(squares, 1e-6)))
