"""The few stories, of any age, that a group of events is compared with."""

from collections.abc import Iterable, Sequence

import numpy as np

from storyforest.domain.gist import NAMES, TEXT, Gist
from storyforest.domain.records import Story
from storyforest.forest.overlaps import COSINE, PackedGists, overlaps_of, pack
from storyforest.forest.stories import Stories
from storyforest.linking.directions import Directions, Whitening, cosines_of, lengths_of
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

# Caps on work.
BY_POSTINGS = 24
CANDIDATES = 6


def candidates_for(
    gist: Gist, hints: Iterable[str], excluded: Sequence[str], stories: Stories, whitening: Whitening
) -> tuple[list[Story], dict[int, int]]:
    """The few stories most like a gist, among those that share its main terms and those named in `hints`.

    It also returns how many stories hold each of the gist's main terms.
    """
    voted, holders = stories.postings.search(gist, BY_POSTINGS, excluded)
    ids = [id for id in dict.fromkeys([*voted, *hints]) if id not in excluded]
    pool = [story for story in stories.tables.stories.find(ids) if story]
    if len(pool) <= 1:
        return pool, holders
    gists = [gist, *(story.gist for story in pool)]
    likeness = _likeness(pack(gists), whitening.directions([it.vector for it in gists]))
    return [pool[row] for row in (-likeness).argsort(kind="stable")[:CANDIDATES].tolist()], holders


@compiled
def _likeness(gists: PackedGists, directions: Directions) -> Matrix:
    """Of the first gist to each of the others."""
    overlaps, lengths = overlaps_of(gists, 1)[0], lengths_of(directions)
    likeness = np.zeros(len(lengths) - 1)
    for other in range(1, len(lengths)):
        terms = overlaps[other, COSINE + TEXT] + overlaps[other, COSINE + NAMES] / 2
        likeness[other - 1] = cosines_of(directions, lengths, 0, other)[1] + terms
    return likeness
