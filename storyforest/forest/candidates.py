"""The few stories, of any age, that a group of events is compared with."""

from collections.abc import Iterable, Sequence

import numpy as np

from storyforest.domain.gist import NAMES, TEXT, Gist
from storyforest.domain.records import Story
from storyforest.forest.overlaps import COSINE, PackedGists, overlaps_of
from storyforest.forest.stories import Stories
from storyforest_models.svm import Matrix

# Caps on work.
BY_POSTINGS = 24
CANDIDATES = 6


def candidates_for(
    gist: Gist, hints: Iterable[str], excluded: Sequence[str], stories: Stories, axes: Matrix
) -> tuple[list[Story], dict[int, int]]:
    """The few stories most like a gist, among those that share its main terms and those named in `hints`.

    It also returns how many stories hold each of the gist's main terms.
    """
    voted, holders = stories.postings.search(gist, BY_POSTINGS, excluded)
    ids = [id for id in dict.fromkeys([*voted, *hints]) if id not in excluded]
    pool = [story for story in stories.tables.stories.find(ids) if story]
    if len(pool) <= 1:
        return pool, holders
    gists = PackedGists([gist, *(story.gist for story in pool)], axes)
    terms = overlaps_of(gists, 1)[0, 1:]
    likeness = gists.white_cosines(1)[0, 1:] + terms[:, COSINE + TEXT] + terms[:, COSINE + NAMES] / 2
    return [pool[row] for row in np.argsort(-likeness, kind="stable")[:CANDIDATES].tolist()], holders
