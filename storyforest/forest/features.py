"""What the same-story SVM sees of a group of events and each of its candidates.

To add a feature, name it in FEATURE_GROUPS, set it in one of the `_describe` functions, and train the model
again.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from math import exp, log, log1p, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import CHANNELS, FACT_KINDS, NAMES, TEXT, spread
from storyforest.domain.group import EventGroup
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY, Node
from storyforest.domain.tables import StoryTables
from storyforest.forest.overlaps import (
    AGREEMENT,
    COSINE,
    OWN_FOUND,
    THEIR_FOUND,
    PackedGists,
    overlaps_of,
    pack,
    shared_terms_of,
)
from storyforest.linking.directions import Directions, cosines_of, lengths_of, theme_of, white_cosines_of
from storyforest.linking.models import Models
from storyforest.linking.signatures import LANGUAGE, trait_of
from storyforest_models.background import THEMES
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

# Caps on the events of a group that are compared one with another.
OWN_EVENTS, NEAR_EVENTS, SPREAD_EVENTS = 6, 6, 8
LARGE = 32  # Sizes are shown up to this, or large stories would keep attracting more events.

MEASURES = (
    "vector",
    "white",
    "text",
    "title",
    "names",
    "main_place",
    "name_starts",
)  # Of the likeness of two events.
SHARED = (
    *("top", "besides_top", "besides_three", "top_name", "besides_top_name", "words", "count", "name_count"),
    *("few_stories_names", "few_stories_words", "top_name_stories", "fewest_stories"),
)
PLACES = ("main_place", "name_starts", "actors", "places")
RIVALLED = ("vector", "white", "text", "names", "best_white", "best_text", "mean_text", "few_stories_names")

FEATURE_GROUPS: dict[str, dict[str, Sequence[str]]] = {
    "likeness": {"vector": (), "white": (), "cosine": CHANNELS, "smaller_found": CHANNELS}
    | {"larger_found": CHANNELS},
    "shared": {"shared": SHARED},
    "unshared": dict.fromkeys(["smaller_lacking", "larger_lacking", "smaller_anchor", "larger_anchor"], ()),
    "facts": {"agreement": FACT_KINDS, "mean_agreement": PLACES, "mean_conflict": PLACES},
    "events": dict.fromkeys(["best", "mean", "mean_best", "nearest", "recent"], MEASURES),
    "cohesion": dict.fromkeys(["smaller_cohesion", "larger_cohesion"], MEASURES),
    "sizes": dict.fromkeys(["events", "articles", "terms"], ("smaller", "larger")) | {"is_split": ()},
    "time": dict.fromkeys(["gap", "closeness", "best_gap", "start_gap", "span"], ()),
    "languages": {"same_language": (), "chinese": ()},
    "rivals": {"over_rival": RIVALLED, "over_usual": RIVALLED, "rival_kinship": (), "rivals": ()},
    "themes": {"theme": [str(number) for number in range(THEMES)]},
}
_FIELDS = {name: parts for group in FEATURE_GROUPS.values() for name, parts in group.items()}
FEATURES = tuple(f"{name} {part}".strip() for name, parts in _FIELDS.items() for part in parts or [""])

_ROW = np.dtype([(name, "f8", (len(parts),) if parts else ()) for name, parts in _FIELDS.items()])
_RIVALLED = np.array(
    [
        FEATURES.index(name)
        for name in (
            *("vector", "white", "cosine text", "cosine names"),
            *("best white", "best text", "mean text", "shared few_stories_names"),
        )
    ]
)
_PLACES = np.array([FACT_KINDS.index(kind) for kind in PLACES])
_TITLE = CHANNELS.index("title")
_CHINESE = trait_of(LANGUAGE, "zh")
_START, _END, _LANGUAGE, _TERMS = range(4)


def features_of(
    group: EventGroup,
    candidates: Sequence[EventGroup],
    holders: Mapping[int, int],
    tables: StoryTables,
    models: Models,
    is_split: bool = False,
) -> Matrix:
    """A row of FEATURES for each candidate.

    `holders` says how many stories have each of the group's main terms.

    `is_split` says that the group is a part of a story that may split.
    """
    groups = [group, *candidates]
    samples = [spread(group.nodes, OWN_EVENTS), *(_sample(it.nodes, group.nodes[-1]) for it in candidates)]
    events = tables.events.many([node.event for node in chain.from_iterable(samples)])
    wholes, parts = [it.gist for it in groups], [event.gist for event in events]
    borders = np.array([0, *accumulate(map(len, samples))])
    numbers = np.array([(it.start, it.end, it.language, it.gist.size) for it in events])
    sizes = np.array([(len(it.nodes), it.articles, it.nodes[0].start, it.nodes[-1].end) for it in groups])
    held = np.array([holders.get(term, -1) for term in group.gist.hashes.tolist()], np.int64)

    features = np.zeros((len(candidates), len(FEATURES)))
    rows, directions = features.view(_ROW).ravel(), models.story_whitening.directions
    _describe_events(rows, pack(parts), directions([it.vector for it in parts]), borders, numbers, sizes)
    white = _describe_wholes(
        rows, pack(wholes), directions([it.vector for it in wholes]), held, sizes, is_split
    )
    _describe_rivals(rows, features, white)
    return features


def _sample(nodes: Sequence[Node], near: Node) -> Sequence[Node]:
    """A group's events about the time of another's latest, and some from all of its life."""
    if len(nodes) <= NEAR_EVENTS + SPREAD_EVENTS:
        return nodes
    end = max(bisect(nodes, near.start, key=lambda node: node.start) + 1, NEAR_EVENTS)
    chosen = {node.event: node for node in (*nodes[end - NEAR_EVENTS : end], *spread(nodes, SPREAD_EVENTS))}
    return sorted(chosen.values(), key=lambda node: node.rank)


@compiled
def _describe_wholes(
    rows: NDArray[Any], gists: PackedGists, directions: Directions, holders: Ints, sizes: Ints, is_split: bool
) -> Matrix:
    """Each pair is read as a smaller and a larger group, so that their order of arrival does not show.

    Returns the whitened cosine of each group with each.
    """
    overlaps, shared, lengths = (
        overlaps_of(gists, 1)[0],
        shared_terms_of(gists, holders),
        lengths_of(directions),
    )
    for number in range(len(rows)):
        row, overlap, own, theirs = rows[number], overlaps[number + 1], sizes[0], sizes[number + 1]
        is_smaller = (own[0], own[1]) <= (theirs[0], theirs[1])
        smaller, larger = (own, theirs) if is_smaller else (theirs, own)
        row.vector, row.white = cosines_of(directions, lengths, 0, number + 1)
        row.is_split = is_split
        for theme in range(THEMES):
            row.theme[theme] = theme_of(directions, number + 1, theme)
        for at in range(len(SHARED)):
            row.shared[at] = shared[number, at]
        for at in range(len(CHANNELS)):
            # Most measures of terms are small, and their square roots spread them out.
            row.cosine[at] = sqrt(overlap[COSINE + at])
            row.smaller_found[at] = sqrt(overlap[(OWN_FOUND if is_smaller else THEIR_FOUND) + at])
            row.larger_found[at] = sqrt(overlap[(THEIR_FOUND if is_smaller else OWN_FOUND) + at])
        for at in range(len(FACT_KINDS)):
            row.agreement[at] = overlap[AGREEMENT + at]
        unshared, flip = shared[number, len(SHARED) :], int(not is_smaller)
        row.smaller_lacking, row.larger_lacking = unshared[flip], unshared[1 - flip]
        row.smaller_anchor, row.larger_anchor = unshared[2 + flip], unshared[3 - flip]
        for at, size in enumerate((smaller, larger)):
            row.events[at], row.articles[at] = log(min(size[0], LARGE)), log(min(size[1] / size[0], LARGE))
        row.start_gap, row.span = log1p(abs(own[2] - theirs[2]) / DAY), log1p((larger[3] - larger[2]) / DAY)
    return white_cosines_of(directions, lengths)


@compiled
def _describe_events(
    rows: NDArray[Any], gists: PackedGists, directions: Directions, borders: Ints, numbers: Ints, sizes: Ints
) -> None:
    """The group's events against each candidate's, pair by pair. `borders` says where each group's start."""
    # The group's events against all, and each event against the one before it.
    overlaps, neighbours = overlaps_of(gists, borders[1]), overlaps_of(gists, 0)[0]
    vector_lengths = lengths_of(directions)

    def measures(overlap: Matrix, one: int, other: int) -> tuple[float, ...]:
        text, title, names = overlap[COSINE + TEXT], overlap[COSINE + _TITLE], overlap[COSINE + NAMES]
        vector, white = cosines_of(directions, vector_lengths, one, other)
        place, starts = overlap[AGREEMENT + _PLACES[0]], overlap[AGREEMENT + _PLACES[1]]
        return vector, white, sqrt(text), sqrt(title), sqrt(names), place, starts

    cohesions, lengths = np.zeros((len(rows) + 1, len(MEASURES))), np.zeros(len(rows) + 1)
    for group in range(len(rows) + 1):
        first, end = borders[group], borders[group + 1]
        lengths[group] = log1p(numbers[first:end, _TERMS].sum() / (end - first))
        for event in range(first + 1, end):
            for at, value in enumerate(measures(neighbours[event], event - 1, event)):
                cohesions[group, at] += value / (end - first - 1)

    for number in range(len(rows)):
        row, own, first, end = rows[number], borders[1], borders[number + 1], borders[number + 2]
        pairs, least_gap, most_alike = own * (end - first), np.inf, -np.inf
        for one in range(own):
            best = np.zeros(len(MEASURES))
            for other in range(first, end):
                a, b, overlap = numbers[one], numbers[other], overlaps[one, other]
                gap = max(max(a[_START] - b[_END], b[_START] - a[_END]), 0) / DAY
                values = measures(overlap, one, other)
                for at, value in enumerate(values):
                    best[at] = max(best[at], value)
                    row.mean[at] += value / pairs
                    row.recent[at] = max(row.recent[at], value / (1 + gap / 7))
                    if gap < least_gap:
                        row.nearest[at] = value
                if values[1] + values[2] > most_alike:
                    most_alike, row.best_gap = values[1] + values[2], log1p(gap)
                least_gap = min(least_gap, gap)
                for at, kind in enumerate(_PLACES):
                    row.mean_agreement[at] += max(overlap[AGREEMENT + kind], 0) / pairs
                    row.mean_conflict[at] += (overlap[AGREEMENT + kind] < 0) / pairs
                row.same_language += (a[_LANGUAGE] == b[_LANGUAGE]) / pairs
                row.chinese += (a[_LANGUAGE] == _CHINESE and b[_LANGUAGE] == _CHINESE) / pairs
            for at in range(len(MEASURES)):
                row.best[at] = max(row.best[at], best[at])
                row.mean_best[at] += best[at] / own
        row.gap, row.closeness = log1p(least_gap), exp(-least_gap)
        is_smaller = (sizes[0, 0], sizes[0, 1]) <= (sizes[number + 1, 0], sizes[number + 1, 1])
        smaller, larger = (0, number + 1) if is_smaller else (number + 1, 0)
        row.terms[0], row.terms[1] = lengths[smaller], lengths[larger]
        for at in range(len(MEASURES)):
            row.smaller_cohesion[at], row.larger_cohesion[at] = cohesions[smaller, at], cohesions[larger, at]


@compiled
def _describe_rivals(rows: NDArray[Any], features: Matrix, white: Matrix) -> None:
    """A candidate's rivals are the other candidates. They show what a mere look-alike scores just now.

    A rival that is much like the candidate may be a piece of the same story, so their kinship counts too.
    """
    values = np.zeros((len(rows), len(RIVALLED)))
    for number in range(len(rows)):
        for at, column in enumerate(_RIVALLED):
            values[number, at] = features[number, column]
    for number in range(len(rows)):
        row, most_alike = rows[number], -np.inf
        best, total = np.zeros(len(RIVALLED)), np.zeros(len(RIVALLED))
        for rival in range(len(rows)):
            if rival != number:
                for at in range(len(RIVALLED)):
                    best[at] = max(best[at], values[rival, at])
                    total[at] += values[rival, at]
                if values[rival, 1] + values[rival, 2] > most_alike:
                    most_alike = values[rival, 1] + values[rival, 2]
                    row.rival_kinship = white[number + 1, rival + 1]
        for at in range(len(RIVALLED)):
            row.over_rival[at] = values[number, at] - best[at]
            row.over_usual[at] = values[number, at] - total[at] / max(len(rows) - 1, 1)
        row.rivals = log(len(rows))
